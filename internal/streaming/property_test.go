package streaming_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/udf"
)

// everyAggregate has one of each kind of state. Doubles are rounded, since their last digits depend on the order.
const everyAggregate = `count(*), count(v), sum(v), round(avg(v), 6), min(v), max(k), sum(decimal(v) / 4),
	sum(v::decimal(38, 2)), count_if(v > 3), sum(v) FILTER (WHERE v % 2 = 0), round(stddev(v), 6), round(skewness(v), 4) + 0,
	round(covar_pop(v, v * v), 6), bit_xor(v), bool_or(v = 7), approx_count_distinct(v), approx_percentile(v, 0.5), median(v),
	percentile(v, 0.25), mode(v, true), sort_array(collect_list(v)), sort_array(collect_set(v)), min(array(v, 1)), max_by(v, v),
	min(string(v)), max(bigint(t)), listagg(string(v), '-') WITHIN GROUP (ORDER BY v), bitmap_count(bitmap_construct_agg(v)),
	histogram(v), longest(v)`

const inOrder = `first(v), last(v), first(v, true), min_by(v, v % 2), collect_list(v)`

const noneReplaced = -1

type shape struct {
	name, modes string
	// keys is how many columns lead, which in update mode tell the row that one replaces.
	keys  int
	build func(f *fixture, events *frame) *frame
}

func inSQL(sql string) func(*fixture, *frame) *frame {
	return func(f *fixture, events *frame) *frame { return f.query(sql, events) }
}

type seenValues struct {
	seen map[int32]bool
	Rows int
}

type value struct{ V *int32 }

// firstSights gives each value when its key first has it, with how many rows came before.
func firstSights(key []any, state *seenValues, rows []value) (out []struct{ Line string }) {
	for _, row := range rows {
		if v := lo.FromPtr(row.V); !state.seen[v] {
			state.seen = lo.Assign(state.seen, map[int32]bool{v: true})
			out = append(out, struct{ Line string }{fmt.Sprint(key, v, state.Rows)})
		}
		state.Rows++
	}
	return out
}

var shapes = []shape{
	{"stateless", "append update", noneReplaced,
		inSQL("SELECT bigint(t), upper(k), twice(v), explode(array(1, v)) FROM events WHERE v > 1")},
	{"tumbling", "append update complete", 2,
		inSQL("SELECT bigint(window.end), k, " + everyAggregate + ", " + inOrder +
			" FROM events GROUP BY window(t, '7 seconds'), k")},
	{"sliding", "append update", 1,
		inSQL("SELECT bigint(window.end), " + everyAggregate + " FROM events GROUP BY window(t, '9 seconds', '4 seconds')")},
	{"sessions", "append complete", 0, inSQL(`SELECT bigint(session_window.start), bigint(session_window.end), k, ` +
		everyAggregate + ` FROM events GROUP BY k, session_window(t, '2 seconds')`)},
	{"sessions whose gaps vary", "append", 0, inSQL("SELECT bigint(session_window.start), bigint(session_window.end), count(*) " +
		"FROM events GROUP BY session_window(t, make_dt_interval(0, 0, 0, v % 3))")},
	{"no keys", "update complete", 0, inSQL("SELECT " + everyAggregate + ", " + inOrder + " FROM events")},
	{"nested keys", "update complete", 2,
		inSQL("SELECT struct(k, array(v % 2)), string(-0.0d * (v - 3) + 0), count(*) FROM events GROUP BY 1, -0.0d * (v - 3)")},
	{"rollup", "complete", 0, inSQL("SELECT k, v % 2, grouping_id(), count(*), sum(v) FROM events GROUP BY ROLLUP(k, v % 2)")},
	{"ranked", "complete", 0,
		inSQL("SELECT k, c, rank() OVER (ORDER BY c DESC) FROM (SELECT k, count(*) c FROM events GROUP BY k HAVING c > 1)")},
	{"windows of windows", "append", 0, inSQL(`SELECT bigint(window.end), sum(c), count(*)
		FROM (SELECT window w, k, count(*) c FROM events GROUP BY window(t, '3 seconds'), k)
		GROUP BY window(window_time(w), '12 seconds')`)},
	{"static joins", "append", 0, inSQL(`SELECT bigint(t), k, r.id, v IN (SELECT id FROM range(4)), (SELECT max(id) FROM range(3))
		FROM events LEFT JOIN range(2, 6) r ON v = r.id WHERE NOT EXISTS (SELECT 1 FROM range(1) WHERE id = v)`)},
	{"correlated subqueries", "append", 0, inSQL(`SELECT k, (SELECT count(*) FROM range(9) WHERE id < v),
		(SELECT max(10 / id) FROM range(1, 9) WHERE id = v) FROM events`)},
	{"union with itself", "append update", 1, inSQL(`WITH e AS (SELECT DISTINCT t, k, v FROM events)
		SELECT bigint(window.end), sum(v) FROM (SELECT t, v FROM e WHERE k = 'a' UNION ALL SELECT t, v * 2 FROM e WHERE v > 2)
		GROUP BY window(t, '5 seconds')`)},
	{"windows after a cached join", "append", 0, func(f *fixture, events *frame) *frame {
		rates := f.Range(0, 6).SelectExpr("int(id) AS v", "id * id AS rate").Cache()
		return rates.Join(events.WithColumnRenamed("t", "at"), "v", dataframe.Inner).Repartition(3).
			GroupBy(F.Window("at", "5 seconds")).Agg(F.Sum("rate"))
	}},
	{"as-of join", "append", 0, func(f *fixture, events *frame) *frame {
		return events.JoinAsOf(f.Range(0, 9, 3).SelectExpr("int(id) AS v", "id AS step"), "v", nil)
	}},
	{"functions of rows", "append", 0, func(_ *fixture, events *frame) *frame {
		words := udf.Table("words", strings.Fields)
		return events.MapInBatches(func(rows []value) []value { return append(rows, rows...) }, "").
			Select(words.Call(F.Expr("concat('a ', v)")))
	}},
	{"limit", "append", 0, inSQL("SELECT k, v FROM events LIMIT 30")},
	{"first rows", "append update", noneReplaced, func(_ *fixture, events *frame) *frame {
		return events.DropDuplicates("k", "v").SelectExpr("bigint(t)", "k", "v")
	}},
	{"state function", "append", 0, func(_ *fixture, events *frame) *frame {
		return events.GroupBy("k").ApplyWithState(firstSights, "")
	}},
	{"pivot", "complete", 0, func(_ *fixture, events *frame) *frame {
		return events.GroupBy("v").Pivot("k", "a", "b").Agg(F.Sum("v"))
	}},
}

