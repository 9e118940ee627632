package govalue

import (
	"encoding/json"
	"reflect"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/golang-sql/civil"
	"github.com/samber/lo"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/row"
)

// indirectDecoder decodes each row that is not null into the cell of type to that a place, made for each column, gives it.
func indirectDecoder(from types.Type, to reflect.Type, zone *time.Location, newPlace func(n int) func(int, unsafe.Pointer) unsafe.Pointer) (Decoder, error) {
	decode, err := NewDecoder(from, to, zone)
	if err != nil {
		return nil, err
	}
	return func(v *vector.Vector, dst Cells) error {
		place := newPlace(v.Len)
		return decode(v, dst.follow(func(i int, cell unsafe.Pointer) unsafe.Pointer {
			if v.IsNull(i) {
				return nil
			}
			return place(i, cell)
		}))
	}, nil
}

func pointerDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	targetsType := reflect.SliceOf(to.Elem())
	return indirectDecoder(from, to.Elem(), zone, func(n int) func(int, unsafe.Pointer) unsafe.Pointer {
		targets := newCells(targetsType, n)
		return func(i int, cell unsafe.Pointer) unsafe.Pointer {
			*(*unsafe.Pointer)(cell) = targets.at(i)
			return targets.at(i)
		}
	})
}

func wrapperDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	valid := to.Field(1).Offset
	place := func(_ int, cell unsafe.Pointer) unsafe.Pointer {
		*(*bool)(unsafe.Add(cell, valid)) = true
		return cell
	}
	return indirectDecoder(from, to.Field(0).Type, zone, func(int) func(int, unsafe.Pointer) unsafe.Pointer { return place })
}

// elementsOf returns the elements or entries of the rows of v that have a cell, and nothing else.
func elementsOf(v *vector.Vector, dst *Cells) *vector.Vector {
	for i, cell := range dst.table {
		if start, end := v.Span(i); cell == nil && start < end {
			kept := vector.New(v.Children[0].Type, 0)
			for i, cell := range dst.table {
				if start, end := v.Span(i); cell != nil {
					kept.AppendRange(v.Children[0], start, end)
				}
			}
			return kept
		}
	}
	return v.Children[0].Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
}

// eachList visits the cells, with the positions of their rows in what elementsOf returns.
func eachList(v *vector.Vector, dst *Cells, visit func(cell unsafe.Pointer, first, n int)) {
	first := 0
	for i := range v.Len {
		if cell := dst.at(i); cell != nil {
			start, end := v.Span(i)
			visit(cell, first, end-start)
			first += end - start
		}
	}
}

func arrayDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	decode, err := NewDecoder(from.Elem(), to.Elem(), zone)
	if err != nil {
		return nil, err
	}
	return func(v *vector.Vector, dst Cells) error {
		elements := elementsOf(v, &dst)
		all := newCells(to, elements.Len)
		eachList(v, &dst, func(cell unsafe.Pointer, first, n int) {
			if n == 0 {
				first = 0 // A pointer must not lie past the end.
			}
			*(*sliceHeader)(cell) = sliceHeader{all.at(first), n, n}
		})
		return decode(elements, all)
	}, nil
}

func mapDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	keyType := to.Key()
	if key := from.Key(); isAny(keyType) && (key.IsNested() || key.Kind == types.KindBinary || key.Kind == types.KindVariant) {
		keyType = reflect.PointerTo(naturalOf(from.Key()).goType) // Go cannot hash the value itself.
	}
	decodeKeys, err := NewDecoder(from.Key(), keyType, zone)
	if err != nil {
		return nil, err
	}
	decodeValues, err := NewDecoder(from.Value(), to.Elem(), zone)
	if err != nil {
		return nil, err
	}
	keysType, valuesType := reflect.SliceOf(keyType), reflect.SliceOf(to.Elem())
	return func(v *vector.Vector, dst Cells) error {
		entries := elementsOf(v, &dst)
		keys, values := reflect.MakeSlice(keysType, entries.Len, entries.Len), reflect.MakeSlice(valuesType, entries.Len, entries.Len)
		if err := decodeKeys(entries.Children[0], SliceCells(keys)); err != nil {
			return err
		}
		if err := decodeValues(entries.Children[1], SliceCells(values)); err != nil {
			return err
		}
		eachList(v, &dst, func(cell unsafe.Pointer, first, n int) {
			m := reflect.MakeMapWithSize(to, n)
			for k := first; k < first+n; k++ {
				m.SetMapIndex(keys.Index(k), values.Index(k))
			}
			reflect.NewAt(to, cell).Elem().Set(m)
		})
		return nil
	}, nil
}

func structDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	members, err := membersOf(to)
	if err != nil {
		return nil, err
	}
	names := types.Names(from.Fields)
	decoders, sources := make([]Decoder, len(members)), make([]int, len(members))
	for i, m := range members {
		if sources[i], err = m.find(names); err == nil {
			decoders[i], err = NewDecoder(from.Fields[sources[i]].Type, m.goType, zone)
		}
		if err != nil {
			return nil, inField(m.name, err)
		}
	}
	return func(v *vector.Vector, dst Cells) error {
		for i, decode := range decoders {
			if err := decode(v.Children[sources[i]], dst.field(members[i].offset)); err != nil {
				return InColumn(names[sources[i]], err)
			}
		}
		return nil
	}, nil
}

