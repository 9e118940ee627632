package functions

import "github.com/samber/lo"

// FromAvro reads binary values that were written with an Avro schema, which is JSON text. The option "avroSchema" is
// another schema to read them as. A malformed value is an error, unless the option "mode" is "PERMISSIVE".
func FromAvro(data any, jsonFormatSchema string, options ...map[string]string) Column {
	return callOptional("from_avro", []any{data, Lit(jsonFormatSchema)}, lits(options)...)
}

// ToAvro writes values in Avro's binary encoding. Without a schema in JSON, it derives one from the column's type.
func ToAvro(data any, jsonFormatSchema ...string) Column {
	return callOptional("to_avro", []any{data}, lits(lo.Compact(jsonFormatSchema))...)
}
