package iceberg

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// dataFile returns a new file's entry for a manifest, with the metrics that the table's properties ask for.
func (t *transaction) dataFile(p *partitioning, f versioned.NewFile) (iceberg.DataFile, error) {
	builder, err := iceberg.NewDataFileBuilder(p.spec, iceberg.EntryContentData, t.site.Home+"/"+f.Name, iceberg.ParquetFile,
		p.values(f.Keys), nil, nil, f.Rows, f.Size)
	if err != nil {
		return nil, err
	}
	sizes, values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	low, high := map[int][]byte{}, map[int][]byte{}
	properties := t.staged.Properties()
	usual := properties.Get(table.DefaultWriteMetricsModeKey, table.DefaultWriteMetricsModeDefault)
	for _, leaf := range f.Leaves {
		id := int(leaf.ID)
		mode := strings.ToLower(properties.Get(table.MetricsModeColumnConfPrefix+"."+strings.Join(leaf.Path, "."), usual))
		if mode == "none" {
			continue
		}
		sizes[id], values[id], nulls[id] = leaf.Bytes, f.Rows, leaf.Nulls
		if mode == "counts" || leaf.Low == nil {
			continue
		}
		if leaf.Low.Type.IsFloating() {
			nans[id] = 0
		}
		length := math.MaxInt32
		_, _ = fmt.Sscanf(mode, "truncate(%d)", &length) // The other mode is full.
		if bound, ok := encodeBound(leaf.Low, length, false); ok {
			low[id] = bound
		}
		if bound, ok := encodeBound(leaf.High, length, true); ok {
			high[id] = bound
		}
	}
	builder.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans)
	return builder.LowerBoundValues(low).UpperBoundValues(high).Build(), nil
}

// encodeBound cuts text and bytes to a length. An upper bound is then raised, which may not be possible.
func encodeBound(v *vector.Vector, length int, isUpper bool) (bound []byte, ok bool) {
	bound, err := literalAt(v, 0).MarshalBinary()
	isText := v.Type.Kind == types.KindString
	cut := len(bound)
	switch {
	case err != nil || isText && !utf8.Valid(bound):
		return nil, false
	case isText:
		cut = len(firstRunes(string(bound), length))
	case v.Type.Kind == types.KindBinary:
		cut = min(cut, max(length, 0))
	}
	if cut == len(bound) || !isUpper {
		return append([]byte{}, bound[:cut]...), true
	}
	return raised(bound[:cut], isText)
}

// raised returns a value above all that start with a prefix.
func raised(prefix []byte, isText bool) ([]byte, bool) {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = prefix[: len(prefix)-size : len(prefix)-size]
		switch {
		case isText && utf8.ValidRune(last+1):
			return utf8.AppendRune(prefix, last+1), true
		case !isText && last < math.MaxUint8:
			return append(prefix, byte(last+1)), true
		}
	}
	return nil, false
}
