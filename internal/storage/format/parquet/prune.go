package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// Accepts reports whether statistics can speak to a filter.
func (t *table) Accepts(filter datasource.Filter) bool {
	columnType := t.fields[filter.Column].Type
	return filter.Relation != expr.NoRelation && !columnType.IsNested() && columnType.Orderable()
}

// skips reports whether some filter rules a row group out.
func (t *table) skips(filters []datasource.Filter, f *file, g *rowGroup) (bool, error) {
	if len(filters) == 0 {
		return false, nil
	}
	group, err := f.loadGroup(g)
	if err != nil {
		return false, f.Failed(err)
	}
	return slices.ContainsFunc(filters, func(filter datasource.Filter) bool { return t.rulesOut(filter, f, group) }), t.env.Err()
}

// rulesOut reports whether no row of a group can pass a filter.
func (t *table) rulesOut(filter datasource.Filter, f *file, group *meta.RowGroup) bool {
	if !t.Accepts(filter) {
		return false
	}
	position := f.positions[filter.Column]
	if position < 0 {
		return filter.Relation != expr.IsNull && t.missingValue(f, filter.Column) == nil && !t.isRowNumber(filter.Column)
	}
	leaf := f.columns[position]
	return f.excludes(filter, leaf, &group.Columns[leaf.leaf].Chunk.Statistics, group.Rows)
}

// excludes reports whether none of so many rows, which have the statistics, can pass a filter.
func (f *file) excludes(filter datasource.Filter, leaf *node, statistics *meta.Statistics, rows int64) bool {
	switch nulls := statistics.Nulls; {
	case filter.Relation == expr.IsNull:
		return leaf.Type.Kind != types.KindVoid && (leaf.defined == 0 || nulls != nil && *nulls == 0)
	case nulls != nil && *nulls == rows:
		return true
	case filter.Relation == expr.IsNotNull:
		return false
	}
	low, high, known := f.bounds(leaf, statistics)
	if !known {
		return false
	}
	low, high = fileschema.Convert(nil, low, filter.Values.Type), fileschema.Convert(nil, high, filter.Values.Type)
	return !filter.MayHold(low, high)
}

// storedBounds returns the bounds of a chunk or a page as vectors of one row, if they can be trusted.
func (f *file) storedBounds(leaf *node, statistics *meta.Statistics) (low, high *vector.Vector, known bool) {
	lowBytes, highBytes := statistics.Min, statistics.Max
	if orders := f.columnOrders; leaf.leaf >= len(orders) || orders[leaf.leaf].TypeDefined == nil || lowBytes == nil {
		if leaf.unsigned || leaf.Physical >= meta.ByteArray {
			return nil, nil, false // The old statistics compare everything as signed, bytes too.
		}
		lowBytes, highBytes = statistics.SignedMin, statistics.SignedMax
	}
	low, high = leaf.bound(lowBytes), leaf.bound(highBytes)
	if low == nil || high == nil || vector.Compare(low, 0, high, 0) > 0 {
		return nil, nil, false
	}
	if leaf.hybrid && low.Integer(0) < calendar.ModernMicros+2*calendar.MicrosPerDay {
		return nil, nil, false
	}
	return low, high, true
}

// bounds returns vectors of one row that no value lies outside of, in Spark's order.
func (f *file) bounds(leaf *node, statistics *meta.Statistics) (low, high *vector.Vector, known bool) {
	if low, high, known = f.storedBounds(leaf, statistics); !known {
		return nil, nil, false
	}
	if leaf.Type.IsFloating() {
		// Writers leave NaN out of the bounds, and Spark puts it above every number. Where an old writer let one in,
		// the lower bound is void too.
		if high = fileschema.Convert(nil, high, types.Double); math.IsNaN(vector.Values[float64](high)[0]) {
			return nil, nil, false
		}
		high = vector.Of(types.Float, float32(math.NaN()))
	}
	return low, high, true
}

func (n *node) bound(value []byte) *vector.Vector {
	switch {
	case value == nil || n.Physical == meta.Int96 || n.Type.Kind == types.KindVoid || n.Width > 0 && len(value) != n.Width:
		return nil
	case n.Width == 0:
		value = append(binary.LittleEndian.AppendUint32(nil, uint32(len(value))), value...)
	}
	v, err := decodePlain(nil, n, value, 1)
	if err != nil {
		return nil
	}
	return v
}
