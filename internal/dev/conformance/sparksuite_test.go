package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/errs"
)

// suiteVariable names a copy of Spark's folder sql-tests, which has the folders inputs and results.
const suiteVariable = "GLEED_SPARK_SQL_TESTS"

// filesOutOfScope are about what Gleed refuses by name, or need the functions that Spark's test harness registers.
var filesOutOfScope = regexp.MustCompile(`^(udf|udaf|udtf|scripting|timestampNTZ)/|legacy|old-behavior|collation|` +
	`(^|/)(execute-immediate|transform|time|st-functions|hll|kllquantiles|thetasketch|try_reflect|view-schema.*|` +
	`query_regex_column|double-quoted-identifiers.*|binary_.*|keywords-enforced|to_from_avro)\.sql`)

var (
	settingsOutOfScope = regexp.MustCompile(`(?i)legacy|timestampType|binaryOutputStyle|quotedRegex|doubleQuoted|scripting`)
	refusedByName      = regexp.MustCompile(`TIME type|EXECUTE IMMEDIATE is|(collations|sketches) are|schema modes|Java class`)
)

// harnessTables are loaded by Spark's test harness, from files that are not in the folder.
var harnessTables = []string{
	"onek", "tenk1", "aggtest", "testdata", "arraydata", "mapdata",
	"web_sales", "store_sales", "catalog_sales", "store_returns", "date_dim", "item", "customer",
}

// A verdict says how Gleed's answer to a statement compares with Spark's.
type verdict string

const (
	same           verdict = "right"
	otherNames     verdict = "right, but for the names of columns"
	otherOrder     verdict = "right, but for the order of rows"
	otherDigits    verdict = "other last digits of a double"
	otherSettings  verdict = "another answer, under a setting that Gleed refuses"
	outOfScope     verdict = "left out: out of scope"
	otherTypes     verdict = "other types"
	otherRows      verdict = "other rows"
	refused        verdict = "refused"
	crashed        verdict = "internal error"
	needsHarness   verdict = "left out: needs the harness"
	bothRefuse     verdict = "Spark refuses, and so does Gleed"
	onlySparkFails verdict = "Spark refuses, and Gleed does not"
)

// suiteStatement is a block of a result file.
type suiteStatement struct{ sql, schema, output string }

func (s suiteStatement) failsOnSpark() bool {
	return s.schema == "struct<>" && sparkException.MatchString(s.output)
}

var (
	sparkException = regexp.MustCompile(`^(org|java|scala)\.[\w.$]+(Exception|Error)`)
	directive      = regexp.MustCompile(`(?m)^--SET (.+)$`)
	settingName    = regexp.MustCompile(`(?i)^\s*(?:re)?set\s+(spark\.[\w.]+)\s*(=|$)`)
	createdName    = regexp.MustCompile(`(?i)create[a-z\s]+?(?:view|table)\s+(\w+)`)
)

// TestSparkSuite runs Spark's own SQL tests. With -v it lists every difference.
func TestSparkSuite(t *testing.T) {
	folder := os.Getenv(suiteVariable)
	if folder == "" {
		t.Skip(suiteVariable + " is not set")
	}
	counts := map[verdict]int{}
	results := os.DirFS(filepath.Join(folder, "results"))
	check(t, fs.WalkDir(results, ".", func(path string, _ fs.DirEntry, err error) error {
		name, isResult := strings.CutSuffix(path, ".out")
		if isResult && !filesOutOfScope.MatchString(name) {
			t.Run(strings.ReplaceAll(name, "/", ":"), func(t *testing.T) { runSuiteFile(t, folder, name, counts) })
		}
		return err
	}))
	for _, v := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d  %s", counts[v], v)
	}
	right := counts[same] + counts[otherNames] + counts[otherOrder]
	all := right + counts[otherDigits] + counts[otherSettings] + counts[otherTypes] + counts[otherRows]
	all += counts[refused] + counts[crashed]
	t.Logf("%d of the %d statements that succeed on Spark give its rows and types", right, all)
	if right*100 < all*95 || counts[crashed] > 0 {
		t.Error("want 95%, and no internal error")
	}
}

