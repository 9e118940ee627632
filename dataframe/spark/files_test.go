package spark_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

func TestEachBackEndReadsWhatTheOtherWrote(t *testing.T) {
	const schema = "id int, s string, ts timestamp, x double, g string"
	writers := map[string]*dataframe.Session{"cluster": cluster(t), "embedded": embedded(t)}
	frames := map[string]build{}
	for writer, session := range writers {
		for name, format := range map[string]func(string, ...dfio.Option) dfio.Dataset{"parquet": dfio.Parquet, "csv": dfio.CSV, "json": dfio.JSON} {
			path := filepath.Join(t.TempDir(), name)
			rows := sample(session).SelectExpr("id", `if(id = 1, ' say "a,\nb" ', nullif(s, '')) AS s`, "ts", "x", "g")
			for _, mode := range []dfio.SaveMode{dfio.ErrorIfExists, dfio.Overwrite, dfio.Ignore, dfio.Append} {
				if err := rows.Write(t.Context(), format(path, dfio.Mode(mode), dfio.PartitionBy("g"))); err != nil {
					t.Fatal(err)
				}
			}
			if err := rows.Filter("id = 5").Write(t.Context(), format(path, dfio.Mode(dfio.OverwritePartitions), dfio.PartitionBy("g"))); err != nil {
				t.Fatal(err)
			}
			read := func(s *dataframe.Session) *frame { return s.Read(format(path, dfio.Schema(schema))) }
			if count, strays := must(read(session).Count(t.Context())), must(read(session).Except(rows).Count(t.Context())); count != 5 || strays != 0 {
				t.Errorf("%s from the %s has %d rows, of which %d are new", name, writer, count, strays)
			}
			frames[name+" from the "+writer] = read
			frames[name+" from the "+writer+", inferred"] = func(s *dataframe.Session) *frame { return s.Read(format(path)).Select("s", "x", "g") }
		}
	}
	expectSame(t, frames)
}

func TestWhatAClusterCannotUseIsRefused(t *testing.T) {
	s, path := cluster(t), filepath.Join(t.TempDir(), "numbers")
	expectError(t, errorOf(t, s.Read(dfio.CSV("in.csv", dfio.Reader(strings.NewReader("a\n1"))))), "UNSUPPORTED_FEATURE", "only in this process")
	expectError(t, s.Range(0, 3).Write(t.Context(), dfio.CSV(path, dfio.SingleFile())), "UNSUPPORTED_FEATURE", "Coalesce(1)")
	expectError(t, s.Range(0, 3).Write(t.Context(), dfio.Parquet(path, dfio.Sep(";"))), "INVALID_OPTIONS", "Sep")
	if err := s.Range(0, 3).Write(t.Context(), dfio.Parquet(path)); err != nil {
		t.Fatal(err)
	}
	expectError(t, s.Read(dfio.Parquet(path+"/*.parquet")).Write(t.Context(), dfio.Parquet(path, dfio.Mode(dfio.Overwrite))), "UNSUPPORTED_OVERWRITE", "another path")
}
