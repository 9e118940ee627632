package functions_test

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/udf"
)

func nestedRows(t *testing.T) *dataframe.DataFrame {
	t.Helper()
	return threeRows(t).SelectExpr("n", "p", "n AS x",
		"IF(n IS NULL, NULL, array(n, 2, NULL, 2)) AS a", "array('p', s) AS words", "map('p', n, 'q', 1) AS m",
		"IF(n IS NULL, NULL, named_struct('a', n, 'in', IF(n > 0, named_struct('b', s, 'c', 1), NULL))) AS st",
		`concat('{"p":', n, '}') AS js`)
}

func TestCollectionCallsEqualTheirSQL(t *testing.T) {
	type col = F.Column
	df, st := nestedRows(t), F.Col("st")
	add := func(x, y col) col { return x.Add(y) }
	for sql, fluent := range map[string]col{
		"array(size(a), array_size(a), get(a, 1), a[0], m['p'])":                        F.Array(F.Size("a"), F.ArraySize("a"), F.Get("a", 1), F.Col("a").GetItem(0), F.Col("m").GetItem("p")),
		"array(element_at(m, 'p'), try_element_at(m, p))":                               F.Array(F.ElementAt("m", "p"), F.TryElementAt("m", "p")),
		"array(array_contains(words, 'p'), map_contains_key(m, 'p'))":                   F.Array(F.ArrayContains("words", "p"), F.MapContainsKey("m", "p")),
		"array_position(array_prepend(words, 'n'), 'p')":                                F.ArrayPosition(F.ArrayPrepend("words", "n"), "p"),
		"array_insert(array_append(array_remove(words, 'p'), 'n'), 1, 'x')":             F.ArrayInsert(F.ArrayAppend(F.ArrayRemove("words", "p"), "n"), 1, "x"),
		"array_join(slice(words, 1, 2), 'p', 'n')":                                      F.ArrayJoin(F.Slice("words", 1, 2), "p", "n"),
		"sort_array(flatten(array_repeat(array_compact(a), 2)), false)":                 F.SortArray(F.Flatten(F.ArrayRepeat(F.ArrayCompact("a"), 2)), false),
		"array_except(array_union(a, sequence(1, 9, 2)), array_intersect(a, array(2)))": F.ArrayExcept(F.ArrayUnion("a", F.Sequence(1, 9, 2)), F.ArrayIntersect("a", F.Array(2))),
		"array(array_min(a), array_max(a), cardinality(array_distinct(a)))":             F.Array(F.ArrayMin("a"), F.ArrayMax("a"), F.Cardinality(F.ArrayDistinct("a"))),
		"struct(arrays_zip(a, words), arrays_overlap(a, a), shuffle(a, 5))":             F.Struct(F.ArraysZip("a", "words"), F.ArraysOverlap("a", "a"), F.Shuffle("a", 5)),
		"map_concat(map_from_entries(map_entries(m)), map('z', n))":                     F.MapConcat(F.MapFromEntries(F.MapEntries("m")), F.CreateMap(F.Lit("z"), "n")),
		"named_struct('k', map_from_arrays(map_keys(m), map_values(m)))":                F.NamedStruct(F.Lit("k"), F.MapFromArrays(F.MapKeys("m"), F.MapValues("m"))),
		"str_to_map(js, ';')": F.StrToMap("js", F.Lit(";")),

		"transform(a, (e, i) -> transform(a, f -> e * i + f + x))": F.Transform("a", func(x, i col) col {
			return F.Transform("a", func(y col) col { return x.Mul(i).Add(y).Add(F.Col("x")) })
		}),
		"filter(a, e -> e > 2)": F.Filter("a", func(x col) col { return x.Gt(2) }),
		"array(exists(a, e -> e IS NULL), forall(a, e -> e IS NULL))": F.Array(F.Exists("a", col.IsNull), F.Forall("a", col.IsNull)),
		"aggregate(array(1, 2), n, (s, e) -> s + e, s -> -s)":         F.Aggregate(F.Array(1, 2), "n", add, col.Neg),
		"reduce(a, 0, (s, e) -> s + e)":                               F.Reduce("a", 0, add),
		"array_sort(array(1, 3, 2), (e, f) -> f - e)":                 F.ArraySort(F.Array(1, 3, 2), func(x, y col) col { return y.Sub(x) }),
		"zip_with(a, array_sort(a), (e, f) -> e + f)":                 F.ZipWith("a", F.ArraySort("a"), add),
		"map_filter(m, (k, v) -> k = 'q')":                            F.MapFilter("m", func(k, _ col) col { return k.Eq("q") }),
		"transform_keys(m, (k, v) -> upper(k))":                       F.TransformKeys("m", func(k, _ col) col { return F.Upper(k) }),
		"transform_values(m, (k, v) -> -v)":                           F.TransformValues("m", func(_, v col) col { return v.Neg() }),
		"map_zip_with(m, m, (k, v, w) -> v + w)":                      F.MapZipWith("m", "m", func(_, v, w col) col { return v.Add(w) }),

		"st.in.b": st.GetField("in").GetItem("B"),
		"IF(st IS NULL, NULL, named_struct('A', p, 'in', st.in, 'z.z', 1))":                               st.WithField("A", F.Col("p")).WithField("`z.z`", F.Lit(1)),
		"IF(st IS NULL, NULL, named_struct('in', IF(st.in IS NULL, NULL, named_struct('c', 1, 'd', n))))": st.WithField("in.d", F.Col("n")).DropFields("a", "in.b", "none"),

		"array(get_json_object(js, '$.p'), to_csv(struct(n, p), map('sep', ';')))": F.Array(F.GetJSONObject("js", "$.p"), F.ToCSV(F.Struct("n", "p"), map[string]string{"sep": ";"})),
		"struct(json_object_keys(js), json_array_length(to_json(a)))":              F.Struct(F.JSONObjectKeys("js"), F.JSONArrayLength(F.ToJSON("a"))),
		"from_json(js, 'p int')":    F.FromJSON("js", "p int", map[string]string{}),
		"from_json(js, 'p long')":   F.FromJSON("js", F.SchemaOfJSON(`{"p":1}`)),
		"from_csv(p, '_c0 string')": F.FromCSV("p", F.SchemaOfCSV("a")),

		"explode(a)": F.Explode("a"), "explode_outer(a)": F.ExplodeOuter("a"), "posexplode(m)": F.Posexplode("m"),
		"posexplode_outer(a)": F.PosexplodeOuter("a"), "inline(array(st))": F.Inline(F.Array("st")),
		"inline_outer(map_entries(m))": F.InlineOuter(F.MapEntries("m")), "stack(2, n, x)": F.Stack(2, "n", "x"),
		"json_tuple(js, 'p', 'n')": F.JSONTuple("js", "p", "n"),
	} {
		if got, want := valuesOf(t, df.Select(fluent)), valuesOf(t, df.SelectExpr(sql)); len(got) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", sql, got, want)
		}
	}
}

