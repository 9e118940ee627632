package encoding

import (
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/dev/property"
)

func TestCodesComeBackAtEveryWidthAndInAnyPieces(t *testing.T) {
	r := property.Rand(t)
	for trial := range 2000 {
		width, want := uint(trial%31+1), make([]int32, r.IntN(300))
		for i := range want {
			want[i] = int32(r.Uint32() >> (32 - width))
		}
		var decoder Hybrid[int32]
		decoder.Reset(AppendHybrid(nil, want, int(width)), int(width))
		got, portable := make([]int32, len(want)), make([]int32, len(want))
		for done := 0; done < len(got); {
			done += decoder.Read(got[done : done+1+r.IntN(len(got)-done)])
		}
		unpack(portable, AppendBits(nil, want, width), 0, width)
		if !slices.Equal(got, want) || !slices.Equal(portable, want) {
			t.Fatalf("width %d: got %v and %v, want %v", width, got, portable, want)
		}
	}
}
