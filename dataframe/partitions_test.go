package dataframe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	dfio "github.com/gleed/gleed/io"
)

func expectPartitions(t *testing.T, df *dataframe.DataFrame, want int) {
	t.Helper()
	if got, err := df.NumPartitions(t.Context()); got != want || err != nil {
		t.Errorf("got %d partitions, %v; want %d", got, err, want)
	}
}

func byPartition(df *dataframe.DataFrame, aggregates ...any) *dataframe.DataFrame {
	return df.WithColumn("p", F.SparkPartitionID()).GroupBy("p").Agg(aggregates...).OrderBy("p")
}

func exchanges(t *testing.T, df *dataframe.DataFrame) int {
	return strings.Count(explain(t, df, dataframe.Simple), "Exchange")
}

func TestRepartition(t *testing.T) {
	s := newSession(t)
	df := s.Range(0, 100_001, 1, 5)
	expectPartitions(t, df, 5)
	expectPartitions(t, df.Union(df).Filter("id > 0"), 10)
	expectRows(t, byPartition(df.Repartition(3), F.Count("*")), "0 33334", "1 33334", "2 33333")
	expectRows(t, byPartition(df.Limit(2).Repartition(4), F.Count("*")), "0 1", "1 1")
	expectPartitions(t, df.Limit(0).Repartition(4), 4)

	// The function hash is held to Spark's by recorded cases.
	hashed := df.WithColumn("s", F.Col("id").Cast("string")).Repartition(7, "s", "id")
	expectRows(t, hashed.Filter("spark_partition_id() = pmod(hash(s, id), 7)").Agg(F.Count("*")), "100001")
	expectMentions(t, explain(t, hashed, dataframe.Simple), "Exchange hashpartitioning(s#", ", 7)")

	ranged := df.WithColumn("k", F.Col("id").Mod(4)).RepartitionByRange(4, F.Col("k").Desc())
	expectRows(t, ranged.WithColumn("p", F.SparkPartitionID()).GroupBy("k").Agg(F.CountDistinct("p").Alias("n")).Agg(F.Max("n")), "1")
	expectRows(t, byPartition(df.RepartitionByRange(4, "id"), F.Count("*").Alias("n"), F.Min("id").Alias("low")).
		Select(F.Col("n").Between(15_000, 35_000), F.Col("low").Gt(F.Lag("low", 1, -1).Over(window.OrderBy("p")))).Distinct(), "true true")

	expectPartitions(t, s.SQL("SELECT /*+ REPARTITION(3, id) */ * FROM ?", df), 3)
	expectError(t, failure(t, df.Repartition(-1)), "INVALID_PARAMETER_VALUE")
}

func TestCoalesceOnlyReducesAndNeverShuffles(t *testing.T) {
	df := newSession(t).Range(0, 8, 1, 4)
	expectPartitions(t, df.Coalesce(9), 4)
	expectRows(t, df.Coalesce(2).Select(F.SparkPartitionID()), "0", "0", "0", "0", "1", "1", "1", "1")
	if exchanges(t, df.Coalesce(2)) != 0 {
		t.Error("Coalesce has an exchange")
	}
	expectError(t, failure(t, df.Coalesce(0)), "INVALID_PARAMETER_VALUE")
}

func TestSortWithinPartitions(t *testing.T) {
	s := newSession(t)
	sorted := s.Range(0, 6, 1, 2).SortWithinPartitions(F.Col("id").Desc())
	expectRows(t, sorted, "2", "1", "0", "5", "4", "3")
	expectRows(t, sorted.Limit(1), "2")
	expectPartitions(t, sorted, 2)
	expectRows(t, s.Range(0, 200_000).SortWithinPartitions(F.Col("id").Desc()).Offset(199_999).Select("id", F.SparkPartitionID()), "0 0")
}

func TestWriteMakesAFileForEachPartitionWithRows(t *testing.T) {
	df := newSession(t).Range(0, 100_000)
	for want, frame := range map[int]*dataframe.DataFrame{5: df.Repartition(5), 1: df.Repartition(5).Coalesce(1), 2: df.Limit(2).Repartition(8)} {
		dir := filepath.Join(t.TempDir(), "out")
		check(t, frame.Write(t.Context(), dfio.Parquet(dir)))
		if files, err := filepath.Glob(filepath.Join(dir, "*.parquet")); len(files) != want || err != nil {
			t.Errorf("got %q, want %d files", files, want)
		}
	}
}

