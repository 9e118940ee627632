package conformance_test

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/optimize"
	"github.com/gleed/gleed/internal/planner/physical"
	"github.com/gleed/gleed/internal/planner/sql"
)

var rewritePlans = flag.Bool("rewrite-plans", false, "write the plans in testdata/snowflake.txt anew")

// describedTable is statistics without rows, which is all that the planner needs.
type describedTable struct {
	name    string
	rows    int64
	columns []describedColumn
}

type describedColumn struct {
	types.Field
	datasource.Statistics
}

// number is a column with all the values from 1 to high.
func number(name string, high float64) describedColumn {
	return describedColumn{types.Field{Name: name, Type: types.Long}, datasource.Statistics{Low: 1, High: high, HasRange: true}}
}

func word(name string, distinct float64) describedColumn {
	return describedColumn{types.Field{Name: name, Type: types.String}, datasource.Statistics{Distinct: distinct}}
}

func (d describedTable) Open(*runenv.Env) (datasource.Table, error) { return d, nil }
func (d describedTable) String() string                             { return d.name }
func (d describedTable) Estimate(columns []int) (rows, bytes int64) {
	return d.rows, 8 * d.rows * int64(len(columns))
}
func (d describedTable) Statistics(column int) datasource.Statistics {
	return d.columns[column].Statistics
}

func (d describedTable) Schema() []types.Field {
	return lo.Map(d.columns, func(c describedColumn, _ int) types.Field { return c.Field })
}

func (d describedTable) Scan([]int, []datasource.Filter) (datasource.Scan, error) {
	return nil, errors.ErrUnsupported
}

// snowflake is a made-up schema of bicycle hire. Rides and repairs are its facts.
var snowflake = []describedTable{
	{"ride", 50e6, []describedColumn{
		number("ride_day", 3650), number("ride_bike", 40_000), number("ride_rider", 2e6), number("ride_dock", 900),
		number("minutes", 240),
	}},
	{"repair", 4e6, []describedColumn{number("repair_day", 3650), number("repair_bike", 40_000), number("cost", 500)}},
	{"day", 3650, []describedColumn{number("day", 3650), number("week", 522), number("year", 10)}},
	{"bike", 40_000, []describedColumn{number("bike", 40_000), number("bike_model", 60), word("colour", 8)}},
	{"model", 60, []describedColumn{number("model", 60), word("maker", 12)}},
	{"rider", 2e6, []describedColumn{number("rider", 2e6), number("rider_town", 300), word("plan", 4), word("language", 9)}},
	{"dock", 900, []describedColumn{number("dock", 900), number("dock_town", 300)}},
	{"town", 300, []describedColumn{number("town", 300), word("region", 15)}},
	{"fare", 40, []describedColumn{number("shortest", 240), number("longest", 240), number("price", 30)}},
}

// uncached is an analyze.Engine with no cache, which runs nothing.
type uncached struct{}

func (uncached) AfterRun(func() error)                          {}
func (uncached) Cached(unresolved.Node) analyze.CacheEntry      { return nil }
func (uncached) Run(*analyze.Relation) ([]*vector.Batch, error) { return nil, errors.ErrUnsupported }

func planOf(t *testing.T, query string) string {
	tables := lo.SliceToMap(snowflake, func(d describedTable) (string, sql.Parameter) {
		return d.name, sql.Parameter{Table: &unresolved.Read{Source: d}}
	})
	written, err := sql.Query(query, sql.Bindings{Named: tables})
	check(t, err)
	env := runenv.Default()
	analyzed, err := analyze.Plan(env, uncached{}, catalog.None(), written)
	check(t, err)
	optimized, err := optimize.Plan(env, analyzed.Plan)
	check(t, err)
	tree := render.TreeWithEstimates(physical.Plan(env, optimized, analyzed.Columns).Explain())
	tree = regexp.MustCompile(`(SharedSubplan)? #\d+,|#\d+`).ReplaceAllString(tree, "$1")
	return regexp.MustCompile(`, Statistics\(rowCount=(.*)\)`).ReplaceAllString(tree, "  ~$1")
}

// The file has, for each case, a comment and a query, a line of dashes, the plan with its estimates, and an empty line.
func TestSnowflakePlans(t *testing.T) {
	const path, rule = "testdata/snowflake.txt", "\n----\n"
	text, err := os.ReadFile(path)
	check(t, err)
	var cases []string
	for recorded := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		query, want, _ := strings.Cut(recorded, rule)
		got := planOf(t, query)
		if got != want+"\n" && !*rewritePlans {
			t.Errorf("%s\ngot\n%swant\n%s", query, got, want)
		}
		cases = append(cases, query+rule+got)
	}
	if *rewritePlans {
		check(t, os.WriteFile(path, []byte(strings.Join(cases, "\n")), 0o644))
	}
}
