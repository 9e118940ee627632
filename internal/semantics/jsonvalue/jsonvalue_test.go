package jsonvalue

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var everything = Dialect{SingleQuotes: true, NonNumericNumbers: true, ControlCharacters: true}

func TestDeepDocumentsAreMalformed(t *testing.T) {
	const depth = 10_000_000
	if p := (Parser{Dialect: everything}); p.Parse([]byte(strings.Repeat("[", depth)+strings.Repeat("]", depth))) != nil {
		t.Error("got a value")
	}
}

// FuzzDocument checks that a document makes one row of the type inferred from it, and that what is written of it is JSON.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5,{"b":null}],'c':NaN} x`, `[[1],["é\n"],[{}]]`, `{"a":1,"a":"x"}`, "[\"\t\", 1e400, 123456789012345678901]"} {
		f.Add([]byte(seed), "$.a[*][*]")
	}
	f.Fuzz(func(t *testing.T, text []byte, pathText string) {
		value := (&Parser{Dialect: everything}).Parse(text)
		if value == nil {
			if json.Valid(text) && len(text) < 300 {
				t.Fatalf("%q is JSON", text)
			}
			return
		}
		if path, ok := ParsePath(pathText); ok {
			path.Append(nil, value)
		}
		inferred, _ := Inference{}.Finish(Inference{}.TypeOf(value))
		times, out := TimeFormats{Zone: time.UTC}.NewTimes(), vector.New(inferred, 0)
		NewDecode(inferred, times)(out, value)
		for _, written := range [][]byte{(&Encoder{Times: times, Pretty: true}).Append(nil, out, 0),
			appendCompact(nil, value, valuetext.Astral)} {
			if out.Len != 1 || !json.Valid(written) {
				t.Fatalf("%q became %d rows, and %q", text, out.Len, written)
			}
		}
	})
}