func runSuiteFile(t *testing.T, folder, name string, counts map[verdict]int) {
	s, err := dataframe.NewSession(
		dataframe.WithLogger(slog.New(slog.DiscardHandler)),
		dataframe.WithConf(conf.WarehouseDir, t.TempDir()),
		dataframe.WithConf(conf.SessionTimeZone, "America/Los_Angeles"),
	)
	check(t, err)
	defer func() { check(t, s.Close()) }()
	t.Chdir(t.TempDir())
	check(t, s.Conf().Set(conf.ANSIEnabled, !strings.HasPrefix(name, "nonansi/")))

	state := suiteState{missing: slices.Clone(harnessTables), refusedSettings: map[string]bool{}}
	for _, setting := range settingsOf(t, folder, name) {
		_, err := s.Exec(t.Context(), "SET "+setting)
		state.noteSetting("SET "+setting, err != nil)
	}
	for _, statement := range readSuiteFile(t, filepath.Join(folder, "results", name+".out")) {
		v, detail := judge(t.Context(), s, statement)
		v = state.inScope(statement, v, detail)
		counts[v]++
		if v != same && v != bothRefuse && v != needsHarness && v != outOfScope {
			t.Logf("%s\t%s\t%q\t%q", v, name, statement.sql, detail)
		}
	}
}

// suiteState has the ways in which a session has come to differ from Spark's, through what is out of scope.
type suiteState struct {
	missing         []string
	refusedSettings map[string]bool
}

func (s *suiteState) noteSetting(sql string, isRefused bool) {
	if found := settingName.FindStringSubmatch(sql); found != nil && isRefused {
		s.refusedSettings[found[1]] = true
	} else if found != nil {
		delete(s.refusedSettings, found[1])
	}
}

// inScope returns the verdict that counts.
func (s *suiteState) inScope(statement suiteStatement, v verdict, detail string) verdict {
	s.noteSetting(statement.sql, v == refused)
	lacks := func(table string) bool { return strings.Contains(strings.ToLower(detail), "table `"+table+"`") }
	isRight := v == same || v == otherNames || v == otherOrder
	switch {
	case v == crashed:
		return v
	case slices.ContainsFunc(lo.Keys(s.refusedSettings), settingsOutOfScope.MatchString):
		return outOfScope
	case v == refused && refusedByName.MatchString(detail):
		return outOfScope
	case v == refused && slices.ContainsFunc(s.missing, lacks):
		if created := createdName.FindStringSubmatch(statement.sql); created != nil {
			s.missing = append(s.missing, strings.ToLower(created[1]))
		}
		return needsHarness
	case len(s.refusedSettings) > 0 && !isRight && !statement.failsOnSpark():
		return otherSettings
	}
	return v
}

// settingsOf returns the settings that the comments of an input file ask for.
func settingsOf(t *testing.T, folder, name string) (settings []string) {
	input, err := os.ReadFile(filepath.Join(folder, "inputs", name))
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	for _, found := range directive.FindAllStringSubmatch(string(input), -1) {
		settings = append(settings, strings.Split(found[1], ",")...)
	}
	return settings
}

func readSuiteFile(t *testing.T, path string) (statements []suiteStatement) {
	text, err := os.ReadFile(path)
	check(t, err)
	for _, block := range strings.Split(string(text), "-- !query\n")[1:] {
		sql, rest, _ := strings.Cut(block, "\n-- !query schema\n")
		schema, output, _ := strings.Cut(rest, "\n-- !query output\n")
		statements = append(statements, suiteStatement{sql, schema, output})
	}
	return statements
}

