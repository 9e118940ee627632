package arrowconv_test

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
)

func arrayOf(dt arrow.DataType, rows int, buffers ...*memory.Buffer) arrow.Array {
	return array.MakeFromData(array.NewData(dt, rows, append([]*memory.Buffer{nil}, buffers...), nil, 0, 0))
}

// A mapped file reaches Arrow in these ways. Clearing the bytes stands for unmapping them.
func TestBytesThatTheCallerWrappedAreCopied(t *testing.T) {
	for name, wrap := range map[string]func([]byte) *memory.Buffer{
		"bytes":     memory.NewBufferBytes,
		"slice":     func(b []byte) *memory.Buffer { return memory.SliceBuffer(memory.NewBufferBytes(b), 0, len(b)) },
		"allocator": func(b []byte) *memory.Buffer { return memory.NewBufferWithAllocator(b, memory.NewGoAllocator()) },
	} {
		numbers, text := arrow.GetBytes([]int32{0, 2}), []byte("ab")
		ints := must(arrowconv.FromArray(arrayOf(arrow.PrimitiveTypes.Int32, 2, wrap(numbers))))
		texts := must(arrowconv.FromArray(arrayOf(arrow.BinaryTypes.String, 1, wrap(numbers), wrap(text))))
		clear(numbers)
		clear(text)
		if ints.Integer(1) != 2 || texts.Str(0) != "ab" {
			t.Errorf("%s: got %d and %q", name, ints.Integer(1), texts.Str(0))
		}
	}
}

func TestEveryFloat16(t *testing.T) {
	patterns := make([]uint16, 1<<16)
	for i := range patterns {
		patterns[i] = uint16(i)
	}
	halves := arrayOf(arrow.FixedWidthTypes.Float16, len(patterns), memory.NewBufferBytes(arrow.GetBytes(patterns)))
	for bits, got := range vector.Values[float32](must(arrowconv.FromArray(halves))) {
		exponent, fraction := bits>>10&31, float64(bits&1023)/1024
		want := math.Ldexp(1+fraction, exponent-15)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -14)
		case exponent == 31 && fraction == 0:
			want = math.Inf(1)
		case exponent == 31:
			want = math.NaN()
		}
		want = math.Copysign(want, float64(1-bits>>15*2))
		if float64(got) != want && (!math.IsNaN(want) || !math.IsNaN(float64(got))) {
			t.Fatalf("%#04x reads as %g, want %g", bits, got, want)
		}
	}
}
