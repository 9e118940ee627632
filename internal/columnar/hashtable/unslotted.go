package hashtable

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// While a code cache knows all the keys of its table, any other key is new. It then needs no slot until the table is
// next probed, which for most groupings is never.

// learn makes a cache that has just been rebuilt complete, if equal keys have one cell and all the table's have any.
func (c *codeCache) learn(t *Table) {
	if t.count > len(c.ids) || slices.ContainsFunc(c.dimensions, func(d dimension) bool { return d.dict != nil && !d.dict.Distinct }) {
		return
	}
	for from := 0; from < t.count; from += stride {
		c.arena.Reset()
		to := min(from+stride, t.count)
		cells, ok := c.cellsOf(t.CodedKeys(&c.arena, from, to), to-from)
		if !ok {
			return
		}
		for i, cell := range cells {
			c.ids[cell] = int32(from + i)
		}
	}
	c.complete = true
}

// addNew numbers keys that differ from each other and from all in the table.
func (f *Finder) addNew(keys []*vector.Vector, ids []int32) {
	t, e := f.table, &f.encoder
	e.encode(f.interned(keys), len(ids), t.oneWord)
	t.reserveWords(len(ids) + len(e.words))
	for i := range ids {
		if ids[i] = int32(t.count); !t.oneWord {
			t.addRow(e.words[e.starts[i]:e.starts[i+1]])
		} else if t.addWord(e.words[i]); e.nulls != nil && e.nulls[i] {
			t.nullID = ids[i]
		}
	}
	t.unslotted += len(ids)
}

func (t *Table) slotAll() {
	t.reserve(0, 0)
	mask := uint64(len(t.slots)+len(t.wordSlots)) - 1
	for id := t.count - t.unslotted; id < t.count; id++ {
		switch {
		case !t.oneWord:
			start := t.starts[id]
			hash := hashWords(t.words[start+1:][:uint32(t.words[start])])
			at := hash & mask
			for t.slots[at] != 0 {
				at = (at + 1) & mask
			}
			t.slots[at] = hash<<startBits | uint64(start) + 1
		case int32(id) != t.nullID:
			at := hashWord(t.words[id]) & mask
			for t.wordSlots[at].next != 0 {
				at = (at + 1) & mask
			}
			t.wordSlots[at] = wordSlot{t.words[id], int32(id) + 1}
		}
	}
	t.unslotted = 0
}
