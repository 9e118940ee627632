package storage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

// textFormats take their types from the values, so any columns can join them.
var textFormats = []Kind{CSV, JSON, Text}

// checkFit fails if adding files to the dataset would leave it unreadable. It returns those that are there.
func (s sink) checkFit(env *runenv.Env, split hive.Split) ([]store.File, error) {
	existing, err := store.List(env, nil, s.path)
	if err != nil || len(existing) == 0 {
		return nil, err
	}
	for _, f := range existing {
		if keys := hive.KeysOf(f); !slices.EqualFunc(keys, split.Keys, strings.EqualFold) {
			return nil, errs.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s is partitioned by [%s], and this write by [%s]: make PartitionBy the same, or give Mode(Overwrite)",
				f.Path, strings.Join(keys, ", "), strings.Join(split.Keys, ", "))
		}
		if kind, named := kindOf(f.Rel); named && kind != s.kind {
			return nil, errs.New("INCOMPATIBLE_DATA_FOR_TABLE", "%s files cannot join %s, which is %s", s.kind, f.Path, kind)
		}
	}
	if filled := withoutEmpty(existing); len(filled) > 0 && !slices.Contains(textFormats, s.kind) {
		byAge := func(a, b store.File) int { return a.Modified.Compare(b.Modified) }
		oldest, newest := slices.MinFunc(filled, byAge), slices.MaxFunc(filled, byAge)
		err = cmp.Or(s.checkColumns(env, oldest, split), s.checkColumns(env, newest, split))
	}
	return existing, err
}

// kindOf returns the format that a file's name claims.
func kindOf(name string) (Kind, bool) {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")
	kind := Kind(strings.TrimPrefix(path.Ext(name), "."))
	return kind, lo.HasKey(readers, kind)
}

func (s sink) checkColumns(env *runenv.Env, f store.File, split hive.Split) error {
	reader, err := readers[s.kind](format.Options{})
	if err != nil {
		return err
	}
	table, err := reader.Open(env, []store.File{f})
	if err != nil {
		return err
	}
	if _, err := fileschema.Merge(split.Data, table.Schema()); err != nil {
		return errs.New("INCOMPATIBLE_DATA_FOR_TABLE", "%s does not fit the rows to add: %w; cast the column, or give Mode(Overwrite)", f.Path, err)
	}
	return nil
}
