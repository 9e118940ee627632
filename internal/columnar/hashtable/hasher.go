package hashtable

import (
	"github.com/zeebo/xxh3"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Hasher hashes keys for partitioning, a column at a time. Equal keys of equal types hash alike, whatever their encodings.
type Hasher struct {
	encoder encoder
	hashes  []uint64
	entries []entryHashes // by column
}

// entryHashes remembers the hashes of a dictionary, once it has been seen in as many rows as it has entries.
type entryHashes struct {
	dict   *vector.Vector
	rows   int
	hashes []uint64
}

// Hash returns a hash for each row, valid until the next call.
func (h *Hasher) Hash(keys []*vector.Vector, rows int) []uint64 {
	h.encoder.arena.Reset()
	h.hashes, h.entries = resize(h.hashes, rows), resize(h.entries, len(keys))
	hashes := h.hashes
	clear(hashes)
	for c, key := range keys {
		for i, word := range h.words(key, &h.entries[c])[:len(hashes)] {
			hashes[i] = mix(hashes[i], word)
		}
	}
	for i, hash := range hashes {
		hashes[i] = finish(hash)
	}
	return hashes
}

// words returns a word for each row, which is 0 for a null.
func (h *Hasher) words(v *vector.Vector, entries *entryHashes) []uint64 {
	e := &h.encoder
	e.words = resize(e.words, v.Len)
	if v.Dict != nil && v.Type.Storage() == types.StoreBytes {
		entries.gather(e.words, v)
	} else {
		switch v = e.normalize(v); {
		case v.Offsets != nil:
			hashTexts(e.words, v)
		case v.Type.Width() > 8:
			for i, halves := range vector.Values[[2]uint64](v) {
				e.words[i] = mix(mix(0, halves[0]), halves[1])
			}
		default:
			e.encodeWord(v)
			return e.words
		}
	}
	zeroNulls(e.words, v.Nulls)
	return e.words
}

func hashTexts(out []uint64, v *vector.Vector) {
	for i := range out {
		out[i] = xxh3.Hash(v.Bytes(i))
	}
}

func (e *entryHashes) gather(out []uint64, v *vector.Vector) {
	if e.dict != v.Dict {
		*e = entryHashes{dict: v.Dict, hashes: e.hashes[:0]}
	}
	if e.rows += v.Len; e.rows < v.Dict.Len {
		for i, code := range v.Codes() {
			out[i] = xxh3.Hash(v.Dict.Bytes(int(code)))
		}
		return
	}
	if len(e.hashes) == 0 {
		e.hashes = resize(e.hashes, v.Dict.Len)
		hashTexts(e.hashes, v.Dict)
	}
	vector.Gather(out, e.hashes, v.Codes())
}
