package spark_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

var (
	remote = udf.New("remote", func(ctx context.Context, id int64) (int64, error) {
		switch id {
		case 1:
			return 0, udf.Permanent(errors.New("refused"))
		case 2:
			<-ctx.Done()
			return 0, ctx.Err()
		}
		return id, nil
	})
	calls      atomic.Int64
	counted    = udf.Func1("counted", func(int64) int64 { return calls.Add(1) })
	batchSizes = pandasudf.Scalar("batch_sizes", "long", func(ids []int64) []int {
		return slices.Repeat([]int{len(ids)}, len(ids))
	})
	visit = udf.Table("visit", func(id int64) []struct{ UserID int64 } { return []struct{ UserID int64 }{{id}} })
)

func TestWhatServicesUseAgrees(t *testing.T) {
	type number struct{ N int64 }
	expectSame(t, map[string]build{
		"TryCall": func(s *dataframe.Session) *frame {
			tried := remote.Timeout(20 * time.Millisecond).Retry(1).RateLimit(500).Memoize(10).TryCall(F.Expr("nullif(id, 3)"))
			return s.Range(0, 5).WithColumn("r", tried).Select("id", "r.value", "r.error", visit.TryCall("id").Alias("rows"))
		},
		"Memoize and BatchSize": func(s *dataframe.Session) *frame {
			return s.Range(0, 100, 1, 1).
				Select(counted.Memoize(5).Call(F.Expr("id % 2")).Alias("c"), batchSizes.BatchSize(7).Call("id").Alias("n")).
				Agg(F.CountDistinct("c").Alias("calls"), F.Max("n").Alias("rows"))
		},
		"lists": func(s *dataframe.Session) *frame {
			return s.SQL("SELECT id, id IN (:some) a, id NOT IN (:none) b, string(id) IN (:none) c FROM range(3)",
				sql.Named("some", []int{1, 2}), sql.Named("none", []int{}))
		},
		"lists beside a function": func(s *dataframe.Session) *frame {
			must(0, s.Register(remote))
			return s.SQL("SELECT remote(id) r FROM range(6) WHERE id IN (?) AND id NOT IN (?)", []int{4, 5}, []int{})
		},
		"sequence and checkpoint": func(s *dataframe.Session) *frame {
			return must(s.FromSeq(slices.Values([]number{{1}, {2}})).SelectExpr("N * 2 AS n").Checkpoint(t.Context())).
				Filter("n > 2")
		},
		"times": func(s *dataframe.Session) *frame {
			hours := s.Range(0, 4).SelectExpr("id", "timestamp_seconds(id * 3600) AS at", "date_from_unix_date(id) AS day")
			return hours.Select(
				F.Sum("id").Over(window.OrderBy("at").DurationBetween(-time.Hour, 0)).Alias("a"),
				F.Sum("id").Over(window.OrderBy("day").DurationBetween(24*time.Hour, 48*time.Hour)).Alias("b"),
				F.Sum("id").Over(window.OrderBy("at").DurationBetween(-24*time.Hour, 0)).Alias("c"),
			).CrossJoin(hours.Describe("at", "day"))
		},
	})
}

func TestTargetsInThisProcess(t *testing.T) {
	s := cluster(t)
	df := s.Range(0, 3, 1, 2).SelectExpr("string(id) AS value")
	var out bytes.Buffer
	if err := df.Write(t.Context(), dfio.Text("", dfio.Writer(&out))); err != nil || out.String() != "0\n1\n2\n" {
		t.Errorf("got %q, %v", &out, err)
	}

	db := must(sql.Open("sqlite", filepath.Join(t.TempDir(), "test.db")))
	defer func() { must(0, db.Close()) }()
	text := dfio.Text(filepath.Join(t.TempDir(), "lines"))
	must(0, df.Write(t.Context(), text))
	must(0, s.Read(text).Write(t.Context(), dfio.Database(db, "t", dfio.Mode(dfio.Upsert), dfio.Key("value"))))
	dftest.Equal(t, s.Read(dfio.Database(db, "t")), df)
}

func TestWhatAClusterRefusesSaysWhatToDo(t *testing.T) {
	s := cluster(t)
	df := s.Range(0, 3).WithColumn("k", F.Lit(1))
	replacing := dfio.Parquet(t.TempDir(), dfio.Mode(dfio.Overwrite), dfio.PartitionBy("k"), dfio.ReplaceWhere("k = 1"))
	for remedy, err := range map[string]error{
		"over a window":       errorOf(t, df.JoinAsOf(df, "id", nil)),
		"with Agg":            errorOf(t, df.Observe(dataframe.NewObservation(""), F.Count("*"))),
		"OverwritePartitions": df.Write(t.Context(), replacing),
		"one NullValue":       errorOf(t, s.Read(dfio.CSV(t.TempDir(), dfio.NullValues("a", "b")))),
	} {
		expectError(t, err, "UNSUPPORTED_FEATURE", remedy)
	}
}
