package conformance_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/dev/conformance"
	dfio "github.com/gleed/gleed/io"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// mode is one way to run the cases.
type mode struct {
	batchRows, threads    int
	dictionary, optimizer bool
}

// modes has every pair of choices.
var modes = []mode{
	{4096, 1, false, true},
	{4096, 4, true, false},
	{1, 4, false, false},
	{1, 1, true, false},
	{1, 4, true, true},
	{5, 4, false, true},
}

var tableNames = []string{"t", "orders", "customers"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a session in the mode, with the tables.
func (m mode) open(t *testing.T) (*dataframe.Session, map[string]*dataframe.DataFrame) {
	s, err := dataframe.NewSession(dataframe.WithLogger(slog.New(slog.DiscardHandler)),
		dataframe.WithConf(settings.BatchRows, m.batchRows), dataframe.WithConf(conf.Threads, m.threads))
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	if !m.optimizer {
		check(t, s.Conf().Set(settings.ExcludedRules, "*"))
	}
	if m.threads > 1 && !m.dictionary {
		check(t, s.Conf().Set(conf.AutoBroadcastJoinThreshold, -1))
		check(t, s.Conf().Set(conf.AdaptiveEnabled, false))
		check(t, s.Conf().Set(conf.ShufflePartitions, 3))
	}
	tables := map[string]*dataframe.DataFrame{}
	for _, name := range tableNames {
		df := s.Read(dfio.Parquet(filepath.Join("testdata", "tables", name+".parquet")))
		rows, err := df.Count(t.Context())
		check(t, err)
		if m.dictionary {
			// With each row there twice, the cache gives every text column a dictionary.
			df = df.Union(df).Cache().Limit(int(rows))
		} else {
			table, err := df.ToTable(t.Context())
			check(t, err)
			df = s.FromTable(table)
		}
		if half := int(rows) / 2; m.threads > 1 {
			df = df.Limit(half).Union(df.Offset(half))
		}
		tables[name] = df
	}
	return s, tables
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", "cases", "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, path := range files {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".jsonl"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			check(t, err)
			cases, err := conformance.Read(strings.NewReader(string(text)))
			check(t, err)
			failed := map[int]bool{}
			for _, m := range modes {
				root, tables := m.open(t)
				for i, c := range cases {
					// Statements wait for the disk, so they run in one mode.
					if failed[i] || c.Before != nil && m != modes[0] {
						continue
					}
					if problem := run(t, root.NewSession(), tables, &c); problem != "" {
						failed[i] = true
						t.Errorf("%s %v\nin mode %+v\n%s", c.SQL, c.Conf, m, problem)
					}
				}
			}
		})
	}
}

// run returns what is wrong with the answer to a case, or "".
func run(t *testing.T, s *dataframe.Session, tables map[string]*dataframe.DataFrame, c *conformance.Case) string {
	defer func() { check(t, s.Close()) }()
	for key, value := range c.Conf {
		check(t, s.Conf().Set(key, value))
	}
	if c.Before != nil {
		tables = nil
	}
	for name, df := range tables {
		check(t, s.SQL("SELECT * FROM ?", df).CreateOrReplaceTempView(name))
	}
	df := s.SQL(c.SQL)
	var err error
	if c.Before != nil {
		check(t, s.Conf().Set(conf.WarehouseDir, t.TempDir()))
		if _, err := s.Exec(t.Context(), "CREATE DATABASE db; USE db; "+strings.Join(c.Before, "; ")); err != nil {
			return fmt.Sprintf("%+v", err)
		}
		df, err = s.Exec(t.Context(), c.SQL)
	}
	var fields []dataframe.Field
	var rows [][]*string
	if err == nil {
		fields, rows, err = answer(t, df)
	}
	if c.Error != nil {
		if e, ok := errors.AsType[*dataframe.Error](err); !ok || *c.Error != "" && e.Class != *c.Error || e.Class == "INTERNAL_ERROR" {
			return fmt.Sprintf("got the error %+v, want %q", err, *c.Error)
		}
		return ""
	}
	if err != nil {
		return fmt.Sprintf("%+v", err)
	}
	if len(fields) != len(c.Columns) {
		return fmt.Sprintf("got the columns %v, want %d", fields, len(c.Columns))
	}
	for i, want := range c.Columns {
		if want[0] != nil && fields[i].Name != *want[0] {
			return fmt.Sprintf("got the name %q, want %q", fields[i].Name, *want[0])
		}
		if fields[i].Type != *want[1] {
			return fmt.Sprintf("column %d is %s, want %s", i+1, fields[i].Type, *want[1])
		}
	}
	return c.Mismatch(rows)
}

func answer(t *testing.T, df *dataframe.DataFrame) ([]dataframe.Field, [][]*string, error) {
	fields, err := df.Dtypes(t.Context())
	if err != nil {
		return nil, nil, err
	}
	names, casts := make([]string, len(fields)), make([]F.Column, len(fields))
	for i := range fields {
		names[i] = fmt.Sprint("c", i)
		casts[i] = F.Col(names[i]).Cast("string")
	}
	collected, err := df.ToDF(names...).Select(casts).Collect(t.Context())
	rows := make([][]*string, len(collected))
	for r, row := range collected {
		for _, value := range row.Values() {
			var cell *string
			if text, ok := value.(string); ok {
				cell = &text
			}
			rows[r] = append(rows[r], cell)
		}
	}
	return fields, rows, err
}
