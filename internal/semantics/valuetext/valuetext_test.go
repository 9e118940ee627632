package valuetext

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/dev/property"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	parser := NewTimestampParser(time.UTC, time.Now())
	property.Check(t, func(t *rapid.T) {
		n, f := rapid.Int64().Draw(t, "n"), rapid.Float64().Draw(t, "f")
		if got, ok := ParseFloat(AppendFloat(nil, f, 64), 64); !ok || math.Float64bits(got) != math.Float64bits(f) {
			t.Fatalf("%s became %v", AppendFloat(nil, f, 64), got)
		}
		if got, ok := ParseDate(AppendDate(nil, int32(n))); !ok || got != int32(n) {
			t.Fatalf("%s became %d", AppendDate(nil, int32(n)), got)
		}
		if got, ok := parser.Parse(AppendTimestamp(nil, n)); !ok || got != n {
			t.Fatalf("%s became %d", AppendTimestamp(nil, n), got)
		}
		if got, ok := ParseInterval(AppendInterval(nil, n, types.DayTime), types.DayTime); !ok || got != n {
			t.Fatalf("%s became %d", AppendInterval(nil, n, types.DayTime), got)
		}
		c := types.Calendar{Months: int32(n >> 7), Days: int32(n >> 20), Micros: n}
		if got, ok := ParseCalendar(AppendCalendar(nil, c)); !ok || got != c {
			t.Fatalf("%s became %v", AppendCalendar(nil, c), got)
		}
	})
}

func TestNothingAllocates(t *testing.T) {
	parser, buffer := NewTimestampParser(time.UTC, time.Now()), make([]byte, 0, 64)
	texts := [][]byte{[]byte("12.5e3"), []byte("no number"), []byte("2024-02-29 10:00:00+07:00"), []byte("TRUE")}
	allocations := testing.AllocsPerRun(2, func() {
		for _, text := range texts {
			ParseBool(text)
			f, _ := ParseFloat(text, 64)
			x, _ := ParseDecimal(text, 38, 4)
			micros, _ := parser.Parse(text)
			AppendTimestamp(AppendDecimal(AppendFloat(buffer, f, 64), x, 4), micros)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