func registerFunctions(f *fixture) {
	add := func(counts map[int32]int, values []int32) map[int32]int {
		return mergeCounts(counts, lo.CountValues(values))
	}
	check(f.t, f.Register(
		udf.New("twice", func(v int32) int32 { return 2 * v }),
		groupby.Fold("histogram", "", add, mergeCounts, func(counts map[int32]int) string { return fmt.Sprint(counts) }),
		groupby.Aggregate("longest", "", func(values []int32) int { return len(values) }),
	))
}

func mergeCounts(a, b map[int32]int) map[int32]int {
	sum := lo.Assign(a)
	for v, count := range b {
		sum[v] += count
	}
	return sum
}

// farFuture is the time of a last event, which closes the windows of the others.
const farFuture = 100000

// randomEvents are out of order by less than the watermark allows.
func randomEvents(random *rand.Rand) (events []string) {
	for i := range 20 + random.IntN(60) {
		key := []string{"a", "b", "é", ""}[random.IntN(4)]
		value := strings.TrimPrefix(fmt.Sprint(random.IntN(9)), "8")
		events = append(events, fmt.Sprintf("%d,%s,%s", i-20-random.IntN(9), key, value))
	}
	return events
}

func TestAnyCutGivesTheResultOfTheBatchQuery(t *testing.T) {
	for _, s := range shapes {
		for mode := range strings.FieldsSeq(s.modes) {
			t.Run(s.name+" "+mode, func(t *testing.T) {
				t.Parallel()
				for seed := range property.Seeds(t, 3) {
					s.checkCuts(t, mode, rand.New(rand.NewPCG(seed, 0)))
				}
			})
		}
	}
}

func (s shape) checkCuts(t *testing.T, mode string, random *rand.Rand) {
	f := newFixture(t, dataframe.WithConf(conf.Threads, 1+random.IntN(3)))
	registerFunctions(f)
	var batches [][]string
	for events := randomEvents(random); len(events) > 0; {
		cut := 1 + random.IntN(min(len(events), 25))
		f.add(events[:cut]...)
		if events = events[cut:]; len(events) == 0 || random.IntN(2) == 0 {
			batches = append(batches, f.run(s.build(f, f.events()), mode).batches...)
		}
	}
	want := f.text(s.build(f, timed(f.Read(f.dataset()))))
	if mode == "append" {
		batches = append(batches, s.closeWindows(f)...)
	}
	if got := strings.Join(s.finalRows(mode, batches), "; "); got != want {
		t.Fatalf("the stream gave\n%s\nbut the batch query\n%s", got, want)
	}
}

// closeWindows returns the batch that follows that of a last event.
func (s shape) closeWindows(f *fixture) [][]string {
	f.add(fmt.Sprint(farFuture, ",a,7"))
	return f.run(s.build(f, f.events()), "append").batches[1:]
}

func (s shape) finalRows(mode string, batches [][]string) []string {
	lines := slices.Concat(batches...)
	switch {
	case mode == "complete":
		return lo.LastOrEmpty(batches)
	case mode == "update" && s.keys != noneReplaced:
		latest := lo.KeyBy(lines, func(line string) string { return fmt.Sprint(fieldsOf(line)[:s.keys]) })
		return slices.Sorted(maps.Values(latest))
	}
	return slices.Sorted(slices.Values(lines))
}

// fieldsOf splits a line at the spaces outside brackets.
func fieldsOf(line string) []string {
	depth := 0
	marked := strings.Map(func(r rune) rune {
		depth += strings.Count("[{(", string(r)) - strings.Count("]})", string(r))
		if r == ' ' && depth == 0 {
			return '\n'
		}
		return r
	}, line)
	return strings.Split(marked, "\n")
}
