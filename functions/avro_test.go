package functions_test

import (
	"strings"
	"testing"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
)

const (
	suits  = `{"type": "enum", "name": "suit", "symbols": ["SPADES", "HEARTS"]}`
	person = `{"type": "record", "name": "p", "fields": [{"name": "a", "type": "long"}, {"name": "b", "type": "string"}]}`
	choice = `{"type": "record", "name": "c", "fields": [{"name": "u", "type": ["int", "string"]}]}`
)

func record(fields string) string {
	return `{"type": "record", "name": "p", "fields": [` + fields + `]}`
}

// The bytes follow the examples in Avro's specification.
func TestToAvro(t *testing.T) {
	s := frametest.Session(t)
	for _, c := range [][3]string{
		{"named_struct('a', 27L, 'b', 'foo')", "", "3606666F6F"},
		{"named_struct('B', 'foo', 'a', 27L)", person, "3606666F6F"},
		{"array(3L, 27L)", "", "04063600"},
		{"-64", "", "7F"},
		{"id + 64", "", "8001"},
		{"nullif(id, 1)", "", "0000"},
		{"nullif(id, 0)", "", "<nil>"},
		{"struct(id, nullif(id, 0), nullif(id, 1))", "", "00020000"},
		{"map('a', true)", "", "0202610100"},
		{"-1.28BD", "", "FF80"},
		{"-1.28BD", `{"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 2}`, "0280"},
		{"1.28BD", `{"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 2}`, "040080"},
		{"'a'", `["null", "string"]`, "020261"},
		{"'HEARTS'", suits, "02"},
		{"1L", `["int", "long"]`, "0202"},
		{"timestamp_micros(-1)", `{"type": "long", "logicalType": "timestamp-millis"}`, "01"},
		{"named_struct('u', named_struct('member0', NULL, 'member1', 'a'))", choice, "020261"},
		{"named_struct('a', 1)", record(`{"name": "z", "type": ["int", "null"]}, {"name": "a", "type": "int"}`), "0202"},
	} {
		t.Run(c[0], func(t *testing.T) {
			frametest.Want(t, s.Range(0, 1).Select(F.Hex(F.ToAvro(F.Expr(c[0]), c[1]))), c[2])
		})
	}
	frametest.Want(t, s.SQL("SELECT hex(to_avro(struct(id))) FROM range(1) GROUP BY ROLLUP (id) ORDER BY 1"), "0000; 02")
	frametest.Want(t, s.SQL("SELECT hex(to_avro(b.id)) FROM range(1) a LEFT JOIN range(1) b ON a.id = b.id"), "0000")
	for _, c := range [][3]string{
		{"'CLUBS'", suits, `"CLUBS" is not among the symbols`},
		{"x'00'", `{"type": "fixed", "name": "f", "size": 2}`, "it has 1 bytes"},
		{"1", `"string"`, "it is INT, and the schema has string"},
		{"named_struct('a', 1L)", person, "`b`"},
		{"named_struct('a', 1L, 'b', string(NULL))", person, "`b` is null"},
		{"named_struct('u', named_struct('x', 1))", choice, "member0"},
		{"named_struct('a b', 1)", "", "`a b`"},
		{"1", "{", "not valid"},
	} {
		_ = frametest.WantError(t, s.Range(0, 1).Select(F.ToAvro(F.Expr(c[0]), c[1])), c[2])
	}
}

func TestFromAvro(t *testing.T) {
	s := frametest.Session(t)
	defaults := record(`{"name": "b", "type": ["null", "bytes"]}, {"name": "s", "type": ` + suits + `, "default": "HEARTS"},
		{"name": "list", "type": {"type": "array", "items": "suit"}, "default": ["SPADES"]},
		{"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 1},
		{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 2}, "default": "\u00ff"},
		{"name": "none", "type": ["null", "int"], "default": null},
		{"name": "u", "type": ["string", "int"], "default": "x"}`)
	for _, c := range []struct{ hex, writer, reader, mode, want string }{
		{hex: "3606666F6F", writer: person, want: "{27, foo}"},
		{hex: "020261", writer: choice, want: "{{null, a}}"},
		{hex: "0002", writer: `["int", "null", "long"]`, want: "1"},
		{hex: "02", writer: `["int", "null", "long"]`, want: "<nil>"},
		{hex: "000000C03F", writer: `["float", "double"]`, want: "1.5"},
		{hex: "3606666F6F", writer: person, reader: defaults,
			want: "{foo, HEARTS, [SPADES], 1970-01-02, -0.01, null, {x, null}}"},
		{hex: "02", writer: `"int"`, reader: `["string", "double"]`, want: "{null, 1.0}"},
		{hex: "0002", writer: `["int", "null"]`, reader: `"long"`, want: "1"},
		{hex: "02", writer: `["int", "null"]`, reader: `"long"`, mode: "permissive", want: "<nil>"},
		{hex: "02", writer: suits, reader: `{"type": "enum", "name": "suit", "symbols": ["X"], "default": "X"}`, want: "X"},
		{hex: "02", writer: `{"type": "long", "logicalType": "timestamp-millis"}`,
			reader: `{"type": "long", "logicalType": "timestamp-micros"}`, want: "1970-01-01 00:00:00.001"},
		{hex: "3606", writer: person, mode: "PERMISSIVE", want: "{null, null}"},
		{hex: "040202", writer: `{"type": "array", "items": "int"}`, mode: "PERMISSIVE", want: "<nil>"},
	} {
		options := map[string]string{}
		for name, value := range map[string]string{"avroSchema": c.reader, "mode": c.mode} {
			if value != "" {
				options[name] = value
			}
		}
		frametest.Want(t, s.Range(0, 1).Select(F.FromAvro(F.Unhex(F.Lit(c.hex)), c.writer, options).Cast("string")), c.want)
	}

	mixed := frametest.Column(s, "v binary", []byte("\x02\x02a"), []byte("\x02\x7f"), nil, []byte("\x04\x02b"))
	lenient := F.FromAvro("v", person, map[string]string{"mode": "PERMISSIVE"})
	frametest.Want(t, mixed.Select(lenient.Cast("string")), "{1, a}; {null, null}; <nil>; {2, b}")
	_ = frametest.WantError(t, mixed.Select(F.FromAvro("v", person)), "MALFORMED_AVRO_MESSAGE", "PERMISSIVE")
	for option, want := range map[string]string{
		"mode=DROPMALFORMED":       "DROPMALFORMED",
		"recursiveFieldMaxDepth=2": "recursivefieldmaxdepth",
		"avroSchema=" + choice:     "`u`: the data lacks it, and it has no default",
	} {
		name, value, _ := strings.Cut(option, "=")
		_ = frametest.WantError(t, mixed.Select(F.FromAvro("v", person, map[string]string{name: value})), want)
	}
}

func TestSchemaOfAvro(t *testing.T) {
	frametest.Want(t, frametest.Session(t).SQL(strings.ReplaceAll(
		"SELECT schema_of_avro($, map()), schema_of_avro($, map('mode', 'PERMISSIVE')), from_avro(NULL, $, NULL)",
		"$", "'"+choice+"'")),
		"STRUCT<u: STRUCT<member0: INT, member1: STRING> NOT NULL> STRUCT<u: STRUCT<member0: INT, member1: STRING>> <nil>")
}
