package snappy

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/gleed/gleed/internal/dev/property"
)

// sample has literals and repeats of every length and distance.
func sample(r *rand.Rand) (data []byte) {
	for size, longest := r.IntN(1<<r.IntN(19)+1), 1+r.IntN(1<<r.IntN(9)); len(data) < size; {
		offset := r.IntN(min(len(data), 1<<r.IntN(19)) + 1)
		for range 1 + r.IntN(longest) {
			if offset == 0 {
				data = append(data, byte(r.Uint32()))
			} else {
				data = append(data, data[len(data)-offset])
			}
		}
	}
	return data
}

func TestDecodesWhatWasEncoded(t *testing.T) {
	r := property.Rand(t)
	for range 1000 {
		data := sample(r)
		for _, block := range [][]byte{s2.EncodeSnappy(nil, data), s2.EncodeSnappyBetter(nil, data)} {
			if out := make([]byte, len(data)); Decode(out, block) != nil || !bytes.Equal(out, data) {
				t.Fatalf("%d bytes did not come back", len(data))
			}
			block[r.IntN(len(block))] = byte(r.Uint32())
			agreesWithLibrary(t, block)
			agreesWithLibrary(t, block[:r.IntN(len(block))])
		}
	}
}

// agreesWithLibrary allows an error where the library has none, since that also reads S2's extensions.
func agreesWithLibrary(t *testing.T, block []byte) {
	size, _ := binary.Uvarint(block)
	size = min(size, 1<<20)
	guarded := bytes.Repeat([]byte{0xAA}, int(size)+128)
	err := Decode(guarded[:size:size], block)
	if bytes.Count(guarded[size:], []byte{0xAA}) != 128 {
		t.Fatal("it wrote past the end")
	}
	if err != nil {
		return
	}
	if want, err := s2.Decode(nil, block); err == nil && !bytes.Equal(guarded[:size], want) {
		t.Fatalf("%x decodes differently", block)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(s2.EncodeSnappy(nil, bytes.Repeat([]byte("the quick brown fox, aaaaaaaaaaaaaaaaaaaaaa, jumps over the lazy dog and runs far away into the woods"), 9)))
	f.Fuzz(agreesWithLibrary)
}
