package hive

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/store"
)

// Replacement is the condition of ReplaceWhere, on a write's partition columns.
type Replacement struct {
	*datasource.Condition
	env *runenv.Env
	// levels has, for each column that is read, which folder of a path gives it.
	levels []int
	test   func(*vector.Batch) ([]int32, error)
}

// Replacing checks a condition that is bound to the columns of the write.
func (s Split) Replacing(env *runenv.Env, condition *datasource.Condition) (_ *Replacement, err error) {
	r := &Replacement{Condition: condition, env: env}
	for i, column := range condition.Reads {
		level := slices.Index(s.keyColumns, column)
		if level < 0 {
			return nil, errs.New("INVALID_OPTIONS", "in a folder, ReplaceWhere may use only the partition columns [%s], not `%s`",
				strings.Join(s.Keys, ", "), condition.Columns[i].Name)
		}
		r.levels = append(r.levels, level)
	}
	r.test, err = condition.NewTest(env)
	return r, err
}

// meeting goes by the folders' names, as a reader does. It returns the values in them too.
func (r *Replacement) meeting(listed []store.File) (values *vector.Batch, rows []int32, err error) {
	keys, err := keysOf(listed)
	values = &vector.Batch{Columns: make([]*vector.Vector, len(r.levels)), Rows: len(listed)}
	for i := 0; i < len(r.levels) && err == nil; i++ {
		values.Columns[i], err = keys[r.levels[i]].values(r.env, r.Columns[i].Of, listed)
	}
	if err != nil {
		return nil, nil, err
	}
	rows, err = r.test(values)
	return values, rows, err
}

// Stale returns the folders of the files that meet the condition. r may be nil.
func (r *Replacement) Stale(existing []store.File) ([]string, error) {
	if r == nil || len(existing) == 0 {
		return nil, nil
	}
	_, rows, err := r.meeting(existing)
	return store.FoldersOf(lo.Map(rows, func(row int32, _ int) string { return existing[row].Rel })), err
}

// check fails unless the partition in a folder meets the condition. r may be nil.
func (r *Replacement) check(folder string) error {
	if r == nil {
		return nil
	}
	values, rows, err := r.meeting([]store.File{{Path: folder, Rel: folder + "/part"}})
	if err != nil {
		return err
	}
	return r.CheckAll(r.env, values, rows)
}
