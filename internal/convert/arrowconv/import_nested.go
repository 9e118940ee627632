package arrowconv

import (
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// dictionary is the values of a dictionary array, with their nulls apart.
type dictionary struct {
	values *vector.Vector
	nulls  []bool
}

// readCodes reads a dictionary array, whose nulls are in marked. Text stays encoded.
func (im *Importer) readCodes(arr *array.Dictionary, marked *vector.Vector) *vector.Vector {
	load, _ := im.dictionaries.LoadOrStore(arr.Data().Dictionary(), sync.OnceValue(func() dictionary {
		entries := array.MakeFromData(arr.Data().Dictionary()) // arr.Dictionary would write to arr.
		defer entries.Release()
		values := im.flat(entries, marked.Type).Freeze()
		return dictionary{values.WithoutNulls(), values.Nulls}
	}))
	dict := load.(func() dictionary)()
	var fresh *vector.Arena
	out := fresh.NewCodes(dict.values, arr.Len())
	out.AddNulls(marked.Nulls)
	codes := out.Codes()
	for i := range codes {
		if codes[i] = 0; marked.IsNull(i) {
			continue
		}
		code := arr.GetValueIndex(i)
		if code < 0 || code >= dict.values.Len {
			panic(errs.New("INVALID_ARRAY_INDEX", "index %d is outside a dictionary of %d values", code, dict.values.Len))
		}
		if codes[i] = int32(code); dict.nulls != nil && dict.nulls[code] {
			out.SetNull(i)
		}
	}
	switch {
	case dict.values.Len == 0:
		return fresh.Flatten(vector.Null(marked.Type, arr.Len()))
	case marked.Type.Storage() != types.StoreBytes:
		return fresh.Flatten(out)
	}
	return out
}

func (im *Importer) readRuns(arr *array.RunEndEncoded, t types.Type) *vector.Vector {
	first := arr.GetPhysicalOffset()
	runs := make([]int32, arr.Len())
	for i := range runs {
		runs[i] = int32(arr.GetPhysicalIndex(i) - first)
	}
	return (*vector.Arena)(nil).Take(im.part(arr.Values(), t, int64(first), int64(first+arr.GetPhysicalLength())), runs)
}

// readLists fills v from any kind of list or map. Those of a list view may lie in any order.
func (im *Importer) readLists(arr array.ListLike, v *vector.Vector) {
	v.Offsets = make([]int32, v.Len+1)
	var low, high, total int64
	adjoining := true
	for i := range v.Len {
		if start, end := arr.ValueOffsets(i); start < end && !v.IsNull(i) {
			if total == 0 {
				low, high = start, start
			}
			adjoining = adjoining && start == high
			low, high, total = min(low, start), max(high, end), total+end-start
		}
		v.Offsets[i+1] = int32(total)
	}
	if max(total, high-low) > math.MaxInt32 {
		panic(errs.New("EXCEED_LIMIT_LENGTH", "%d rows of a list array hold more than 2^31 elements", v.Len))
	}
	var fresh *vector.Arena
	elements := fresh.Flatten(im.part(arr.ListValues(), v.Type.Elem(), low, high))
	if !adjoining {
		all := elements
		elements = vector.New(all.Type, 0)
		for i := range v.Len {
			if start, end := arr.ValueOffsets(i); start < end && !v.IsNull(i) {
				elements.AppendRange(all, int(start-low), int(end-low))
			}
		}
	}
	v.Children = []*vector.Vector{elements}
}

func (im *Importer) readVariants(arr *array.Struct) *vector.Vector {
	layout := lo.Map(arr.DataType().(*arrow.StructType).Fields(), func(f arrow.Field, _ int) types.Field {
		return types.Field{Name: f.Name, Type: typeOf(f.Type, new([]arrow.DataType))}
	})
	v, err := variantvalue.Unshred(nil, im.flat(arr, types.Struct(layout...)), nil)
	if err != nil {
		panic(errs.Wrap(err))
	}
	return v
}
