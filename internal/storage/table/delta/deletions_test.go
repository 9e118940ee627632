package delta

import (
	"encoding/hex"
	"testing"
)

func TestZ85(t *testing.T) {
	for text, want := range map[string]string{
		"HelloWorld": "864fd26fb559f75b", // The example of its specification.
		"%nSc0":      "ffffffff",
		"00001##093": "000000010300",
		"###30":      "ff",
		"%nSc1":      "",
		"###31":      "",
		"##09300001": "",
		"#####":      "",
		"Hello1":     "",
		"Hell_":      "",
	} {
		if got := hex.EncodeToString(decodeZ85(text)); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}
