package parquet

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

func TestLegacyLists(t *testing.T) {
	number := func(r meta.Repetition, name string) meta.Element {
		return meta.Element{Name: name, Repetition: &r, Physical: new(meta.Int32)}
	}
	repeated := func(name string, children int32) meta.Element {
		return meta.Element{Name: name, Repetition: new(meta.Repeated), Children: children}
	}
	list := meta.Element{Name: "l", Repetition: new(meta.Optional), Children: 1, Converted: new(meta.List)}
	inner := repeated("array", 1)
	inner.Converted = new(meta.List)
	for _, c := range []struct {
		want     string
		elements []meta.Element
	}{
		{"array<int>", []meta.Element{number(meta.Repeated, "l")}},
		{"array<int>", []meta.Element{list, number(meta.Repeated, "element")}},
		{"array<int>", []meta.Element{list, repeated("bag", 1), number(meta.Optional, "item")}},
		{"array<struct<a:int>>", []meta.Element{list, repeated("array", 1), number(meta.Required, "a")}},
		{"array<struct<a:int>>", []meta.Element{list, repeated("l_tuple", 1), number(meta.Required, "a")}},
		{"array<struct<a:int,b:int>>", []meta.Element{list, repeated("element", 2), number(meta.Required, "a"), number(meta.Required, "b")}},
		{"array<array<int>>", []meta.Element{list, inner, number(meta.Repeated, "array")}},
	} {
		s, err := parseSchema(append([]meta.Element{{Children: 1}}, c.elements...))
		if err != nil || s.columns[0].Type.String() != c.want {
			t.Errorf("got %v and error %v, want %s", s.fields(), err, c.want)
		}
	}
}

func TestInt96OverItsWholeRange(t *testing.T) {
	for _, c := range []struct {
		julianDay uint32
		nanos     time.Duration
		want      time.Time
	}{
		{0, 0, time.Date(-4713, 11, 24, 0, 0, 0, 0, time.UTC)},
		{1721426, time.Second, time.Date(1, 1, 1, 0, 0, 1, 0, time.UTC)},
		{2440587, 24*time.Hour - 1, time.Date(1969, 12, 31, 23, 59, 59, 999999000, time.UTC)},
		{5373484, 23*time.Hour + 1999, time.Date(9999, 12, 31, 23, 0, 0, 1000, time.UTC)},
		{2440588 + 106751991, 0, time.Date(294247, 1, 10, 0, 0, 0, 0, time.UTC)},
	} {
		in, out := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(c.nanos)), c.julianDay), make([]byte, 8)
		if err := fromInt96(out, in); err != nil || view[int64](out)[0] != c.want.UnixMicro() {
			t.Errorf("got %d and error %v, want %s", view[int64](out)[0], err, c.want)
		}
	}
}

// The deprecated BIT_PACKED encoding starts at each byte's highest bit, unlike the bit-packed runs of RLE.
func TestBitPackedLevels(t *testing.T) {
	r := leafReader{pageLeft: 5}
	runs, rest, err := r.cutLevels([]byte{0b10_00_01_10, 0b01_000000, 42}, 2, meta.BitPacked)
	levels := make([]uint8, 5)
	r.defDecoder.Reset(runs, 2)
	if r.defDecoder.Read(levels); err != nil || !slices.Equal(levels, []uint8{2, 0, 1, 2, 1}) || !slices.Equal(rest, []byte{42}) {
		t.Errorf("got %v, then %v, and error %v", levels, rest, err)
	}
}
