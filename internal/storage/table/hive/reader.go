package hive

import (
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewReader returns a reader that adds the folders' columns to those that a format finds in the files.
func NewReader(options format.Options, newFormat func(format.Options) (format.Reader, error)) (format.Reader, error) {
	format, err := newFormat(options)
	return &reader{options: options, newFormat: newFormat, format: format, turn: semaphore.NewWeighted(1)}, err
}

type reader struct {
	options   format.Options
	newFormat func(format.Options) (format.Reader, error)
	format    format.Reader
	turn      *semaphore.Weighted // guards format, which tables open when they are scanned

	// These are set by the first Open that succeeds.
	fields []types.Field
	stored []types.Field // the format's columns
}

func (r *reader) Schema() []types.Field {
	if r.fields != nil {
		return r.fields
	}
	return r.format.Schema()
}

func (r *reader) openFiles(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	if r.turn.Acquire(env.Ctx, 1) != nil {
		return nil, env.Err()
	}
	defer r.turn.Release(1)
	return r.format.Open(env, listed)
}

func (r *reader) Open(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	keys, err := keysOf(listed)
	if err != nil {
		return nil, err
	}
	if keys == nil && slices.EqualFunc(r.fields, r.stored, sameField) {
		return r.openPlain(env, listed)
	}
	t := &table{env: env, reader: r, files: listed, opened: new(opened)}
	if r.fields == nil {
		if err := r.findColumns(t, keys); err != nil {
			return nil, err
		}
	}
	if t.empty, err = r.openFiles(env, nil); err != nil {
		return nil, err
	}
	return t, t.bind(keys)
}

func sameField(a, b types.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }

func (r *reader) openPlain(env *runenv.Env, listed []store.File) (datasource.Table, error) {
	t, err := r.openFiles(env, listed)
	if err == nil && r.fields == nil {
		r.fields, r.stored = t.Schema(), t.Schema()
	}
	return t, err
}

// findColumns opens all the files, unless a Schema says what is in them.
func (r *reader) findColumns(t *table, keys []key) error {
	declared, err := r.options.Fields()
	if err != nil {
		return err
	}
	options, names := r.options, lo.Map(keys, func(k key, _ int) string { return k.name })
	options.FromFolders = names
	format, err := r.newFormat(options)
	if err != nil {
		return err
	}
	stored := format.Schema()
	if stored == nil {
		if t.opened.table, err = format.Open(t.env, t.files); err != nil {
			return err
		}
		stored = format.Schema()
	}
	fields := slices.Clone(stored)
	if declared != nil && len(declared) == len(lo.Filter(fileschema.Match(names, types.Names(declared)), isFound)) {
		fields = nil // The Schema names none of the files' columns.
	}
	inSchema, inFiles := fileschema.Match(names, types.Names(declared)), fileschema.Match(names, types.Names(fields))
	for k, key := range keys {
		field := types.Field{Name: key.name, Type: key.infer()}
		if inSchema[k] >= 0 {
			field = declared[inSchema[k]]
		}
		if inFiles[k] >= 0 {
			fields[inFiles[k]] = field
		} else {
			fields = append(fields, field)
		}
	}
	r.format, r.fields, r.stored = format, fields, stored
	return nil
}

func isFound(position, _ int) bool { return position >= 0 }

// bind finds where each column comes from in this action.
func (t *table) bind(keys []key) error {
	fields := t.reader.fields
	names := lo.Map(keys, func(k key, _ int) string { return k.name })
	t.stored = fileschema.Match(types.Names(fields), types.Names(t.reader.stored))
	for column, k := range fileschema.Match(types.Names(fields), names) {
		var source key
		switch f := fields[column]; {
		case k >= 0:
			source = keys[k]
		case t.stored[column] >= 0 && sameField(f, t.reader.stored[t.stored[column]]):
			continue
		case len(t.files) > 0:
			return errs.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s is not partitioned by %q, as the dataset was when first read: read it again", t.files[0].Path, f.Name)
		}
		values, err := source.values(t.env, fields[column].Type, t.files)
		if err != nil {
			return err
		}
		t.stored[column], t.keys, t.values = -1, append(t.keys, column), append(t.values, values)
	}
	return nil
}
