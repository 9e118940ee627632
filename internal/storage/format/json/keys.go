package json

import "encoding/binary"

// keyTable knows the keys of the objects at one place in the records. Those mostly come in one order, so it first
// compares the text with the key that came next the last time, which needs neither a scan nor a hash.
type keyTable[T any] struct {
	start  key[T] // stands before an object's first key
	byText map[string]*key[T]
	// meaning is asked once for each new key.
	meaning func(name string) T
}

type key[T any] struct {
	text       string // as it is written, with its quotes
	head, mask uint64 // of the first eight bytes
	next       *key[T]
	meaning    T
}

// read returns the key at a position, and where its value is. At a fault, the key is nil.
func (t *keyTable[T]) read(s *scanner, at int, previous *key[T]) (*key[T], int) {
	k := previous.next
	if k == nil || at+8 > len(s.data) || binary.LittleEndian.Uint64(s.data[at:])&k.mask != k.head || len(k.text) > 8 && !s.has(at, k.text) {
		if k = t.lookUp(s, at); k == nil {
			return nil, len(s.data)
		}
		previous.next = k
	}
	if at += len(k.text); s.peek(at) == ':' && s.peek(at+1) > ' ' {
		return k, at + 1
	}
	return k, s.colon(at)
}

func (t *keyTable[T]) lookUp(s *scanner, at int) *key[T] {
	name, end := s.name(at)
	if s.err != nil {
		return nil
	}
	text := s.data[at:end]
	if k := t.byText[string(text)]; k != nil {
		return k
	}
	if t.byText == nil || len(t.byText) > maxFields {
		t.byText, t.start.next = map[string]*key[T]{}, nil
	}
	var head [8]byte
	length := copy(head[:], text)
	k := &key[T]{text: string(text), head: binary.LittleEndian.Uint64(head[:]), mask: 1<<(8*length) - 1, meaning: t.meaning(string(name))}
	t.byText[k.text] = k
	return k
}
