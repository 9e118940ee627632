package dataframe_test

import (
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

func TestSelfJoin(t *testing.T) {
	s := newSession(t)
	a := s.FromRows("a int", [][]any{{1}, {2}})
	filtered := a.Filter(F.Col("a").Gt(0))
	joined := a.Join(filtered, a.Col("a").Gt(filtered.Col("a")), dataframe.Inner)
	expectRows(t, joined, "2 1")
	expectRows(t, joined.Select(filtered.Col("a"), a.Col("*")), "1 2")
	expectRows(t, joined.Drop(a.Col("a")), "1")
	expectError(t, failure(t, joined.Select("a")), "AMBIGUOUS_REFERENCE")
	expectError(t, failure(t, a.Join(a, a.Col("a").Eq(a.Col("a")), dataframe.Inner)), "AMBIGUOUS_COLUMN_REFERENCE", "Alias")
	expectError(t, failure(t, a.Select(s.Range(0, 1).Col("id"))), "CANNOT_RESOLVE_DATAFRAME_COLUMN")
	expectRows(t, a.Alias("x").Join(a.Alias("y"), F.Col("X.a").Lt(F.Col("y.A")), dataframe.Inner).Select("y.a"), "2")

	filtered.Cache()
	for range 2 { // The first run fills the cache, and the second reads it.
		expectRows(t, joined.Select(filtered.Col("a")), "1")
		expectRows(t, filtered.Select(a.Col("a")), "1", "2")
	}
}

func TestFilterAfterOuterJoinSeesItsNulls(t *testing.T) {
	s := newSession(t)
	left, right := s.FromRows("id int", [][]any{{7}, {8}}), s.FromRows("id int, ok boolean", [][]any{{7, false}})
	expectRows(t, left.Join(right, "id", dataframe.Left).Filter(F.Coalesce("ok", F.Lit(true))), "8 null")
}

func TestJoinTypesWithEveryStrategy(t *testing.T) {
	s := newSession(t, dataframe.WithConf("spark.sql.adaptive.enabled", false))
	left := s.FromRows("k int, c string, l int", [][]any{{1, "a", 10}, {1, "b", 11}, {2, "a", 12}, {nil, "a", 13}})
	right := s.FromRows("k long, c string, r int", [][]any{{1, "a", 20}, {1, "a", 21}, {3, "a", 22}, {nil, "a", 23}})
	pairs, onlyLeft := []string{"1 a 10 20", "1 a 10 21"}, []string{"1 b 11 null", "2 a 12 null", "null a 13 null"}
	onlyRight := []string{"3 a null 22", "null a null 23"}
	for how, want := range map[dataframe.JoinType][]string{
		dataframe.Inner: pairs, dataframe.Left: append(onlyLeft, pairs...), "right_outer": append(onlyRight, pairs...),
		dataframe.Full:     append(append(onlyLeft, onlyRight...), pairs...),
		dataframe.LeftSemi: {"1 a 10"}, dataframe.LeftAnti: {"1 b 11", "2 a 12", "null a 13"},
	} {
		for _, hint := range []string{"broadcast", "shuffle_hash"} {
			expectRowsInAnyOrder(t, left.Hint(hint).Join(right, []string{"k", "c"}, how), want...)
			expectRowsInAnyOrder(t, left.Join(right.Hint(hint), []string{"k", "c"}, how), want...)
		}
	}
}

func TestWhatCanFailStaysBehindItsGuard(t *testing.T) {
	s := newSession(t)
	texts := s.FromRows("id int, s string", [][]any{{1, "12"}, {2, "n/a"}})
	large := F.Col("s").Cast("int").Gt(5)
	expectRows(t, texts.Filter(F.Col("s").RLike("^[0-9]+$")).Filter(large), "1 12")
	expectRows(t, texts.Join(s.Range(1, 2), "id", dataframe.Inner).Filter(large), "1 12")
	expectRows(t, texts.Limit(1).Filter(large), "1 12")
	expectRows(t, texts.Select(F.When(F.Col("id").Eq(1), large), F.When(F.Col("id").Gt(5), F.Lit(1).Div(0))), "true null", "null null")
}
