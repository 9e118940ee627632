package kafka

import (
	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// table is the records of some extents and, once it has its columns, a scan of them. Each consumer reads one morsel.
type table struct {
	*follower
	env     *runenv.Env
	extents []extent
	columns []int
}

func (t *table) Schema() []types.Field { return t.Fields() }

func (t *table) Estimate(columns []int) (rows, bytes int64) {
	const bytesPerValue = 64
	rows = totalSize(t.extents)
	return rows, rows * bytesPerValue * int64(len(columns))
}

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	scan := *t
	scan.columns = columns
	return &scan, nil
}

func (t *table) Morsels() int { return len(t.consumers) }

func (t *table) NewReader() datasource.Reader {
	return func(morsel int, emit expr.Emit) error {
		extents := lo.Filter(t.extents, func(e extent, _ int) bool { return int(e.Number)%t.Morsels() == morsel })
		if len(extents) == 0 {
			return nil
		}
		c := t.consumers[morsel]
		if c.inUse.TryLock() {
			defer c.inUse.Unlock()
		} else { // The plan reads the topic twice at once.
			c = &consumer{follower: t.follower}
			defer c.close()
		}
		return c.read(t.env, extents, func(records []*kgo.Record) error {
			if len(records) == 0 {
				return nil
			}
			return datasource.EmitInPieces(t.env, t.batchOf(records), emit)
		})
	}
}

// appenders has one for each of recordFields.
var appenders = []func(v *vector.Vector, r *kgo.Record){
	func(v *vector.Vector, r *kgo.Record) { appendBytes(v, r.Key) },
	func(v *vector.Vector, r *kgo.Record) { appendBytes(v, r.Value) },
	func(v *vector.Vector, r *kgo.Record) { v.AppendString(r.Topic) },
	func(v *vector.Vector, r *kgo.Record) { vector.Append(v, r.Partition) },
	func(v *vector.Vector, r *kgo.Record) { vector.Append(v, r.Offset) },
	func(v *vector.Vector, r *kgo.Record) { vector.Append(v, r.Timestamp.UnixMicro()) },
	func(v *vector.Vector, r *kgo.Record) { vector.Append(v, int32(r.Attrs.TimestampType())) },
	appendHeaders,
}

func appendBytes(v *vector.Vector, value []byte) {
	if value == nil {
		v.AppendNull()
	} else {
		v.AppendBytes(value)
	}
}

func appendHeaders(v *vector.Vector, r *kgo.Record) {
	if len(r.Headers) == 0 {
		v.AppendNull()
		return
	}
	pairs := v.Children[0]
	for _, header := range r.Headers {
		pairs.Children[0].AppendString(header.Key)
		appendBytes(pairs.Children[1], header.Value)
		pairs.EndRow()
	}
	v.EndList()
}

func (t *table) batchOf(records []*kgo.Record) *vector.Batch {
	b := &vector.Batch{Rows: len(records)}
	for _, column := range t.columns {
		v := vector.New(recordFields[column].Type, 0)
		for _, r := range records {
			appenders[column](v, r)
		}
		b.Columns = append(b.Columns, v.Freeze())
	}
	return b
}
