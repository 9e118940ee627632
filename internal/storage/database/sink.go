package database

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/row"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// NewSink returns a sink that keeps all the rows until they are complete, and then stores them in one transaction. No lock and
// no connection is held while the plan runs, which may be slow, or may read the same table.
func NewSink(l Location, options format.Options, bind datasource.BindCondition) datasource.Sink {
	return &sink{Location: l, options: options, bind: bind}
}

type sink struct {
	Location
	options format.Options
	bind    datasource.BindCondition
}

func (s *sink) Begin(env *runenv.Env, schema []types.Field) (datasource.Write, error) {
	w := &write{sink: s, env: env, schema: schema, mode: strings.ToLower(format.Or(s.options.Mode, store.ErrorIfExists))}
	if err := cmp.Or(w.checkOptions(), w.findKeys()); err != nil {
		return nil, s.failed("write", err)
	}
	if isNeeded, err := w.inspect(); !isNeeded || err != nil {
		return nil, s.failed("write", err)
	}
	if err := w.startStaging(); err != nil {
		return nil, s.failed("write", err)
	}
	return w, nil
}

// write is one in progress.
type write struct {
	*sink
	env    *runenv.Env
	schema []types.Field
	mode   string
	keys   []int // among schema
	// table is as it was last seen. If it exists, targets has its column for each of schema, and replaced is the condition of
	// ReplaceWhere on it, if there is one.
	table    *table
	targets  []column
	replaced *datasource.Condition
	staging
}

func (w *write) checkOptions() error {
	if err := checkOptions(w.options, "writing a database", "Mode", "Key", "ReplaceWhere"); err != nil {
		return err
	}
	switch w.mode {
	case "errorifexists":
		w.mode = store.ErrorIfExists
	case store.ErrorIfExists, store.Ignore, store.Append, store.Overwrite, store.Upsert:
	default:
		return errs.New("UNKNOWN_SAVE_MODE",
			"%q is no save mode of a table: use ErrorIfExists, Overwrite, Append, Upsert or Ignore", w.mode)
	}
	if len(w.schema) == 0 {
		return errs.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "it cannot hold rows without columns")
	}
	return cmp.Or(format.CheckReplaceWhere(w.options), fileschema.CheckDistinct(w.schema))
}

func (w *write) findKeys() error {
	if w.mode == store.Upsert && len(w.options.Key) == 0 {
		return errs.New("INVALID_OPTIONS", "Mode(Upsert) needs the option Key, with the columns that tell which row to replace")
	}
	for _, name := range w.options.Key {
		position, err := row.Find(types.Names(w.schema), name)
		if err != nil {
			return fmt.Errorf("its Key: %w", err)
		}
		w.keys = lo.Union(w.keys, []int{position})
	}
	return nil
}

// inspect looks the table up, checks the write against it, and reports whether there is anything to do.
func (w *write) inspect() (isNeeded bool, err error) {
	if w.table, err = w.find(w.env.Ctx); err != nil {
		return false, err
	}
	for _, f := range w.schema {
		if w.table.typeFor(f.Type, 0) == "" {
			return false, errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
				"`%s` is %s, which %s has no column for: use to_json, or cast it",
				f.Name, f.Type, w.table.syntax().name)
		}
	}
	switch {
	case len(w.table.columns) == 0:
		return true, w.table.checkNames(types.Names(w.schema)...)
	case w.mode == store.Ignore:
		return false, nil
	case w.mode == store.ErrorIfExists:
		return false, errs.New("TABLE_OR_VIEW_ALREADY_EXISTS",
			"%w; give Mode(Append), Mode(Overwrite) or Mode(Upsert)", fs.ErrExist)
	}
	if w.targets, err = w.table.columnsFor(w.schema); err != nil {
		return false, err
	}
	if condition := w.options.ReplaceWhere; condition != nil {
		if w.replaced, err = w.bind(*condition, w.table.fields()); err != nil {
			return false, err
		}
	}
	if _, isMySQL := w.table.dialect.(mysql); isMySQL {
		return true, checkTransactional(w.env.Ctx, w.DB, w.table)
	}
	return true, nil
}

// Abort has nothing to undo, and the end of the action frees the rows.
func (*write) Abort() {}
