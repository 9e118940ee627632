package kafka_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	_ "github.com/gleed/gleed/io/kafka"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func expectError(t testing.TB, err error, class string, phrases ...string) {
	t.Helper()
	expect(t, "the class of "+fmt.Sprint(err), frametest.Failure(t, err, phrases...).Class, class)
}

const topic = "orders"

// fixture is a session beside franz-go's fake cluster, which listens on loopback and has a topic of three partitions.
type fixture struct {
	*dataframe.Session
	t                   *testing.T
	cluster             *kfake.Cluster
	brokers, checkpoint string
}

func newFixture(t *testing.T, opts ...kfake.Opt) *fixture {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(3), kfake.SeedTopics(3, topic)}, opts...)...)
	check(t, err)
	t.Cleanup(cluster.Close)
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler)))
	return &fixture{s, t, cluster, strings.Join(cluster.ListenAddrs(), ","), t.TempDir()}
}

func (f *fixture) client(opts ...kgo.Opt) *kgo.Client {
	own := []kgo.Opt{kgo.SeedBrokers(f.cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner())}
	client, err := kgo.NewClient(append(own, opts...)...)
	check(f.t, err)
	f.t.Cleanup(client.Close)
	return client
}

// produce sends each of some words to a partition, in a batch of its own.
func (f *fixture) produce(partition int32, words string) {
	client := f.client()
	defer client.Close()
	f.produceWith(client, partition, words)
}

func (f *fixture) produceWith(client *kgo.Client, partition int32, words string) {
	for word := range strings.FieldsSeq(words) {
		check(f.t, client.ProduceSync(f.t.Context(),
			&kgo.Record{Topic: topic, Partition: partition, Value: []byte(word)}).FirstErr())
	}
}

func (f *fixture) dataset(opts ...dfio.Option) dfio.Dataset {
	return dfio.Kafka(f.brokers, topic, opts...)
}

func (f *fixture) words(opts ...dfio.Option) *dataframe.DataFrame {
	return f.ReadStream(f.dataset(opts...)).SelectExpr("string(value)")
}

// gathered has the sorted words of each batch.
type gathered struct {
	*dataframe.Stream
	batches []string
}

func (g *gathered) take(ctx context.Context, batch *dataframe.DataFrame, _ int64) error {
	words, err := dataframe.Collect[string](ctx, batch)
	g.batches = append(g.batches, strings.Join(slices.Sorted(slices.Values(words)), " "))
	return err
}

func (g *gathered) String() string { return strings.Join(g.batches, " | ") }

func (g *gathered) words() string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(strings.Join(g.batches, " "))), " ")
}

func (f *fixture) start(words *dataframe.DataFrame) *gathered {
	g := new(gathered)
	g.Stream = lo.Must(words.ForeachBatch(f.t.Context(), g.take))
	f.t.Cleanup(func() { _ = g.Stop() })
	return g
}

// try runs a stream from the checkpoint over what is there.
func (f *fixture) try(words *dataframe.DataFrame) (g *gathered, err error) {
	g = new(gathered)
	g.Stream, err = words.ForeachBatch(f.t.Context(), g.take, dataframe.CheckpointLocation(f.checkpoint),
		dataframe.AvailableNow())
	if err != nil {
		return g, err
	}
	return g, g.Wait()
}

func (f *fixture) run(words *dataframe.DataFrame) *gathered {
	f.t.Helper()
	g, err := f.try(words)
	check(f.t, err)
	return g
}