func judge(ctx context.Context, s *dataframe.Session, statement suiteStatement) (_ verdict, detail string) {
	fields, output, err := execute(ctx, s, statement.sql)
	failure, _ := errors.AsType[*dataframe.Error](err)
	switch {
	case failure != nil && failure.Class == "INTERNAL_ERROR":
		return crashed, fmt.Sprintf("%+v", err)
	case statement.failsOnSpark() && err != nil:
		return bothRefuse, ""
	case statement.failsOnSpark():
		return onlySparkFails, statement.output
	case err != nil:
		return refused, err.Error()
	}
	named := lo.Map(fields, func(f dataframe.Field, _ int) string { return f.Name + ":" + f.Type })
	typed := lo.Map(fields, func(f dataframe.Field, _ int) string { return ".*:" + regexp.QuoteMeta(f.Type) })
	schema := "struct<" + strings.Join(named, ",") + ">"
	got, want := comparableLines(output), comparableLines(statement.output)
	// Spark sorts the lines of a query that has no order.
	inOrder := slices.Equal(got, want) || slices.IsSorted(want)
	switch {
	case !regexp.MustCompile("(?s)^struct<" + strings.Join(typed, ",") + ">$").MatchString(statement.schema):
		return otherTypes, schema + " for " + statement.schema
	case !sameLines(got, want) && sameLines(lo.Map(got, rounded), lo.Map(want, rounded)):
		return otherDigits, ""
	case !sameLines(got, want):
		return otherRows, strings.Join(lo.Without(got, want...), "\n") + " for " + strings.Join(lo.Without(want, got...), "\n")
	case !inOrder:
		return otherOrder, ""
	case schema != statement.schema:
		return otherNames, schema + " for " + statement.schema
	}
	return same, ""
}

func sameLines(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

var double = regexp.MustCompile(`\d+\.\d+(E-?\d+)?`)

func rounded(line string, _ int) string {
	return double.ReplaceAllStringFunc(line, func(text string) string {
		x, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(x, 'e', 12, 64)
	})
}

func execute(ctx context.Context, s *dataframe.Session, sql string) (fields []dataframe.Field, output string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	df, err := s.Exec(ctx, sql)
	if err != nil {
		return nil, "", err
	}
	if fields, err = df.Dtypes(ctx); err != nil {
		return nil, "", err
	}
	rows, err := withIntervalsAsText(df, fields).Collect(ctx)
	if err != nil {
		return nil, "", err
	}
	if err := checkNullability(ctx, df, rows); err != nil {
		return nil, "", err
	}
	zone := time.UTC
	if now, err := s.SQL("SELECT current_timestamp()").Collect(ctx); err == nil {
		zone = now[0].Values()[0].(time.Time).Location()
	}
	return fields, hiveLines(sql, fields, rows, zone), nil
}

// checkNullability holds a schema to its word.
func checkNullability(ctx context.Context, df *dataframe.DataFrame, rows []dataframe.Row) error {
	schema, err := df.Schema(ctx)
	if err != nil {
		return err
	}
	for i, field := range schema.Fields() {
		if !field.Nullable && slices.ContainsFunc(rows, func(row dataframe.Row) bool { return row.Values()[i] == nil }) {
			return errs.Public(errs.New("INTERNAL_ERROR", "%s is not nullable, and has a null", field.Name))
		}
	}
	return nil
}

// varying matches the values in a description that Spark's harness hides, as they differ from run to run.
var varying = regexp.MustCompile(`(?m)^(Location|Created By|Created Time|Last Access|Owner|Partition Statistics)\b.*$`)

var padding = regexp.MustCompile(`(?m) +(\t|$)`)

func comparableLines(output string) []string {
	output = padding.ReplaceAllString(varying.ReplaceAllString(output, "$1"), "$1")
	lines := strings.Split(output, "\n")
	return lo.Compact(lo.Map(lines, func(line string, _ int) string { return strings.TrimRight(line, "\t") }))
}
