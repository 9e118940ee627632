package kafka_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

var fromEarliest = dfio.StartingOffsets("earliest")

func TestRecordsHaveSparksColumns(t *testing.T) {
	f := newFixture(t)
	at := time.UnixMilli(1700000000123)
	check(t, f.client().ProduceSync(t.Context(),
		&kgo.Record{Topic: topic, Partition: 1, Key: []byte("k"), Value: []byte{}, Timestamp: at},
		&kgo.Record{Topic: topic, Partition: 1, Timestamp: at,
			Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("x")}, {Key: "n"}}},
	).FirstErr())
	frametest.WantTypes(t, f.Read(f.dataset()),
		"key binary, value binary, topic string, partition int, offset bigint, timestamp timestamp, timestampType int")
	frametest.Want(t, f.Read(f.dataset(dfio.IncludeHeaders())).SelectExpr(
		"string(key)", "length(value)", "topic", "partition", "offset", "unix_millis(timestamp)", "timestampType",
		"string(headers)"),
		"k 0 orders 1 0 1700000000123 0 <nil>; <nil> <nil> orders 1 1 1700000000123 0 [{h, x}, {n, null}]")
}

func TestANewStreamStartsAtTheLatestEvenIfItGetsNoRecord(t *testing.T) {
	f := newFixture(t)
	f.produce(0, "old")
	expect(t, "the first run", f.run(f.words()).String(), "")
	f.produce(0, "a")
	f.produce(2, "b")
	expect(t, "the second", f.run(f.words(fromEarliest)).String(), "a b")
	expect(t, "the third", f.run(f.words()).String(), "")
}

func TestStartingOffsetsAndTheCapOfABatch(t *testing.T) {
	f := newFixture(t)
	f.produce(0, "a b c d e f g")
	f.produce(1, "x y z")
	f.produce(2, "old")
	g := f.run(f.words(dfio.StartingOffsets(`{"orders":{"0":1,"1":-2,"2":-1}}`), dfio.MaxOffsetsPerTrigger(3)))
	expect(t, "batches", g.String(), "b c x | d e y | f g z")
	expect(t, "lags", fmt.Sprint(lo.Map(g.RecentProgress(), func(p dataframe.StreamProgress, _ int) int64 {
		return p.Lag
	})), "[6 3 0]")

	for offsets, reason := range map[string]string{
		"first": "earliest, latest or JSON", `{"orders":{"0":1}}`: "partition 1 of orders",
	} {
		f.checkpoint = t.TempDir()
		_, err := f.try(f.words(dfio.StartingOffsets(offsets)))
		expectError(t, err, "INVALID_OPTIONS", reason)
	}
}

func TestAFailedBatchComesAgainWithTheSameRecords(t *testing.T) {
	f := newFixture(t)
	f.produce(0, "a b")
	fail := func(context.Context, *dataframe.DataFrame, int64) error { return errors.New("not now") }
	q := lo.Must(f.words(fromEarliest).ForeachBatch(t.Context(), fail, dataframe.CheckpointLocation(f.checkpoint)))
	expectError(t, q.Wait(), "", "not now")
	f.produce(0, "c")
	expect(t, "batches", f.run(f.words()).String(), "a b | c")
}

// The sample's second batch was begun. It has no topic ids, like one from old brokers, as each fake cluster makes its own.
func TestTheStoredCheckpointOfVersion1Opens(t *testing.T) {
	f := newFixture(t, kfake.NumBrokers(1))
	f.produce(0, "a b c")
	f.produce(1, "x y")
	f.checkpoint = filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(f.checkpoint, os.DirFS("testdata/version1")))
	expect(t, "batches", f.run(f.words()).String(), "b | c y")
}

func TestAStreamOutlivesABrokerAndFindsNewPartitions(t *testing.T) {
	f := newFixture(t)
	for partition := range int32(3) {
		check(t, f.cluster.MoveTopicPartition(topic, partition, partition))
	}
	g := f.start(f.words())
	f.produce(1, "a")
	check(t, g.ProcessAllAvailable(t.Context()))

	check(t, f.cluster.RemoveNode(1))
	f.produce(1, "b")
	f.produce(0, "c")
	check(t, g.ProcessAllAvailable(t.Context()))

	grow := kmsg.NewPtrCreatePartitionsRequest()
	grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 5}}
	expect(t, "the error code", lo.Must(grow.RequestWith(t.Context(), f.client())).Topics[0].ErrorCode, 0)
	f.produce(4, "d e")
	f.cluster.ShufflePartitionLeaders()
	f.produce(1, "f")
	check(t, g.ProcessAllAvailable(t.Context()))
	expect(t, "words", g.words(), "a b c d e f")
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	f := newFixture(t)
	g, producer := f.start(f.words()), f.client(kgo.TransactionalID("shop"))
	for _, step := range []struct {
		words string
		end   kgo.TransactionEndTry
	}{{"a b", kgo.TryCommit}, {"no never", kgo.TryAbort}, {"c", kgo.TryCommit}, {"nor", kgo.TryAbort}} {
		before := g.words()
		check(t, producer.BeginTransaction())
		f.produceWith(producer, 0, step.words)
		check(t, g.ProcessAllAvailable(t.Context()))
		expect(t, "words during a transaction", g.words(), before)
		check(t, producer.EndTransaction(t.Context(), step.end))
		check(t, g.ProcessAllAvailable(t.Context()))
	}
	expect(t, "words", g.words(), "a b c")
	expect(t, "a record at a time", f.run(f.words(fromEarliest, dfio.MaxOffsetsPerTrigger(1))).words(), "a b c")
}

