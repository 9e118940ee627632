package database_test

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/samber/lo"
	_ "modernc.org/sqlite"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const postgres, mysql, sqlite = "postgres", "mysql", "sqlite"

// server is an empty database of a test's own, with a session.
type server struct {
	*dataframe.Session
	t    testing.TB
	kind string
	db   *sql.DB
}

// onEach runs a test on SQLite, and on the servers that GLEED_POSTGRES and GLEED_MYSQL name.
func onEach(t *testing.T, test func(*testing.T, server), opts ...dataframe.Option) {
	for _, kind := range []string{sqlite, postgres, mysql} {
		t.Run(kind, func(t *testing.T) { test(t, newServer(t, kind, opts...)) })
	}
}

func newServer(t testing.TB, kind string, opts ...dataframe.Option) server {
	s := server{Session: frametest.Session(t, opts...), t: t, kind: kind}
	address, name := os.Getenv("GLEED_"+strings.ToUpper(kind)), "test_"+strings.ToLower(rand.Text())
	switch {
	case kind == sqlite:
		s.open("sqlite", filepath.Join(t.TempDir(), "test.db")+"?_pragma=busy_timeout(20000)&_pragma=synchronous(off)")
	case address == "":
		t.Skipf("GLEED_%s is not set", strings.ToUpper(kind))
	case kind == postgres:
		s.open("pgx", address+"&search_path="+url.QueryEscape(name))
		s.exec("CREATE SCHEMA " + name)
	default:
		s.open("mysql", address)
		s.exec("CREATE DATABASE " + name)
		s.open("mysql", address+name+"?parseTime=true&loc=America%2FLima")
	}
	return s
}

func (s *server) open(driver, address string) {
	db := lo.Must(sql.Open(driver, address))
	s.db = db
	s.t.Cleanup(func() {
		if err := db.Close(); err != nil {
			s.t.Error(err)
		}
	})
}

func (s *server) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if _, err := s.db.ExecContext(s.t.Context(), statement); err != nil {
			s.t.Fatal(err)
		}
	}
}

// want checks a query's rows through the driver alone. They are written as "1 a; 2 NULL".
func (s *server) want(query, want string) {
	s.t.Helper()
	rows := lo.Must(s.db.QueryContext(s.t.Context(), query))
	defer func() { lo.Must0(errors.Join(rows.Err(), rows.Close())) }()
	var lines []string
	for rows.Next() {
		texts := make([]sql.NullString, len(lo.Must(rows.Columns())))
		lo.Must0(rows.Scan(lo.ToAnySlice(lo.ToSlicePtr(texts))...))
		line := make([]string, len(texts))
		for i, text := range texts {
			if line[i] = text.String; !text.Valid {
				line[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(line, " "))
	}
	if got := strings.Join(lines, "; "); got != want {
		s.t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
	}
}

// wantTables checks that a write has left no others behind.
func (s *server) wantTables(want string) {
	s.t.Helper()
	s.want(map[string]string{
		sqlite:   "SELECT name FROM sqlite_schema WHERE type = 'table' UNION SELECT name FROM sqlite_temp_schema ORDER BY 1",
		postgres: "SELECT tablename FROM pg_tables WHERE schemaname IN (current_schema, pg_my_temp_schema()::regnamespace::text)",
		mysql:    "SELECT table_name FROM information_schema.tables WHERE table_schema = database() ORDER BY 1",
	}[s.kind], want)
}

func (s *server) read(table string, opts ...dfio.Option) *dataframe.DataFrame {
	return s.Read(dfio.Database(s.db, table, opts...))
}

func (s *server) write(df *dataframe.DataFrame, table string, opts ...dfio.Option) error {
	return df.Write(s.t.Context(), dfio.Database(s.db, table, opts...))
}

func (s *server) mustWrite(df *dataframe.DataFrame, table string, opts ...dfio.Option) {
	s.t.Helper()
	if err := s.write(df, table, opts...); err != nil {
		s.t.Fatal(err)
	}
}

// items returns a frame of ids and names from text such as "(1, 'a'), (2, 'b')".
func (s *server) items(values string) *dataframe.DataFrame {
	return s.SQL("SELECT * FROM VALUES " + values + " AS v(id, name)")
}

var upsertByID = []dfio.Option{dfio.Mode(dfio.Upsert), dfio.Key("id")}
