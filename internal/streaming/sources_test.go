package streaming_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

func TestFilesOfEveryFormatComeOnceInTheOrderOfTheirTimes(t *testing.T) {
	formats := []func(string, ...dfio.Option) dfio.Dataset{dfio.Parquet, dfio.CSV, dfio.JSON, dfio.Arrow, dfio.Avro}
	for _, format := range formats {
		f := newFixture(t)
		write := func(from, to int64) {
			rows := f.Range(from, to).SelectExpr("id", "id % 2 AS part")
			check(t, rows.Write(t.Context(), format(f.in, dfio.Mode(dfio.Append), dfio.PartitionBy("part"))))
		}
		write(0, 3)
		g := f.start(f.ReadStream(format(f.in)))
		check(t, g.ProcessAllAvailable(t.Context()))
		write(3, 4)
		check(t, g.ProcessAllAvailable(t.Context()))
		expect(t, "batches", g.String(), "0 0; 1 1; 2 0 | 3 1")
	}
}

func TestAFolderThatStartsEmptyMayGetPartitions(t *testing.T) {
	f := newFixture(t)
	g := f.start(f.ReadStream(dfio.CSV(f.in, dfio.Schema("day int, v int"))))
	f.addFile("day=1/a.csv", "v\n5\n")
	f.addFile("day=2/\xff.csv", "v\n6\n")
	check(t, g.ProcessAllAvailable(t.Context()))
	expect(t, "rows", g.rows(), "1 5; 2 6")
}

func TestLagAndTheCapOfABatch(t *testing.T) {
	f := newFixture(t)
	for i := range 5 {
		f.addFile(fmt.Sprint(9-i, ".csv"), fmt.Sprintf("s,k,v\n1,a,%d\n", i))
	}
	g := f.run(f.ReadStream(f.dataset(dfio.MaxFilesPerTrigger(2))).Select("v"), "append")
	expect(t, "batches", g.String(), "0; 1 | 2; 3 | 4")
	progress := lo.Map(g.RecentProgress(), func(p dataframe.StreamProgress, _ int) [2]int64 {
		return [2]int64{p.InputRows, p.Lag}
	})
	expect(t, "rows and lag", fmt.Sprint(progress), "[[2 3] [2 1] [1 0]]")
}

func TestAFileThatGrowsIsReported(t *testing.T) {
	f := newFixture(t)
	f.addFile("log.csv", "s,k,v\n1,a,1\n")
	f.run(f.events(), "append")
	f.addFile("log.csv", "s,k,v\n1,a,1\n2,a,2\n")
	expect(t, "batches", len(f.run(f.events(), "append").ids), 0)
	expect(t, "the warning", f.log.has("has changed since the stream took it"), true)
}

func TestAMalformedRecordFollowsTheParseMode(t *testing.T) {
	f := newFixture(t)
	f.add("1,a,1", "2,b,two")
	_, err := f.try(f.ReadStream(f.dataset()), "append")
	expectError(t, err, "MALFORMED_RECORD_IN_PARSING", "0000.csv", "two")
	expect(t, "the same batch", f.run(f.ReadStream(f.dataset(dfio.ParseMode("DROPMALFORMED"))), "append").String(), "1 a 1")
}

// table is a Delta table of a column id.
type table struct {
	*fixture
	path, name string
}

func newTable(t *testing.T, properties string) table {
	path := filepath.Join(t.TempDir(), "table")
	tb := table{newFixture(t), path, "delta.`" + path + "`"}
	tb.exec("CREATE TABLE " + tb.name + " (id long) USING delta " + properties)
	return tb
}

func (tb table) insert(ids ...int) {
	for _, id := range ids {
		tb.exec(fmt.Sprintf("INSERT INTO %s (id) VALUES (%d)", tb.name, id))
	}
}

func (tb table) stream(opts ...dfio.Option) *frame {
	return tb.ReadStream(dfio.Delta(tb.path, opts...))
}