func TestAdaptiveExecutionSizesShuffles(t *testing.T) {
	s := newSession(t, dataframe.WithConf(conf.ShufflePartitions, 6), dataframe.WithConf(conf.AutoBroadcastJoinThreshold, -1))
	df := s.Range(0, 1000)
	shuffles := []*dataframe.DataFrame{df.GroupBy("id").Count(), df.Repartition(0, "id"), df.Join(df, "id", dataframe.Inner), df.OrderBy("id")}
	for _, shuffled := range shuffles {
		expectPartitions(t, shuffled, 1)
	}
	expectPartitions(t, s.Range(0, 20e6).Repartition(0, "id"), 3)
	for _, flag := range []string{conf.CoalescePartitionsEnabled, conf.AdaptiveEnabled} {
		check(t, s.Conf().Set(flag, false))
		for i, shuffled := range shuffles {
			if expectPartitions(t, shuffled, 6); i < 3 {
				expectRows(t, shuffled.Filter("spark_partition_id() = pmod(hash(id), 6)").Agg(F.Count("*")), "1000")
			}
		}
		expectMentions(t, explain(t, shuffles[0], dataframe.Simple), "partial_count", "Exchange hashpartitioning(id#", ", 6)")
		check(t, s.Conf().Set(flag, true))
	}
	p, err := df.Repartition(4, F.Col("id").Gt(0)).Profile(t.Context())
	check(t, err)
	expectMentions(t, p.String(), "4 partitions of 0 to 1000 rows")
}

func TestNoExchangeWhereRowsArePartitionedAlready(t *testing.T) {
	s := newSession(t, dataframe.WithConf(conf.AutoBroadcastJoinThreshold, -1))
	df := s.Range(0, 90_000).WithColumn("k", F.Col("id").Mod(3)).Repartition(5, "k")
	for want, frames := range map[int][]*dataframe.DataFrame{
		1: {df.GroupBy("k").Count(), df.Filter("id > 5").GroupBy("id", "k").Count(), df.Select(F.Sum("id").Over(window.PartitionBy("k"))), df.Repartition(5, "k")},
		2: {df.GroupBy("id").Count(), df.Join(s.Range(0, 2).ToDF("k"), "k", dataframe.Inner), df.Join(df, "k", dataframe.LeftSemi)},
	} {
		for _, frame := range frames {
			if exchanges(t, frame) != want {
				t.Errorf("want %d exchanges in\n%s", want, explain(t, frame, dataframe.Simple))
			}
		}
	}
	for range 2 {
		expectRowsInAnyOrder(t, df.GroupBy("k").Count(), "0 30000", "1 30000", "2 30000")
		expectRows(t, df.Join(s.Range(0, 2).ToDF("k"), "k", dataframe.Inner).Agg(F.Count("*")), "60000")
		if exchanges(t, df.Cache().GroupBy("k").Count()) != 0 {
			t.Error("the cached frame is shuffled again")
		}
	}
}

func TestJoinStrategies(t *testing.T) {
	s := newSession(t)
	large, small := s.Range(0, 1e9), s.Range(0, 10)
	for want, df := range map[string]*dataframe.DataFrame{
		"BuildLeft":          small.Join(large, "id", dataframe.Inner),
		"BroadcastHashJoin":  large.Join(small, "id", dataframe.Left),
		"ShuffledHashJoin":   large.Join(large, "id", dataframe.Inner),
		"SortMergeJoin":      large.Join(small.Hint("merge"), "id", dataframe.Inner),
		"BroadcastRangeJoin": large.Join(small, large.Col("id").Lt(small.Col("id")), dataframe.Inner),
	} {
		expectMentions(t, explain(t, df, dataframe.Simple), want)
	}
	// Ten billion pairs share a key; only a stream can give the first ones.
	same := s.Range(0, 100_000).Select(F.Lit(1).Alias("k"))
	expectRows(t, same.Join(same, "k", dataframe.Inner).Limit(2), "1", "1")
}

func TestBuildSidePrunesTheProbeScan(t *testing.T) {
	s := newSession(t)
	stored := parquetOf(t, s, s.Range(0, 2e6))
	for how, pruned := range map[dataframe.JoinType]bool{dataframe.Inner: true, dataframe.LeftAnti: false} {
		p, err := stored.Join(s.Range(1e6, 1e6+5), "id", how).Profile(t.Context())
		check(t, err)
		if read := p.Plan.Inputs[0].RowsOut; (read < 1e6) != pruned || pruned && p.Plan.RowsOut != 5 {
			t.Errorf("%s:\n%s", how, p)
		}
	}
}

func TestLargeInnerJoinsAreReordered(t *testing.T) {
	s := newSession(t)
	facts := s.Range(0, 400_000).SelectExpr("id % 1000 AS a", "id % 100 AS b")
	p, err := facts.Join(s.Range(0, 1000).ToDF("a"), "a", dataframe.Inner).Join(s.Range(0, 100).ToDF("b").Filter("b = 7"), "b", dataframe.Inner).Profile(t.Context())
	check(t, err)
	if p.Plan.RowsOut != 4000 || p.Plan.RowsIn > 10_000 {
		t.Errorf("the selective join is not first:\n%s", p)
	}
}
