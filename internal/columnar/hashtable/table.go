// Package hashtable numbers distinct keys, for grouping and joining. Tables use open addressing and hold no pointers.
// Keys are equal as GROUP BY sees them: null equals null, NaN equals NaN, and -0 equals 0.
package hashtable

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Absent is the number that a Finder gives a key that is not in the table.
const Absent = -1

const (
	initialSlots = 64
	// stride is how many keys are hashed, and their slots touched, before any is probed: the misses then overlap.
	stride = 1024
	// cachedSlots is the size up to which a table stays in the processor's cache without that help.
	cachedSlots = 1 << 15
	startBits   = 32
)

// Table gives keys the numbers 0, 1, 2 and so on, in the order in which they first appear.
type Table struct {
	// Stopped, if set, is polled during a long Insert. Once it is true, the rest of the rows get the number 0.
	Stopped func() bool
	types   []types.Type
	oneWord bool
	count   int
	// words holds the keys: one word each, or else a header of number and length, and then the key.
	words []uint64

	wordSlots []wordSlot
	nullID    int32

	slots  []uint64 // part of the hash, above the position of the header plus 1
	starts []uint32 // of the headers

	// interners has one for each text column that is stored as numbers. The first keys settle which those are.
	interners []*interner

	// ForGroups promises that one goroutine uses the table and its Finders, and never calls Dictionary. A lone text
	// column may then be interned too, and the last keys be unslotted.
	ForGroups bool
	unslotted int

	inserter Finder
}

type wordSlot struct {
	key  uint64
	next int32 // the number plus 1; 0 in an empty slot
}

// New returns an empty table. Without key columns, all rows have one key.
func New(keyTypes []types.Type) *Table {
	t := &Table{types: keyTypes, oneWord: isOneWord(keyTypes), nullID: Absent}
	t.inserter = Finder{table: t, inserts: true}
	t.rehash(initialSlots)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Size returns the bytes that the table holds.
func (t *Table) Size() int64 {
	return int64(8*cap(t.words)+16*len(t.wordSlots)+8*len(t.slots)+4*cap(t.starts)+4*len(t.inserter.codes.ids)) + t.internedSize()
}

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	t.count, t.unslotted, t.words, t.starts, t.nullID = 0, 0, t.words[:0], t.starts[:0], Absent
	clear(t.wordSlots)
	clear(t.slots)
	if slices.ContainsFunc(t.interners, (*interner).hasOutgrown) {
		t.interners = nil
	}
	t.inserter.codes = codeCache{arena: t.inserter.codes.arena, wanted: t.inserter.codes.wanted, started: t.inserter.codes.started}
}

// Insert sets ids[i] to the number of the key in row i, adding it if it is new.
func (t *Table) Insert(keys []*vector.Vector, ids []int32) { t.inserter.Find(keys, ids) }

// Finder looks keys up for one goroutine. Many may read a table that no longer changes.
type Finder struct {
	table   *Table
	inserts bool
	encoder encoder
	codes   codeCache
	runs    runCache
	texts   textFinders
	touched uint64 // keeps the loads that warm the cache from being optimized away
}

// NewFinder returns a Finder of t's present keys.
func (t *Table) NewFinder() *Finder { return &Finder{table: t} }

// Find sets ids[i] to the number of the key in row i, or to Absent.
func (f *Finder) Find(keys []*vector.Vector, ids []int32) {
	if len(keys) == 0 {
		if f.inserts && len(ids) > 0 {
			f.table.count, f.table.starts = 1, append(f.table.starts[:0], 0)
		}
		fill(ids, int32(f.table.count)-1)
		return
	}
	const piece = 8 * stride
	for from := 0; from < len(ids); from += piece {
		if from > 0 && f.inserts && f.table.Stopped != nil && f.table.Stopped() {
			clear(ids[from:])
			return
		}
		to := min(from+piece, len(ids))
		if part := sliceAll(keys, from, to); !f.codes.find(part, ids[from:to], f) {
			f.codes.complete = false
			if f.table.isCheap() || !f.runs.find(part, ids[from:to], f) {
				f.probe(part, ids[from:to])
			}
		}
		if f.inserts && to == piece && f.table.count == piece {
			f.table.reserve(len(ids)-piece, 0) // The keys look unique, so growing by steps would be wasted.
		}
	}
}

// isCheap reports whether a probe costs no more than comparing a key with the last one would.
func (t *Table) isCheap() bool { return t.oneWord && len(t.wordSlots) <= cachedSlots }

func sliceAll(keys []*vector.Vector, from, to int) []*vector.Vector {
	return (&vector.Batch{Columns: keys}).Slice(from, to).Columns
}