func TestADeltaTableGivesItsRowsAndThenItsAppends(t *testing.T) {
	tb := newTable(t, "")
	tb.insert(1, 2, 3)
	tb.exec("DELETE FROM " + tb.name + " WHERE id = 2")
	first := tb.run(tb.stream(dfio.MaxFilesPerTrigger(1)), "append")
	expect(t, "the first run", fmt.Sprint(len(first.ids), " ", first.rows()), "2 1; 3")

	tb.insert(4, 5, 6)
	tb.exec("OPTIMIZE " + tb.name)
	tb.insert(7)
	expect(t, "the second", tb.run(tb.stream(dfio.MaxFilesPerTrigger(2)), "append").String(), "4; 5 | 6 | 7")

	g := tb.start(tb.stream(), dataframe.CheckpointLocation(tb.checkpoint))
	check(t, g.ProcessAllAvailable(t.Context()))
	tb.exec("ALTER TABLE " + tb.name + " ADD COLUMN more string")
	tb.insert(8)
	check(t, g.ProcessAllAvailable(t.Context()))
	expect(t, "a running stream", g.String(), "8")
}

func TestChangedRowsEndADeltaStreamUnlessTheyAreSkipped(t *testing.T) {
	tb := newTable(t, "")
	tb.insert(1, 2)
	tb.exec("UPDATE " + tb.name + " SET id = 10 WHERE id = 1")
	tb.insert(3)
	g, err := tb.try(tb.stream(dfio.StartingVersion(2)), "append")
	expectError(t, err, "DELTA_SOURCE_TABLE_IGNORE_CHANGES", "version 3", "SkipChangeCommits")
	expect(t, "the rows before", g.String(), "2")
	expect(t, "the rows after", tb.run(tb.stream(dfio.SkipChangeCommits()), "append").String(), "3")
}

func TestTheChangeFeedIsAStream(t *testing.T) {
	tb := newTable(t, "TBLPROPERTIES (delta.enableChangeDataFeed = true)")
	tb.insert(1, 2)
	changes := tb.stream(dfio.ChangeFeed(0), dfio.MaxFilesPerTrigger(1)).Drop("_commit_timestamp")
	expect(t, "inserts", tb.run(changes, "append").String(), "1 insert 1 | 2 insert 2")
	tb.exec("UPDATE " + tb.name + " SET id = 10 WHERE id = 1")
	tb.exec("DELETE FROM " + tb.name + " WHERE id = 2")
	expect(t, "changes", tb.run(changes, "append").String(), "1 update_preimage 3; 10 update_postimage 3 | 2 delete 4")
}

func TestADeltaStreamNoticesThatItsTableIsAnother(t *testing.T) {
	tb := newTable(t, "")
	tb.insert(1)
	tb.run(tb.stream(), "append")
	check(t, os.RemoveAll(tb.path))
	tb.exec("CREATE TABLE " + tb.name + " (id long) USING delta")
	tb.insert(1, 2, 3)
	_, err := tb.try(tb.stream(), "append")
	expectError(t, err, "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE", tb.path)
}

func TestADroppedColumnEndsADeltaStream(t *testing.T) {
	tb := newTable(t, "TBLPROPERTIES (delta.columnMapping.mode = 'name')")
	tb.exec("ALTER TABLE " + tb.name + " ADD COLUMN more string")
	tb.insert(1)
	g := tb.start(tb.stream())
	check(t, g.ProcessAllAvailable(t.Context()))
	tb.exec("ALTER TABLE " + tb.name + " DROP COLUMN more")
	tb.insert(2)
	expectError(t, g.ProcessAllAvailable(t.Context()), "STREAM_SCHEMA_CHANGED", "`more`")
}

func TestTheSlowestStreamDecidesTheWatermark(t *testing.T) {
	slow, fast := newFixture(t), newFixture(t)
	slow.add("5,a,1", "25,a,1")
	fast.add("5,a,2", "95,a,2")
	both := slow.events().Union(timed(slow.ReadStream(fast.dataset())))
	g := slow.run(slow.query(windowedSums, both), "append")
	expect(t, "rows", g.rows(), "10 a 3")
	expect(t, "the watermark", g.LastProgress().Watermark.Unix(), 15)
}
