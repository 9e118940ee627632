package hashtable

import (
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// fewEntries is the size up to which a dictionary shows that its column has few values.
const fewEntries = 4096

// interner numbers the values of one text column of a key, so that the key holds four bytes in place of the text.
type interner struct {
	of types.Type
	// adopted, if set, is a dictionary whose codes are the first numbers. Its vectors need no lookup at all.
	adopted *vector.Vector
	// table is made when another vector comes.
	table     *Table
	makeTable sync.Once
	values    *vector.Vector // the table's keys, when they were last asked for
}

func newInterners(keys []*vector.Vector) []*interner {
	interners := make([]*interner, len(keys))
	for c, key := range keys {
		switch {
		case key.Dict == nil || key.Type.Storage() != types.StoreBytes:
		case key.Dict.Distinct:
			interners[c] = &interner{of: key.Type, adopted: key.Dict}
		case key.Dict.Len <= fewEntries && len(keys) > 1:
			interners[c] = &interner{of: key.Type}
		}
	}
	return interners
}

func (in *interner) allValues() *Table {
	in.makeTable.Do(func() {
		in.table = New([]types.Type{in.of})
		if in.adopted != nil {
			in.table.Insert([]*vector.Vector{in.adopted}, make([]int32, in.adopted.Len))
		}
	})
	return in.table
}

// added returns how many values are not in the adopted dictionary.
func (in *interner) added() int {
	switch {
	case in == nil || in.table == nil:
		return 0
	case in.adopted == nil:
		return in.table.Len()
	}
	return in.table.Len() - in.adopted.Len
}

// hasOutgrown reports whether the values are too many to keep for the table's next use.
func (in *interner) hasOutgrown() bool { return in.added() > fewEntries }

func (t *Table) internedSize() (size int64) {
	for _, in := range t.interners {
		if in.added() > 0 {
			size += in.table.Size()
		}
	}
	return size
}

func (in *interner) decode(arena *vector.Arena, numbers *vector.Vector) *vector.Vector {
	values := in.adopted
	if in.added() > 0 {
		if in.values == nil || in.values.Len < in.table.Len() {
			in.values = in.table.Dictionary()
		}
		values = in.values
	}
	out := arena.NewCodes(values, numbers.Len)
	copy(out.Data, numbers.Data)
	out.AddNulls(numbers.Nulls)
	return out
}

// Dictionary returns the keys of a table of one text column, which is not empty, as a dictionary. A null becomes "".
func (t *Table) Dictionary() *vector.Vector {
	values, blanks := t.Keys(nil, 0, t.Len())[0], 0
	for i := range values.Len {
		blanks += vector.Bit(values.Offsets[i] == values.Offsets[i+1])
	}
	values.Nulls, values.Distinct = nil, blanks < 2
	return values.Freeze()
}

// textFinders is a Finder's side of its table's interners.
type textFinders struct {
	arena   vector.Arena
	finders []*Finder
}

// interned returns the keys with numbers in place of the interned columns. An unknown text has one that no key has.
func (f *Finder) interned(keys []*vector.Vector) []*vector.Vector {
	t := f.table
	if t.interners == nil && f.inserts && (len(keys) > 1 || t.ForGroups && !t.oneWord) {
		t.interners = newInterners(keys)
	}
	if t.interners == nil {
		return keys
	}
	keys = slices.Clone(keys)
	f.texts.arena.Reset()
	f.texts.finders = resize(f.texts.finders, len(keys))
	for c, in := range t.interners {
		if in == nil {
			continue
		}
		key, numbers := keys[c], f.texts.arena.New(types.Int, keys[c].Len)
		if key.Dict != nil && key.Dict == in.adopted {
			copy(numbers.Data, key.Data)
		} else {
			if table := in.allValues(); f.texts.finders[c] == nil || f.texts.finders[c].table != table {
				f.texts.finders[c] = &Finder{table: table, inserts: f.inserts}
			}
			f.texts.finders[c].Find([]*vector.Vector{key.WithoutNulls()}, vector.Values[int32](numbers))
		}
		numbers.AddNulls(f.texts.arena.AnyNull(keys[c : c+1]))
		keys[c] = numbers
	}
	return keys
}