func fill(ids []int32, id int32) {
	if id == 0 {
		clear(ids)
		return
	}
	for i := range ids {
		ids[i] = id
	}
}

func (f *Finder) probe(keys []*vector.Vector, ids []int32) {
	t := f.table
	if t.unslotted > 0 {
		t.slotAll()
	}
	keys = f.interned(keys)
	for from := 0; from < len(ids); from += stride {
		to := min(from+stride, len(ids))
		f.encoder.encode(sliceAll(keys, from, to), to-from, t.oneWord)
		if f.inserts {
			t.reserve(to-from, len(f.encoder.words))
		}
		if t.oneWord {
			f.probeWords(ids[from:to])
		} else {
			f.probeRows(ids[from:to])
		}
	}
}

// reserve makes room for more keys, keeping the slots at most half full.
func (t *Table) reserve(keys, words int) {
	size := len(t.slots) + len(t.wordSlots)
	if need := 2 * (t.count + keys); need > size {
		for size < need {
			size *= 2
		}
		t.rehash(size)
	}
	t.reserveWords(keys + words)
}

func (t *Table) reserveWords(words int) {
	if cap(t.words)-len(t.words) < words {
		t.words = slices.Grow(t.words, max(words, len(t.words)))
	}
}

func (t *Table) rehash(size int) {
	mask := uint64(size - 1)
	if t.oneWord {
		old := t.wordSlots
		t.wordSlots = make([]wordSlot, size)
		for _, slot := range old { // In this order the writes are nearly in order too.
			if slot.next == 0 {
				continue
			}
			at := hashWord(slot.key) & mask
			for t.wordSlots[at].next != 0 {
				at = (at + 1) & mask
			}
			t.wordSlots[at] = slot
		}
		return
	}
	old := t.slots
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> startBits & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slot
	}
}

func (f *Finder) probeWords(ids []int32) {
	t, hashes, nulls := f.table, f.encoder.hashes, f.encoder.nulls
	slots, mask := t.wordSlots, uint64(len(t.wordSlots)-1)
	if len(slots) > cachedSlots {
		var touched uint64
		for _, hash := range hashes {
			touched += slots[hash&mask].key
		}
		f.touched = touched
	}
	for i, key := range f.encoder.words {
		if nulls != nil && nulls[i] {
			if f.inserts && t.nullID == Absent {
				t.nullID = t.addWord(0)
			}
			ids[i] = t.nullID
			continue
		}
		at := hashes[i] & mask
		for slots[at].key != key && slots[at].next != 0 {
			at = (at + 1) & mask
		}
		if slots[at].next == 0 && f.inserts {
			slots[at] = wordSlot{key, t.addWord(key) + 1}
		}
		ids[i] = slots[at].next - 1
	}
}

func (t *Table) addWord(key uint64) int32 {
	t.words = append(t.words, key)
	t.count++
	return int32(t.count - 1)
}

func (f *Finder) probeRows(ids []int32) {
	t, e := f.table, &f.encoder
	slots, mask := t.slots, uint64(len(t.slots)-1)
	if len(slots) > cachedSlots {
		f.touchRows()
	}
	for i, hash := range e.hashes {
		key, tag := e.words[e.starts[i]:e.starts[i+1]], hash<<startBits
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				if ids[i] = Absent; f.inserts {
					ids[i] = int32(t.count)
					slots[at] = tag | uint64(t.addRow(key)) + 1
				}
				break
			}
			if (slot^tag)>>startBits != 0 {
				continue
			}
			stored := t.words[uint32(slot)-1:]
			if header := stored[0]; int(uint32(header)) == len(key) && slices.Equal(stored[1:1+len(key)], key) {
				ids[i] = int32(header >> 32)
				break
			}
		}
	}
}

func (f *Finder) touchRows() {
	t, mask := f.table, uint64(len(f.table.slots)-1)
	var touched uint64
	for _, hash := range f.encoder.hashes {
		touched += t.slots[hash&mask]
	}
	if words := t.words; len(words) > 0 {
		for _, hash := range f.encoder.hashes {
			// A slot of another key leads to the first word, since a branch on it would keep the misses from overlapping.
			slot := t.slots[hash&mask]
			touched += words[(max(uint32(slot), 1)-1)&-uint32(vector.Bit(uint32(slot>>startBits) == uint32(hash)))]
		}
	}
	f.touched = touched
}

func (t *Table) addRow(key []uint64) uint32 {
	start := uint32(len(t.words))
	t.words = append(append(t.words, uint64(t.count)<<32|uint64(len(key))), key...)
	t.starts = append(t.starts, start)
	t.count++
	return start
}
