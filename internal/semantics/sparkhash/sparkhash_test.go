package sparkhash_test

import (
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/sparkhash"
)

// The wanted hashes are Spark 4.1.2's.
func TestEveryEncodingHashesAsInSpark(t *testing.T) {
	interval := vector.Of(types.CalendarInterval, types.Calendar{Months: 14, Days: 1, Micros: 5 * 3600e6})
	coded := (*vector.Arena)(nil).NewCodes(interval, 1)
	coded.Codes()[0] = 0
	for name, v := range map[string]*vector.Vector{"flat": interval, "constant": interval.Repeat(0, 1), "dictionary": coded} {
		short, long := make([]int32, 1), make([]int64, 1)
		sparkhash.Murmur3(nil, short, v, vector.Null(types.String, 1))
		sparkhash.XXH64(nil, long, vector.Null(types.Int, 1), v)
		if short[0] != -1886248849 || long[0] != -8474583988495767688 {
			t.Errorf("%s: got %d and %d", name, short[0], long[0])
		}
	}
}