func TestLostRecordsAreAnError(t *testing.T) {
	for reason, c := range map[string]struct {
		lose func(*fixture)
		left string
	}{
		"offsets 2 to 3 of partition 0": {func(f *fixture) { check(t, f.cluster.DeleteRecords(topic, 0, 4)) }, "e"},
		"deleted and made again": {func(f *fixture) {
			check(t, f.cluster.DeleteTopic(topic))
			check(t, f.cluster.CreateTopic(topic, 3, nil))
			f.produce(0, "w x y z")
		}, "w x y z"},
	} {
		f := newFixture(t)
		f.produce(0, "a b")
		f.run(f.words(fromEarliest))
		f.produce(0, "c d e")
		c.lose(f)
		_, err := f.try(f.words())
		expectError(t, err, "KAFKA_DATA_LOSS", reason, "FailOnDataLoss(false)")
		expect(t, "what is left", f.run(f.words(dfio.FailOnDataLoss(false))).words(), c.left)
	}
}

func TestRecordsThatExpireBeforeAReplayAreAnError(t *testing.T) {
	f := newFixture(t)
	f.produce(0, "a b c")
	f.run(f.words(fromEarliest))
	check(t, os.Remove(filepath.Join(f.checkpoint, "commits", "0")))
	check(t, f.cluster.DeleteRecords(topic, 0, 2))
	_, err := f.try(f.words())
	expectError(t, err, "KAFKA_DATA_LOSS", "offset 0 of partition 0")
	expect(t, "what is left", f.run(f.words(dfio.FailOnDataLoss(false))).words(), "c")
}

func TestATopicCanBeReadTwiceInOnePlan(t *testing.T) {
	f := newFixture(t)
	f.produce(0, "a b")
	records := f.ReadStream(f.dataset(fromEarliest, dfio.MaxOffsetsPerTrigger(1)))
	both := records.SelectExpr("string(value)").Union(records.SelectExpr("upper(string(value))"))
	expect(t, "batches", f.run(both).String(), "A a | B b")
}

func TestAStreamWritesRecords(t *testing.T) {
	f := newFixture(t, kfake.SeedTopics(4, "copies"))
	rows := f.Range(0, 20_000).SelectExpr("string(id % 7) AS key", "string(id) AS value")
	check(t, rows.Write(t.Context(), f.dataset()))
	copies := f.ReadStream(f.dataset(fromEarliest, dfio.MaxOffsetsPerTrigger(6000))).SelectExpr(
		"key", "value", "'copies' AS topic", "if(string(key) = '0', 3, NULL) AS partition",
		"array(named_struct('key', 'from', 'value', binary(topic))) AS headers")
	check(t, lo.Must(copies.WriteStream(t.Context(), dfio.Kafka(f.brokers, ""), dataframe.AvailableNow())).Wait())
	frametest.Want(t, f.Read(dfio.Kafka(f.brokers, "copies", dfio.IncludeHeaders())).SelectExpr(
		"count(*)", "sum(int(string(value)))", "count(DISTINCT key, partition)", "min(if(string(key) = '0', partition, NULL))",
		"max(string(headers))"), "20000 199990000 7 3 [{from, orders}]")
}

func TestMistakesAreNamed(t *testing.T) {
	f, one := newFixture(t), []string{"'a' AS value"}
	for reason, c := range map[string]struct {
		columns []string
		dataset dfio.Dataset
	}{
		"need a column `value`":  {[]string{"id"}, f.dataset()},
		"`value` must be STRING": {[]string{"id AS value"}, f.dataset()},
		"Mode(Append)":           {one, f.dataset(dfio.Mode(dfio.Overwrite))},
		"needs one topic":        {one, dfio.Kafka(f.brokers, "")},
		"StartingOffsets":        {one, f.dataset(fromEarliest)},
		"SCRAM-SHA-256":          {one, f.dataset(dfio.SASL("GSSAPI", "user", "secret"))},
		"address of a broker":    {one, dfio.Kafka("", topic)},
		"invalid record partit":  {append(one, "9 AS partition"), f.dataset()},
	} {
		_ = frametest.Failure(t, f.Range(0, 1).SelectExpr(c.columns...).Write(t.Context(), c.dataset), reason)
	}
	_, err := f.try(f.ReadStream(dfio.Kafka(f.brokers, "misspelt")))
	expectError(t, err, "KAFKA_FAILED", "misspelt", "UNKNOWN_TOPIC")
}

func TestTLSAndSASL(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // Its certificate is for loopback.
	certified.Close()
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AddCert(certified.Certificate())
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		f := newFixture(t, kfake.TLS(&tls.Config{Certificates: certified.TLS.Certificates}), kfake.EnableSASL(),
			kfake.Superuser(mechanism, "shop", "secret"))
		login := dfio.SASL(mechanism, "shop", "secret")
		check(t, f.Range(0, 1).SelectExpr("'a' AS value").Write(t.Context(), f.dataset(dfio.TLS(trusting), login)))
		expect(t, mechanism, f.run(f.words(fromEarliest, dfio.TLS(trusting), login)).String(), "a")
		if mechanism != "PLAIN" {
			continue
		}
		_, err := f.try(f.words(dfio.TLS(&tls.Config{RootCAs: x509.NewCertPool()}), login))
		expectError(t, err, "KAFKA_FAILED", "certificate")
		_, err = f.try(f.words(dfio.TLS(trusting), dfio.SASL(mechanism, "shop", "guess")))
		expectError(t, err, "KAFKA_FAILED", f.brokers)
	}
}
