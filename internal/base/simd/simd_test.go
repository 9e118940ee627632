package simd

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
)

// long draws slices that cross several blocks, which rapid's own lengths seldom do.
func long[T any](t *rapid.T, element *rapid.Generator[T]) []T {
	n := rapid.IntRange(0, 200).Draw(t, "length")
	return rapid.SliceOfN(element, n, n).Draw(t, "elements")
}

func gathersAsGoDoes[T Plain](element *rapid.Generator[T]) func(*rapid.T) {
	return func(t *rapid.T) {
		values := long(t, element)
		rows := long(t, rapid.Int32Range(0, int32(max(len(values)-1, 0))))
		if len(rows) > 0 && rapid.Bool().Draw(t, "spoil") {
			rows[rapid.IntRange(0, len(rows)-1).Draw(t, "at")] = rapid.SampledFrom([]int32{-1, -1 << 31, int32(len(values))}).Draw(t, "row")
		}
		got, want := make([]T, len(rows)+1), make([]T, len(rows)+1)
		if n, wantN := Gather(got, values, rows), gather(want, values, rows); n != wantN || !slices.Equal(got, want) {
			t.Fatalf("got %d of %v, want %d of %v", n, got, wantN, want)
		}
	}
}

func TestGather(t *testing.T) {
	property.Check(t, gathersAsGoDoes(rapid.Int8()))
	property.Check(t, gathersAsGoDoes(rapid.Int16()))
	property.Check(t, gathersAsGoDoes(rapid.Int32()))
	property.Check(t, gathersAsGoDoes(rapid.Int64()))
}

func TestWhere(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		marks, wanted := long(t, rapid.Bool()), rapid.Bool().Draw(t, "wanted")
		got, want := make([]int32, len(marks)+1), make([]int32, len(marks))
		if n := Where(got, marks, wanted); !slices.Equal(got[:n], want[:where(want, marks, 0, wanted)]) || got[len(marks)] != 0 {
			t.Fatalf("got %d of %v, want %v", n, got, want)
		}
	})
}

func TestFindBytes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		some := rapid.SampledFrom([]byte{0, 1, '\n', ',', '-', 0x7F, 0x80, 0x81, 0xAC, 0xFF})
		data, wanted := long(t, some), [4]byte(rapid.SliceOfN(some, 4, 4).Draw(t, "wanted"))
		want := make([]uint64, (len(data)+63)/64)
		for i, c := range data {
			if slices.Contains(wanted[:], c) {
				want[i/64] |= 1 << (i % 64)
			}
		}
		for _, find := range []func([]uint64, []byte, [4]byte){FindBytes, findBytes} {
			got := slices.Repeat([]uint64{1<<64 - 1}, len(want))
			if find(got, data, wanted); !slices.Equal(got, want) {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}

// floats draws ordinary numbers, of which one may be special.
func floats(t *rapid.T) []float64 {
	values := long(t, rapid.Float64Range(1, 1e9))
	if len(values) > 0 {
		special := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), -5e-324})
		values[rapid.IntRange(0, len(values)-1).Draw(t, "at")] = special.Draw(t, "special")
	}
	return values
}

func TestDivide(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x, y := floats(t), floats(t)
		got, want := make([]float64, min(len(x), len(y))), make([]float64, min(len(x), len(y)))
		if Divide(got, x, y) != divide(want, x, y) || slices.Compare(got, want) != 0 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnyNaN(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		if values := floats(t); AnyNaN(values) != slices.ContainsFunc(values, math.IsNaN) {
			t.Fatalf("got %v", AnyNaN(values))
		}
	})
}

func TestSpread(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		gaps := long(t, rapid.SampledFrom([]bool{false, false, true}))
		got, want := make([]int32, len(gaps)), make([]int32, len(gaps))
		count := int32(0)
		for row, isGap := range gaps {
			if !isGap {
				got[count] = count + 1
				count++
			}
			want[row] = count
		}
		Spread(got, gaps, int(count))
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestInBitmap(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const cells = 300
		low := rapid.SampledFrom([]int64{0, -7, math.MinInt32, math.MaxInt32 - 100, 1 << 32, math.MinInt64}).Draw(t, "low")
		words, members := make([]uint64, cells/64+1), map[int64]bool{}
		for _, cell := range long(t, rapid.Int64Range(0, cells-1)) {
			words[cell/64] |= 1 << (cell % 64)
			members[low+cell] = true
		}
		var narrow []int32
		var wide []int64
		for _, distance := range long(t, rapid.Int64Range(-20, cells+20)) {
			key := low + distance + rapid.SampledFrom([]int64{0, 0, 0, 1 << 32, -1 << 32}).Draw(t, "far")
			narrow, wide = append(narrow, int32(key)), append(wide, key)
		}
		ofNarrow, ofWide := make([]bool, len(wide)), make([]bool, len(wide))
		InBitmap32(ofNarrow, narrow, words, uint64(low), cells)
		InBitmap64(ofWide, wide, words, uint64(low), cells)
		for i, key := range wide {
			if ofNarrow[i] != members[int64(narrow[i])] || ofWide[i] != members[key] {
				t.Fatalf("got %t and %t for %d", ofNarrow[i], ofWide[i], key)
			}
		}
	})
}
