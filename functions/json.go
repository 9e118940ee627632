package functions

// GetJSONObject returns the part of a JSON text at a path: $, followed by any of .name, ['name'], [0] and [*].
// It is null if there is no such part, or the text or the path is malformed. A string path is a literal.
func GetJSONObject(col, path any) Column { return callColumns("get_json_object", col, Lit(path)) }

// JSONTuple makes one row with the named members of a JSON object, as text, in columns c0, c1 and so on.
func JSONTuple(col any, fields ...string) Column {
	return callOptional("json_tuple", []any{col}, lits(fields)...)
}

// JSONArrayLength returns the number of elements in a JSON array, or null for any other text.
func JSONArrayLength(col any) Column { return callColumns("json_array_length", col) }

// JSONObjectKeys returns the names of a JSON object's members, or null for any other text.
func JSONObjectKeys(col any) Column { return callColumns("json_object_keys", col) }

// FromJSON reads JSON as a struct, array or map. The schema is DDL, or a constant Column such as [SchemaOfJSON].
// What is malformed or does not suit its type is null, unless the option "mode" is "FAILFAST". The function reference
// lists the options of this and the other JSON and CSV functions; any other is an error.
func FromJSON(col, schema any, options ...map[string]string) Column {
	return callOptional("from_json", []any{col, Lit(schema)}, lits(options)...)
}

// ToJSON writes a struct, array or map as JSON.
func ToJSON(col any, options ...map[string]string) Column {
	return callOptional("to_json", []any{col}, lits(options)...)
}

// SchemaOfJSON returns the type of a constant JSON text, in DDL. A string is a literal.
func SchemaOfJSON(json any, options ...map[string]string) Column {
	return callOptional("schema_of_json", []any{Lit(json)}, lits(options)...)
}

// FromCSV reads a line of CSV as a struct. The schema is DDL, or a constant Column such as [SchemaOfCSV].
// A field that does not suit its type is null, unless the option "mode" is "FAILFAST".
func FromCSV(col, schema any, options ...map[string]string) Column {
	return callOptional("from_csv", []any{col, Lit(schema)}, lits(options)...)
}

// ToCSV writes a struct as a line of CSV.
func ToCSV(col any, options ...map[string]string) Column {
	return callOptional("to_csv", []any{col}, lits(options)...)
}

// SchemaOfCSV returns the type of a constant line of CSV, in DDL. A string is a literal.
func SchemaOfCSV(csv any, options ...map[string]string) Column {
	return callOptional("schema_of_csv", []any{Lit(csv)}, lits(options)...)
}
