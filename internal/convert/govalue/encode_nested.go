package govalue

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/row"
)

// indirectEncoder encodes the values of type from that next finds.
func indirectEncoder(from reflect.Type, to types.Type, next func(int, unsafe.Pointer) unsafe.Pointer) (Encoder, error) {
	encode, err := NewEncoder(from, to)
	if err != nil {
		return nil, err
	}
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) { return encode(a, src.follow(next)) }, nil
}

// boxEncoder encodes interface values, a run of one dynamic type at a time.
func boxEncoder(to types.Type) Encoder {
	var compiled sync.Map
	encodeRun := func(a *vector.Arena, from reflect.Type, table []unsafe.Pointer) (*vector.Vector, error) {
		if from == nil {
			return a.Flatten(vector.Null(to, len(table))), nil
		}
		encode, ok := compiled.Load(from)
		if !ok {
			var err error
			if encode, err = NewEncoder(from, to); err != nil {
				return nil, err
			}
			compiled.Store(from, encode)
		}
		return encode.(Encoder)(a, tableCells(table))
	}
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) {
		table := make([]unsafe.Pointer, src.len)
		var runs []*vector.Vector
		for end := 0; end < src.len; {
			var from reflect.Type
			start := end
			for ; end < src.len; end++ {
				box := (*any)(src.at(end))
				if box == nil || *box == nil {
					continue
				}
				if from != nil && from != reflect.TypeOf(*box) {
					break
				}
				from = reflect.TypeOf(*box)
				table[end] = boxedCell(box, from)
			}
			run, err := encodeRun(a, from, table[start:end])
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		return a.Concat(to, runs), nil
	}
}

// shell returns a nested vector whose children the caller sets. It is null where src has no cell.
func shell(a *vector.Arena, t types.Type, src *Cells) *vector.Vector {
	out := a.New(t, 0)
	if out.Len = src.len; out.Offsets != nil {
		out.Offsets = append(out.Offsets, make([]int32, src.len)...)
	}
	for i, cell := range src.table {
		if cell == nil {
			out.SetNull(i)
		}
	}
	return out
}

func arrayEncoder(from reflect.Type, to types.Type) (Encoder, error) {
	encode, err := NewEncoder(from.Elem(), to.Elem())
	if err != nil {
		return nil, err
	}
	size := int(from.Elem().Size())
	return func(a *vector.Arena, src Cells) (_ *vector.Vector, err error) {
		out := shell(a, to, &src)
		var elements []unsafe.Pointer
		for i := range src.len {
			if slice := (*sliceHeader)(src.at(i)); slice != nil {
				for k := range slice.len {
					elements = append(elements, unsafe.Add(slice.data, k*size))
				}
			}
			out.Offsets[i+1] = int32(len(elements))
		}
		out.Children[0], err = encode(a, tableCells(elements))
		return out, err
	}, nil
}

func mapEncoder(from reflect.Type, to types.Type) (Encoder, error) {
	encodeKeys, err := NewEncoder(from.Key(), to.Key())
	if err != nil {
		return nil, err
	}
	encodeValues, err := NewEncoder(from.Elem(), to.Value())
	if err != nil {
		return nil, err
	}
	keysType, valuesType := reflect.SliceOf(from.Key()), reflect.SliceOf(from.Elem())
	return func(a *vector.Arena, src Cells) (_ *vector.Vector, err error) {
		out, total := shell(a, to, &src), 0
		goMaps := make([]reflect.Value, 0, src.len)
		for i := range src.len {
			if cell := src.at(i); cell != nil {
				goMaps = append(goMaps, reflect.NewAt(from, cell).Elem())
				total += goMaps[len(goMaps)-1].Len()
			}
			out.Offsets[i+1] = int32(total)
		}
		keys, values, next := reflect.MakeSlice(keysType, total, total), reflect.MakeSlice(valuesType, total, total), 0
		for _, m := range goMaps {
			for entry := m.MapRange(); entry.Next(); next++ {
				keys.Index(next).SetIterKey(entry)
				values.Index(next).SetIterValue(entry)
			}
		}
		entries := out.Children[0]
		entries.Len = total
		if entries.Children[0], err = encodeKeys(a, SliceCells(keys)); err != nil {
			return nil, err
		}
		if entries.Children[1], err = encodeValues(a, SliceCells(values)); err != nil {
			return nil, err
		}
		return out, sortEntries(a, out)
	}, nil
}

// sortEntries orders each map by key, since Go's order changes from run to run.
func sortEntries(a *vector.Arena, m *vector.Vector) error {
	keys := m.Children[0].Children[0]
	if vector.AnyMark(keys.Nulls) {
		return errs.New("NULL_MAP_KEY", "a map's key cannot be null")
	}
	order := a.Sequence(keys.Len)
	for i := range m.Len {
		start, end := m.Span(i)
		slices.SortFunc(order[start:end], func(x, y int32) int { return vector.Compare(keys, int(x), keys, int(y)) })
		for k := start + 1; k < end; k++ {
			if vector.Compare(keys, int(order[k-1]), keys, int(order[k])) == 0 {
				return errs.New("DUPLICATED_MAP_KEY", "two keys of a Go map convert to the same %s", keys.Type)
			}
		}
	}
	m.Children[0] = a.Take(m.Children[0], order)
	return nil
}