// valuesOf returns each row as JSON, without the names of the columns.
func valuesOf(t *testing.T, df *dataframe.DataFrame) (texts []any) {
	t.Helper()
	fields, err := df.Dtypes(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rows, err := df.ToDF([]string{"a", "b", "c"}[:len(fields)]...).Select(F.ToJSON(F.Struct("*"))).Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		texts = append(texts, row.Values()...)
	}
	return texts
}

func TestCollectionMistakesAreNamed(t *testing.T) {
	df, st := nestedRows(t), F.Col("st")
	for _, c := range []struct {
		col         F.Column
		class, text string
	}{
		{F.Transform("a", func(int) int { return 0 }), "INVALID_LAMBDA_FUNCTION_CALL", "func(int) int"},
		{F.Transform("a", nil), "INVALID_LAMBDA_FUNCTION_CALL", "nil"},
		{F.Exists("a", nil), "INVALID_LAMBDA_FUNCTION_CALL", "nil"},
		{st.GetField("aa"), "FIELD_NOT_FOUND", "`aa`"},
		{st.WithField("a.b", F.Lit(1)), "DATATYPE_MISMATCH", "not a struct"},
		{st.DropFields("a", "in"), "DATATYPE_MISMATCH", "all the fields"},
		{F.ArrayRepeat("n", 1_000_000_000), "COLLECTION_SIZE_LIMIT_EXCEEDED", "1000000000"},
		{F.ArrayRepeat(F.Repeat("p", 1_000_000), 1_000_000), "COLLECTION_SIZE_LIMIT_EXCEEDED", "1000000"},
		{F.Sequence("n", int64(1)<<40), "COLLECTION_SIZE_LIMIT_EXCEEDED", "at most"},
		{F.Expr("sequence(TIMESTAMP'1970-01-01', TIMESTAMP'2970-01-01', INTERVAL 1 SECOND)"), "COLLECTION_SIZE_LIMIT_EXCEEDED", "at most"},
		{F.FromJSON("js", "p int", map[string]string{"allowComments": "true"}), "INVALID_OPTIONS", "allowcomments"},
		{F.ToCSV("st", map[string]string{"quoteAll": "yes"}), "INVALID_OPTIONS", "quoteAll"},
	} {
		_, err := df.Select(c.col).Collect(t.Context())
		if e, ok := errors.AsType[*dataframe.Error](err); !ok || e.Class != c.class || !strings.Contains(e.Error(), c.text) {
			t.Errorf("got %v, want %s about %s", err, c.class, c.text)
		}
	}
}

func TestLongArrays(t *testing.T) {
	df := threeRows(t).Limit(1).SelectExpr("sequence(1, 100000 + 0 * n) AS up").SelectExpr("up", "shuffle(up) AS mixed")
	for _, condition := range []string{
		"mixed != up AND array_sort(mixed) = up",
		"array_sort(slice(mixed, 1, 5000), (x, y) -> x - y) = sort_array(slice(mixed, 1, 5000))",
		"aggregate(mixed, 0L, (sum, x) -> sum + x) = 5000050000",
		"array_union(up, mixed) = up AND array_intersect(up, mixed) = up AND size(array_except(up, mixed)) = 0",
		"size(map_zip_with(map_from_arrays(up, up), map_from_arrays(mixed, up), (k, x, y) -> x)) = 100000",
	} {
		if n, err := df.Filter(condition).Count(t.Context()); n != 1 || err != nil {
			t.Errorf("%s: %d rows, %v", condition, n, err)
		}
	}
}

func TestLambdasSeeOnlyTheElementsThatCount(t *testing.T) {
	var calls atomic.Int64
	isTwo := udf.Func1("is_two", func(x int32) bool { calls.Add(1); return x == 2 })
	check := func(x F.Column) F.Column { return isTwo.Call(x) }
	// An array with a bad element is null, but its other elements are still in the vector.
	hidden := F.FromJSON(F.Concat(F.Lit(`{"xs":[1,2,3,`), F.When(F.Col("n").Gt(0), "4").Otherwise("true"), F.Lit("]}")), "xs array<int>").GetField("xs")
	for want, col := range map[int64]F.Column{4: F.Filter(hidden, check), 2: F.Exists(hidden, check), 1: F.Forall(hidden, check)} {
		calls.Store(0)
		if _, err := threeRows(t).Select(col).Collect(t.Context()); err != nil || calls.Load() != want {
			t.Errorf("%d calls, want %d: %v", calls.Load(), want, err)
		}
	}
}
