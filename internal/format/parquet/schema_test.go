package parquet

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/format/parquet/meta"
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

func TestNestingLimit(t *testing.T) {
	if _, err := parseSchema(slices.Repeat([]meta.Element{{Children: 1}}, 1000)); err == nil || !strings.Contains(err.Error(), "nested more than") {
		t.Errorf("got %v", err)
	}
}

func TestInt96BeyondNanoseconds(t *testing.T) {
	const julianDay = 5373484
	want := time.Date(9999, 12, 31, 23, 0, 0, 1000, time.UTC).UnixMicro()
	in := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(23*time.Hour+1999)), julianDay)
	out := make([]byte, 8)
	if err := fromInt96(out, in); err != nil || view[int64](out)[0] != want {
		t.Errorf("got %d and error %v, want %d", view[int64](out)[0], err, want)
	}
}
