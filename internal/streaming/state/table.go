package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

var seed = maphash.MakeSeed()

func hashOf(key []byte) uint64 { return maphash.Bytes(seed, key) }

// appendEntry adds the length of the key, that of the value plus one or else 0 for a removal, the key and the value.
func appendEntry(out, key, value []byte) []byte {
	out = binary.AppendUvarint(out, uint64(len(key)))
	if value == nil {
		return append(append(out, 0), key...)
	}
	return append(append(binary.AppendUvarint(out, uint64(len(value))+1), key...), value...)
}

// cutEntry is the inverse of appendEntry.
func cutEntry(in []byte) (key, value, rest []byte) {
	keySize, n := binary.Uvarint(in)
	valueSize, m := binary.Uvarint(in[n:])
	key, rest = in[n+m:n+m+int(keySize)], in[n+m+int(keySize):]
	if valueSize == 0 {
		return key, nil, rest
	}
	return key, rest[:valueSize-1], rest[valueSize-1:]
}

// table has the latest changes. It holds no pointers, and never overwrites an entry.
type table struct {
	entries []byte
	// slots has the top of a hash and, below it, the offset of an entry plus one. It uses open addressing.
	slots []uint64
	count int
}

const (
	offsetBits = 40
	offsetMask = 1<<offsetBits - 1
)

func (t *table) size() int64 { return int64(cap(t.entries) + 8*len(t.slots)) }

func (t *table) used() int64 { return int64(len(t.entries) + 8*len(t.slots)) }

func (t *table) entryAt(slot uint64) (key, value []byte) {
	key, value, _ = cutEntry(t.entries[slot&offsetMask-1:])
	return key, value
}

// find returns the key's slot, or the empty one that it would take.
func (t *table) find(key []byte, hash uint64) *uint64 {
	for i := hash >> offsetBits; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if *slot>>offsetBits != hash>>offsetBits {
			continue
		}
		if has, _ := t.entryAt(*slot); bytes.Equal(has, key) {
			return slot
		}
	}
}

func (t *table) get(key []byte, hash uint64) (value []byte, found bool) {
	if t.count == 0 {
		return nil, false
	}
	slot := *t.find(key, hash)
	if slot != 0 {
		_, value = t.entryAt(slot)
	}
	return value, slot != 0
}

func (t *table) put(key, value []byte) {
	if 2*t.count >= len(t.slots) {
		t.grow()
	}
	hash := hashOf(key)
	slot := t.find(key, hash)
	if *slot == 0 {
		t.count++
	}
	*slot = hash&^offsetMask | uint64(len(t.entries)+1)
	t.entries = appendEntry(t.entries, key, value)
}

func (t *table) grow() {
	const leastSlots = 64
	old := t.slots
	t.slots = make([]uint64, max(2*len(old), leastSlots))
	for _, slot := range old {
		if slot != 0 {
			key, _ := t.entryAt(slot)
			*t.find(key, slot) = slot
		}
	}
}

// between returns the entries as they are now, from one key up to but without another, if that is not nil.
func (t *table) between(from, to []byte) cursor {
	// The start of a key decides most comparisons, without a look at the entry.
	type item struct{ high, low, slot uint64 }
	now := table{entries: t.entries}
	var items []item
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		if key, _ := now.entryAt(slot); bytes.Compare(key, from) >= 0 && (to == nil || bytes.Compare(key, to) < 0) {
			var start [16]byte
			copy(start[:], key)
			items = append(items, item{binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:]), slot})
		}
	}
	slices.SortFunc(items, func(a, b item) int {
		if order := cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low)); order != 0 {
			return order
		}
		x, _ := now.entryAt(a.slot)
		y, _ := now.entryAt(b.slot)
		return bytes.Compare(x, y)
	})
	return func() (key, value []byte, _ error) {
		if len(items) > 0 {
			key, value = now.entryAt(items[0].slot)
			items = items[1:]
		}
		return key, value, nil
	}
}
