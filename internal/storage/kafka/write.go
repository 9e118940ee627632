package kafka

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// anyPartition leaves the choice to the record's key.
const anyPartition = -1

// write implements datasource.Write. Records are visible as soon as they are sent, so Abort takes none back.
type write struct {
	*topics
	env    *runenv.Env
	client *kgo.Client
	// columns has their positions by name, for those that there are.
	columns map[string]int
	rows    int64
	failure atomic.Pointer[error]
}

var writtenTypes = map[string][]types.Type{
	"key": {types.Binary, types.String}, "value": {types.Binary, types.String}, "topic": {types.String},
	"partition": {types.Int}, "headers": {headersType},
}

func (t *topics) Begin(env *runenv.Env, schema []types.Field) (_ datasource.Write, err error) {
	const mostBufferedBytes = 16 << 20
	w := &write{topics: t, env: env, columns: map[string]int{}}
	for i, f := range schema {
		name := strings.ToLower(f.Name)
		if allowed := writtenTypes[name]; allowed != nil && !slices.ContainsFunc(allowed, f.Type.Equal) {
			return nil, errs.New("DATATYPE_MISMATCH", "Kafka's `%s` must be %s, not %s: cast it, or use to_json",
				name, allowed[len(allowed)-1].SQL(), f.Type.SQL())
		}
		w.columns[name] = i
	}
	switch mode := strings.ToLower(format.Or(t.options.Mode, store.Append)); {
	case mode != store.Append && mode != store.ErrorIfExists:
		return nil, errs.New("INVALID_OPTIONS", "records can only be added to Kafka, so it takes Mode(Append), not %s", mode)
	case !lo.HasKey(w.columns, "value"):
		return nil, errs.New("UNRESOLVED_COLUMN", "rows for Kafka need a column `value`, such as to_json(struct(*))")
	case len(t.names) > 1 || len(t.names) == 0 && !lo.HasKey(w.columns, "topic"):
		return nil, errs.New("INVALID_OPTIONS", "a write to Kafka needs one topic, or none and a column `topic`")
	}
	w.client, err = t.newClient(kgo.RecordPartitioner(partitioner{kgo.StickyKeyPartitioner(nil)}), kgo.AllowAutoTopicCreation(),
		kgo.RecordDeliveryTimeout(patience), kgo.MaxBufferedBytes(mostBufferedBytes))
	switch {
	case err != nil:
		return nil, err
	case t.options.WasReached:
		return w, nil
	}
	if err := w.client.Ping(env.Ctx); err != nil { // A producer would try a wrong address or login until its patience ends.
		w.client.Close()
		return nil, t.failed(err)
	}
	return w, nil
}

// cell returns nil for null, and for a column that is not there.
func (w *write) cell(b *vector.Batch, name string, row int) (*vector.Vector, int) {
	column, isThere := w.columns[name]
	if !isThere || b.Columns[column].IsNull(row) {
		return nil, 0
	}
	return b.Columns[column].Resolve(row)
}

// bytesAt keeps null and empty apart.
func bytesAt(v *vector.Vector, row int) []byte {
	if v == nil || v.IsNull(row) {
		return nil
	}
	if value := v.Bytes(row); value != nil {
		return value
	}
	return []byte{}
}

func (w *write) recordOf(b *vector.Batch, row int) (*kgo.Record, error) {
	r := &kgo.Record{
		Key: bytesAt(w.cell(b, "key", row)), Value: bytesAt(w.cell(b, "value", row)), Topic: lo.FirstOrEmpty(w.names),
		Partition: anyPartition,
	}
	if r.Topic == "" {
		r.Topic = string(bytesAt(w.cell(b, "topic", row)))
	}
	if v, at := w.cell(b, "partition", row); v != nil {
		r.Partition = int32(v.Integer(at))
		if r.Partition < 0 {
			return nil, errs.New("INVALID_PARAMETER_VALUE", "a row for Kafka has the partition %d", r.Partition)
		}
	}
	if v, at := w.cell(b, "headers", row); v != nil {
		for i, end := v.Span(at); i < end; i++ {
			if pair, at := v.Children[0].Resolve(i); !v.Children[0].IsNull(i) {
				r.Headers = append(r.Headers, kgo.RecordHeader{
					Key: string(bytesAt(pair.Children[0], at)), Value: bytesAt(pair.Children[1], at),
				})
			}
		}
	}
	if r.Topic == "" {
		return nil, errs.New("KAFKA_NULL_TOPIC_IN_DATA", "a row for Kafka has no topic")
	}
	return r, nil
}

func (w *write) Append(b *vector.Batch) error {
	for row := 0; row < b.Rows && w.failure.Load() == nil; row++ {
		r, err := w.recordOf(b, row)
		if err != nil {
			return err
		}
		w.client.Produce(w.env.Ctx, r, w.delivered)
	}
	w.rows += int64(b.Rows)
	return w.err()
}

func (w *write) delivered(_ *kgo.Record, err error) {
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
}

func (w *write) err() error { return cmp.Or(w.env.Err(), w.failed(lo.FromPtr(w.failure.Load()))) }

func (w *write) Commit() error {
	flushErr := w.client.Flush(w.env.Ctx)
	if err := cmp.Or(w.err(), flushErr); err != nil {
		return err
	}
	w.client.Close()
	w.env.RowsWritten.Add(w.rows)
	return nil
}

func (w *write) Abort() { w.client.Close() }

// partitioner takes the partition that a record has, and otherwise hashes its key as Java's producer does.
type partitioner struct{ byKey kgo.Partitioner }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return topicPartitioner{p.byKey.ForTopic(topic)}
}

type topicPartitioner struct{ byKey kgo.TopicPartitioner }

func (p topicPartitioner) RequiresConsistency(r *kgo.Record) bool {
	return r.Partition != anyPartition || p.byKey.RequiresConsistency(r)
}

func (p topicPartitioner) Partition(r *kgo.Record, partitions int) int {
	if r.Partition != anyPartition {
		return int(r.Partition)
	}
	return p.byKey.Partition(r, partitions)
}

// OnNewBatch implements kgo.TopicPartitionerOnNewBatch, by which records without keys move on to another partition.
func (p topicPartitioner) OnNewBatch() { p.byKey.(kgo.TopicPartitionerOnNewBatch).OnNewBatch() }
