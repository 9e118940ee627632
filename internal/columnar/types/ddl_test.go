package types_test

import (
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
)

var spellings = map[string]string{
	"LONG": "bigint", "decimal": "decimal(10,0)", "Numeric( 38 , 2 )": "decimal(38,2)", "varchar(10)": "string",
	"interval day to second": "interval day to second", "INTERVAL MONTH": "interval month", "interval": "interval",
	"map<string, array<timestamp_ntz>>": "map<string,array<timestamp_ntz>>", "struct<>": "struct<>",
	"id long NOT NULL COMMENT 'it''s', `a``b c`: struct<tên: void>": "struct<id:bigint,a`b c:struct<tên:void>>",
	"struct int": "struct<struct:int>",
}

func TestParse(t *testing.T) {
	for ddl, want := range spellings {
		if got, err := types.Parse(ddl); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v", ddl, got, err)
		}
	}
}

func TestParseBlamesTheUnknownType(t *testing.T) {
	for _, ddl := range []string{"nope", "a nope", "a: nope", "date nope", "a int, b nope", "array<nope>", "struct<a: nope>"} {
		if _, err := types.Parse(ddl); err == nil || !strings.Contains(err.Error(), "'nope'") {
			t.Errorf("%q: got %v", ddl, err)
		}
	}
}

func TestParseSchemaRefuses(t *testing.T) {
	for ddl, want := range map[string]string{
		"": "column name", "a": "expected a type", "a int b int": "unexpected 'b'", "a array<int": "expected '>'", "a text": "'text'",
		"a decimal(39,0)": "38 digits", "a decimal(2,3)": "scale", "`a int": "unclosed", "a interval hour to day": "interval fields",
	} {
		if _, err := types.ParseSchema(ddl); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", ddl, err)
		}
	}
}

// FuzzParse checks that a type without field names, once read, reads back from its own text.
func FuzzParse(f *testing.F) {
	for ddl := range spellings {
		f.Add(ddl)
	}
	f.Fuzz(func(t *testing.T, ddl string) {
		parsed, err := types.Parse(ddl)
		if err != nil || parsed.Contains(types.KindStruct) {
			return
		}
		if again, err := types.Parse(parsed.String()); err != nil || !again.Equal(parsed) {
			t.Errorf("%s reads back as %s, %v", parsed, again, err)
		}
	})
}
