package main

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"

	"github.com/gleed/gleed/dataframe"
)

// ticks has a time, a key of which there are so many, and some text.
func ticks(s *dataframe.Session, rows int64, keys int) *dataframe.DataFrame {
	return s.SQL("SELECT id * 7919 % :rows AS t, id % :keys AS k, repeat('x', 40) AS note FROM range(:rows)",
		sql.Named("rows", rows), sql.Named("keys", keys))
}

func asOfJoin(rows int64, keys int, by ...string) action {
	return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
		left, right := ticks(s, rows, keys), ticks(s, rows, keys).SelectExpr("t", "k", "concat(note, t) AS found")
		return answerOf(ctx, left.JoinAsOf(right, "t", by).SelectExpr("count_if(found = concat(note, t))"))
	}
}

func serviceCases() []stressCase {
	const rows = 6_000_000
	count := func(ctx context.Context, df *dataframe.DataFrame) (string, error) {
		return answerOf(ctx, df.SelectExpr("count(note)"))
	}
	type note struct{ Note []byte }
	runs := map[string]action{
		"as-of":         asOfJoin(rows, 1),
		"as-of-by":      asOfJoin(rows, 1000, "k"),
		"as-of-one-key": asOfJoin(rows, 1, "k"),
		"checkpoint": func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			kept, err := ticks(s, rows, 1).SelectExpr("concat(note, t) AS note").Checkpoint(ctx)
			if err != nil {
				return "", err
			}
			return count(ctx, kept)
		},
		"sequence": func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
			return count(ctx, s.FromSeq(func(yield func(note) bool) {
				long := note{make([]byte, 1000)}
				for i := 0; i < rows && yield(long); i++ {
					long.Note[0]++
				}
			}))
		},
	}
	var cases []stressCase
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		cases = append(cases,
			stressCase{name: name, run: runs[name], want: strconv.Itoa(rows)},
			stressCase{name: "deadline-" + name, run: runs[name], hasDeadline: true},
			stressCase{name: "deadline-" + name + "-ample", run: runs[name], hasDeadline: true, ample: true})
	}
	return cases
}
