package text

import (
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

func TestFormatTakesOnlyJavasCapitals(t *testing.T) {
	integer, float := vector.Of(types.Int, int32(255)), vector.Of(types.Double, 1.5)
	for _, test := range []struct {
		format string
		value  *vector.Vector
		want   string // empty for an error
	}{
		{"%o", integer, "377"}, {"%X", integer, "FF"}, {"%.1E", float, "1.5E+00"},
		{"%O", integer, ""}, {"%D", integer, ""}, {"%F", float, ""},
	} {
		p := printer{upper: newUpper()}
		got, err := p.appendRow(nil, nil, []*vector.Vector{vector.OfStrings(test.format), test.value}, 0)
		if string(got) != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%s gives %q, %v; want %q", test.format, got, err, test.want)
		}
	}
}
