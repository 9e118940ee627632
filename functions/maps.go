package functions

// Struct returns a struct of the values. A column or an alias names its field; the others are col1, col2 and so on.
func Struct(cols ...any) Column { return CallFunction("struct", cols...) }

// NamedStruct returns a struct of the values, each after its name: NamedStruct(Lit("x"), "a").
func NamedStruct(cols ...any) Column { return CallFunction("named_struct", cols...) }

// CreateMap returns a map of the values, each after its key. A null or repeated key is an error.
func CreateMap(cols ...any) Column { return CallFunction("map", cols...) }

// MapFromArrays returns a map from an array of keys and one of as many values.
func MapFromArrays(col1, col2 any) Column { return callColumns("map_from_arrays", col1, col2) }

// MapFromEntries returns a map from an array of structs of a key and a value. It is null if one of them is.
func MapFromEntries(col any) Column { return callColumns("map_from_entries", col) }

// MapConcat returns the entries of all the maps. A repeated key is an error.
func MapConcat(cols ...any) Column { return CallFunction("map_concat", cols...) }

// MapKeys returns the keys, as an array.
func MapKeys(col any) Column { return callColumns("map_keys", col) }

// MapValues returns the values, as an array.
func MapValues(col any) Column { return callColumns("map_values", col) }

// MapEntries returns the entries, as an array of structs of key and value.
func MapEntries(col any) Column { return callColumns("map_entries", col) }

// MapContainsKey reports whether the map has the key. A string key is a literal.
func MapContainsKey(col, key any) Column { return callColumns("map_contains_key", col, Lit(key)) }

// StrToMap splits text into entries, and each into a key and a value. The delimiters are those two regular expressions,
// Lit(",") and Lit(":") by default.
func StrToMap(text any, delimiters ...any) Column {
	return callOptional("str_to_map", []any{text}, delimiters...)
}