func structEncoder(from reflect.Type, to types.Type) (Encoder, error) {
	members, err := membersOf(from)
	if err != nil {
		return nil, err
	}
	names := types.Names(to.Fields)
	encoders, offsets := make([]Encoder, len(names)), make([]uintptr, len(names))
	for _, m := range members {
		f, err := m.find(names)
		if err != nil {
			return nil, inField(m.name, err)
		}
		if encoders[f] != nil {
			return nil, errs.New("AMBIGUOUS_REFERENCE", "two fields of Go type %s stand for `%s`", from, names[f])
		}
		if encoders[f], err = NewEncoder(m.goType, to.Fields[f].Type); err != nil {
			return nil, inField(m.name, err)
		}
		offsets[f] = m.offset
	}
	if f := slices.IndexFunc(encoders, func(e Encoder) bool { return e == nil }); f >= 0 {
		return nil, errs.New("FIELD_NOT_FOUND", "Go type %s has no field for `%s`", from, names[f])
	}
	return func(a *vector.Arena, src Cells) (_ *vector.Vector, err error) {
		out := shell(a, to, &src)
		for f, encode := range encoders {
			if out.Children[f], err = encode(a, src.field(offsets[f])); err != nil {
				return nil, inField(names[f], err)
			}
		}
		return out, nil
	}, nil
}

// looseStructEncoder encodes a []any by position, and a Row or a map[string]any by name. It is nil for other types.
func looseStructEncoder(from reflect.Type, to types.Type) Encoder {
	names := types.Names(to.Fields)
	switch from {
	case reflect.TypeFor[[]any]():
		return encodeTuples(to, func(values []any) ([]any, error) { return values, nil })
	case rowType:
		return encodeTuples(to, func(r row.Row) ([]any, error) { return arrange(names, row.Names(r), r.Values()) })
	case namedValuesType:
		return encodeTuples(to, func(m map[string]any) ([]any, error) { return tupleOfMap(names, m) })
	}
	return nil
}

func tupleOfMap(names []string, m map[string]any) ([]any, error) {
	given := slices.Sorted(maps.Keys(m))
	return arrange(names, given, lo.Map(given, func(name string, _ int) any { return m[name] }))
}

// arrange puts values, whose names are given, in the wanted order.
func arrange(wanted, given []string, values []any) ([]any, error) {
	if slices.Equal(wanted, given) {
		return values, nil
	}
	positions, err := MatchNames(wanted, given)
	if err != nil {
		return nil, err
	}
	arranged := make([]any, len(wanted))
	for i, position := range positions {
		arranged[i] = values[position]
	}
	return arranged, nil
}

// MatchNames returns the position among given of each wanted name. A name that only one side has is an error.
func MatchNames(wanted, given []string) ([]int, error) {
	positions := make([]int, len(wanted))
	for i, name := range wanted {
		var err error
		if positions[i] = i; i < len(given) && given[i] == name {
			continue
		}
		if positions[i], err = row.Find(given, name); err != nil {
			return nil, err
		}
	}
	for i, name := range given {
		if !slices.Contains(positions, i) {
			return nil, errs.New("UNRESOLVED_COLUMN", "`%s` is not among the declared names %v", name, wanted)
		}
	}
	return positions, nil
}

func encodeTuples[G any](to types.Type, tupleOf func(G) ([]any, error)) Encoder {
	encoders := make([]Encoder, len(to.Fields))
	for f, field := range to.Fields {
		encoders[f] = boxEncoder(field.Type)
	}
	return func(a *vector.Arena, src Cells) (_ *vector.Vector, err error) {
		out, firsts := shell(a, to, &src), tableCells(make([]unsafe.Pointer, src.len))
		for i := range src.len {
			cell := src.at(i)
			if cell == nil {
				continue
			}
			tuple, err := tupleOf(*(*G)(cell))
			if err != nil {
				return nil, err
			}
			if len(tuple) != len(encoders) {
				return nil, errs.New("FIELD_STRUCT_LENGTH_MISMATCH", "there are %d values for the %d fields of %s", len(tuple), len(encoders), to)
			}
			firsts.table[i] = unsafe.Pointer(unsafe.SliceData(tuple))
		}
		for f, encode := range encoders {
			if out.Children[f], err = encode(a, firsts.field(uintptr(f)*anyType.Size())); err != nil {
				return nil, inField(to.Fields[f].Name, err)
			}
		}
		return out, nil
	}
}
