package streaming_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func ignore(context.Context, *frame, int64) error { return nil }

func TestWhatAStreamCannotDoIsRefusedAtTheStart(t *testing.T) {
	const unsupported, wrongMode = "UNSUPPORTED_FEATURE", "STREAMING_OUTPUT_MODE"
	f := newFixture(t)
	for _, c := range []struct{ sql, mode, class, reason string }{
		{"SELECT * FROM events a JOIN events b USING (k)", "append", unsupported, "joined with another stream"},
		{"SELECT * FROM events WHERE k IN (SELECT k FROM events)", "append", unsupported, "joined with another stream"},
		{"SELECT * FROM range(3) LEFT JOIN events ON id = v", "append", unsupported, "swap the sides"},
		{"SELECT * FROM events RIGHT JOIN range(3) ON id = v", "append", unsupported, "swap the sides"},
		{"SELECT * FROM events FULL JOIN range(3) ON id = v", "append", unsupported, "swap the sides"},
		{"SELECT * FROM range(3) WHERE id NOT IN (SELECT v FROM events)", "append", unsupported, "subquery"},
		{"SELECT v FROM events UNION ALL SELECT 1", "append", unsupported, "static frame"},
		{"SELECT * FROM events ORDER BY v", "append", unsupported, "sorted"},
		{"SELECT k, count(*) FROM events GROUP BY k ORDER BY k", "update", unsupported, "sorted"},
		{"SELECT rank() OVER (ORDER BY v) FROM events", "append", unsupported, "window function"},
		{"SELECT count(DISTINCT v) FROM events", "complete", unsupported, "approx_count_distinct"},
		{"SELECT * FROM events OFFSET 1", "append", unsupported, "offset"},
		{"SELECT * FROM events LIMIT 1", "update", unsupported, "limit in update mode"},
		{"SELECT k, count(*) FROM events GROUP BY k", "append", wrongMode, "WithWatermark"},
		{"SELECT count(*) FROM events GROUP BY date_trunc('minute', t)", "append", wrongMode, "WithWatermark"},
		{"SELECT * FROM events", "complete", wrongMode, "has none"},
		{"SELECT max(c) FROM (SELECT count(*) c FROM events GROUP BY k)", "update", wrongMode, "can follow it"},
		{"SELECT count(*) FROM events GROUP BY k, session_window(t, '1 minute')", "update", wrongMode, "sessions merge"},
		{"SELECT * FROM events", "upsert", wrongMode, `not "upsert"`},
		{"SELECT 1", "append", "WRITE_STREAM_NOT_ALLOWED", "no stream"},
		{"SELECT nothing FROM events", "append", "UNRESOLVED_COLUMN", "nothing"},
	} {
		_, err := f.try(f.query(c.sql, f.events()), c.mode)
		expectError(t, err, c.class, c.reason)
	}
}

func TestMistakenStreamsAreRefused(t *testing.T) {
	f := newFixture(t)
	raw := f.ReadStream(f.dataset())
	type callback struct{ Next func() }
	for _, c := range []struct {
		df            *frame
		class, reason string
	}{
		{raw.WithWatermark("s", time.Second), "EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", "BIGINT"},
		{f.events().WithWatermark("t", -time.Second), "INVALID_PARAMETER_VALUE", "negative"},
		{raw.DropDuplicatesWithinWatermark("k"), "UNSUPPORTED_FEATURE", "WithWatermark"},
		{raw.Observe(dataframe.NewObservation("o"), F.Count("*")), "UNSUPPORTED_FEATURE", "LastProgress"},
		{raw.GroupBy("k").ApplyWithState(func(*callback, []value) []value { return nil }, ""), "UNSUPPORTED_FEATURE", "func()"},
		{raw.GroupBy("k").ApplyWithState(func([]value) []value { return nil }, ""), "UNSUPPORTED_SIGNATURE", "state *S"},
		{f.ReadStream(dfio.CSV(f.in)), "UNABLE_TO_INFER_SCHEMA", "Schema"},
		{f.ReadStream(dfio.CSV(f.in + "/none")), "PATH_NOT_FOUND", "none"},
		{f.ReadStream(f.dataset(dfio.MaxFilesPerTrigger(0))), "INVALID_OPTIONS", "at least 1"},
		{f.ReadStream(f.dataset(dfio.SkipChangeCommits())), "INVALID_OPTIONS", "SkipChangeCommits"},
		{f.ReadStream(dfio.Delta(f.in, dfio.VersionAsOf(1))), "INVALID_OPTIONS", "VersionAsOf"},
		{f.ReadStream(dfio.Iceberg(f.in)), "UNSUPPORTED_FEATURE", "Delta table"},
		{f.ReadStream(dfio.Kafka("127.0.0.1:1", "orders")), "UNSUPPORTED_FEATURE", "io/kafka"},
		{f.FromChannel(make(chan int)), "DATATYPE_MISMATCH", "chan int"},
		{f.FromChannel(make(chan<- value)), "DATATYPE_MISMATCH", "receive"},
	} {
		_, err := f.try(c.df, "append")
		expectError(t, err, c.class, c.reason)
	}
	_, err := raw.Count(t.Context())
	expectError(t, err, "UNSUPPORTED_FEATURE", "WriteStream or ForeachBatch")
	_, err = f.Read(f.dataset(dfio.MaxFilesPerTrigger(1))).Count(t.Context())
	expectError(t, err, "INVALID_OPTIONS", "MaxFilesPerTrigger")
	_, err = raw.ForeachBatch(t.Context(), ignore, dataframe.AvailableNow(), dataframe.ProcessingTime(time.Second))
	expectError(t, err, "INVALID_OPTIONS", "one trigger")
}

func TestSinksRefuseModesThatWouldGiveWrongRows(t *testing.T) {
	f, out := newFixture(t), t.TempDir()
	counts := f.events().GroupBy("k").Count()
	expectError(t, f.write(counts, "update", dfio.Delta(out)), "STREAMING_OUTPUT_MODE", "Key")
	expectError(t, f.write(counts, "complete", dfio.Parquet(out)), "STREAMING_OUTPUT_MODE", "only append")
	expectError(t, f.write(f.events(), "append", dfio.Delta(out, dfio.Mode(dfio.Overwrite))), "INVALID_OPTIONS", "append")
	expectError(t, f.write(f.events(), "append", dfio.Delta(out, dfio.Txn("a", 1))), "INVALID_OPTIONS", "Txn")
}

func TestASinkThatCannotWorkIsRefusedBeforeAnyRowComes(t *testing.T) {
	f, out := newFixture(t), filepath.Join(t.TempDir(), "out")
	for reason, sink := range map[string]dfio.Dataset{
		"io/iceberg": dfio.Iceberg(out), "io/kafka": dfio.Kafka("127.0.0.1:1", "orders"),
		"nothing": dfio.Parquet(out, dfio.PartitionBy("nothing")), "Header": dfio.Parquet(out, dfio.Header(true)),
	} {
		_, err := f.events().WriteStream(t.Context(), sink, f.once("append")...)
		_ = frametest.Failure(t, err, reason)
	}
	check(t, f.write(f.events(), "append", dfio.Parquet(out)))
	_, err := os.Stat(out)
	expect(t, "whether a stream without rows leaves no folder", errors.Is(err, fs.ErrNotExist), true)
}
