package userfunc

import (
	"container/list"
	"encoding/binary"
	"sync"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// memo keeps the results of a function over actions, and drops the one that was used longest ago. It is safe for concurrent use.
type memo struct {
	capacity int

	mutex   sync.Mutex
	entries map[memoKey]*memoEntry
	// recent has the entries with a value, the last used first.
	recent list.List
}

// memoKey stands for the arguments of a call.
type memoKey struct {
	// scope has all else that the result depends on: the types, and the time zone in which the function sees them.
	// It is no unique.Handle, since the notebook kernel cannot import a type that reaches that package.
	scope     string
	arguments string
}

// memoEntry is a result, or a call in flight.
type memoEntry struct {
	key memoKey
	// landed is closed when the call has ended. value is then one frozen row, or nil if the call failed.
	landed chan struct{}
	value  *vector.Vector
	place  *list.Element
}

func newMemo(capacity int) *memo { return &memo{capacity: capacity, entries: map[memoKey]*memoEntry{}} }

// find returns the entry of a key. If there was none, the caller owns the new one, and must make the call and settle it.
func (m *memo) find(key memoKey, landed chan struct{}) (entry *memoEntry, isOwn bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	entry, found := m.entries[key]
	switch {
	case !found:
		entry = &memoEntry{key: key, landed: landed}
		m.entries[key] = entry
	case entry.place != nil:
		m.recent.MoveToFront(entry.place)
	}
	return entry, !found
}

// settle keeps the entries that have got a value, forgets the others, and wakes whoever waits for them.
func (m *memo) settle(entries []*memoEntry, landed chan struct{}) {
	defer close(landed)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, entry := range entries {
		if entry.value == nil {
			delete(m.entries, entry.key)
		} else {
			entry.place = m.recent.PushFront(entry)
		}
	}
	for m.recent.Len() > m.capacity {
		delete(m.entries, m.recent.Remove(m.recent.Back()).(*memoEntry).key)
	}
}

// appendKey appends bytes that differ for any two values of a type which a function could tell apart, such as 0 and -0.
func appendKey(key []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(key, 0)
	}
	key = append(key, 1)
	v, row = v.Resolve(row)
	switch v.Type.Storage() {
	case types.StoreStruct:
		for _, field := range v.Children {
			key = appendKey(key, field, row)
		}
		return key
	case types.StoreList:
		start, end := v.Span(row)
		key = binary.AppendUvarint(key, uint64(end-start))
		for element := start; element < end; element++ {
			key = appendKey(key, v.Children[0], element)
		}
		return key
	case types.StoreBytes:
		key = binary.AppendUvarint(key, uint64(len(v.Bytes(row))))
		return append(key, v.Bytes(row)...)
	}
	width := v.Type.Width()
	return append(key, v.Data[row*width:][:width]...)
}