// ColumnsOf returns the positions among names of the columns that a record is decoded from, or nil if it cannot be.
func ColumnsOf(record reflect.Type, names []string) []int {
	if record.Kind() == reflect.Pointer {
		record = record.Elem()
	}
	members, err := membersOf(record)
	positions := make([]int, len(members))
	for i := 0; i < len(members) && err == nil; i++ {
		positions[i], err = members[i].find(names)
	}
	if err != nil {
		return nil
	}
	return positions
}

func rowDecoder(fields []types.Field, zone *time.Location) Decoder {
	names, width := types.Names(fields), len(fields)
	decoders := make([]Decoder, width)
	for f, field := range fields {
		decoders[f] = boxDecoder(field.Type, zone)
	}
	return func(v *vector.Vector, dst Cells) error {
		values := make([]any, v.Len*width)
		firsts := dst.follow(func(i int, cell unsafe.Pointer) unsafe.Pointer {
			own := values[i*width : (i+1)*width : (i+1)*width]
			*(*row.Row)(cell) = row.New(names, own)
			return unsafe.Pointer(unsafe.SliceData(own))
		})
		for f, decode := range decoders {
			if err := decode(v.Children[f], firsts.field(uintptr(f)*anyType.Size())); err != nil {
				return InColumn(names[f], err)
			}
		}
		return nil
	}
}

// namedValuesDecoder decodes structs as maps from the names of their fields.
func namedValuesDecoder(fields []types.Field, zone *time.Location) (Decoder, error) {
	names := types.Names(fields)
	if repeated := lo.FindDuplicates(names); len(repeated) > 0 {
		return nil, errs.New("AMBIGUOUS_REFERENCE",
			"more than one column is called `%s`, and a map has room for one", repeated[0])
	}
	decode := rowDecoder(fields, zone)
	return func(v *vector.Vector, dst Cells) error {
		rows := make([]row.Row, v.Len)
		present := dst.follow(func(i int, _ unsafe.Pointer) unsafe.Pointer { return unsafe.Pointer(&rows[i]) })
		if err := decode(v, present); err != nil {
			return err
		}
		for i, r := range rows {
			if cell := dst.at(i); cell != nil {
				*(*map[string]any)(cell) = r.AsMap()
			}
		}
		return nil
	}, nil
}

// natural is the Go type that values of a Spark type have where nobody asked for one.
type natural struct {
	goType reflect.Type
	box    func(decode Decoder, v *vector.Vector, dst Cells) error
}

func naturalFor[T any]() natural { return natural{reflect.TypeFor[T](), box[T]} }

var naturals = [...]natural{
	types.KindVoid: naturalFor[bool](), types.KindBoolean: naturalFor[bool](), types.KindByte: naturalFor[int8](),
	types.KindShort: naturalFor[int16](), types.KindInt: naturalFor[int32](), types.KindLong: naturalFor[int64](),
	types.KindDecimal: naturalFor[decimal.Decimal](), types.KindFloat: naturalFor[float32](), types.KindDouble: naturalFor[float64](),
	types.KindString: naturalFor[string](), types.KindBinary: naturalFor[[]byte](), types.KindDate: naturalFor[civil.Date](),
	types.KindTimestamp: naturalFor[time.Time](), types.KindTimestampNTZ: naturalFor[civil.DateTime](),
	types.KindDayTime: naturalFor[time.Duration](), types.KindYearMonth: naturalFor[arrow.MonthInterval](),
	types.KindCalendarInterval: naturalFor[arrow.MonthDayNanoInterval](),
	types.KindArray:            naturalFor[[]any](), types.KindMap: naturalFor[map[any]any](), types.KindStruct: naturalFor[row.Row](),
	types.KindVariant: naturalFor[json.RawMessage](),
}

func naturalOf(t types.Type) natural {
	if t.Kind == types.KindMap && t.Key().Kind == types.KindString {
		return naturalFor[map[string]any]()
	}
	return naturals[t.Kind]
}

func boxDecoder(from types.Type, zone *time.Location) Decoder {
	n := naturalOf(from)
	decode, err := NewDecoder(from, n.goType, zone)
	return func(v *vector.Vector, dst Cells) error {
		if err != nil {
			return errs.New("INTERNAL_ERROR", "%w", err)
		}
		return n.box(decode, v, dst)
	}
}

func box[T any](decode Decoder, v *vector.Vector, dst Cells) error {
	values := make([]T, v.Len)
	present := dst.follow(func(i int, _ unsafe.Pointer) unsafe.Pointer {
		if v.IsNull(i) {
			return nil
		}
		return unsafe.Pointer(&values[i])
	})
	if err := decode(v, present); err != nil {
		return err
	}
	for i, value := range present.table {
		if value != nil {
			*(*any)(dst.at(i)) = values[i]
		}
	}
	return nil
}
