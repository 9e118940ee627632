package functions

// ParseJSON reads JSON text as a variant. Text that is malformed, or has a key twice, is an error.
func ParseJSON(col any) Column { return callColumns("parse_json", col) }

// TryParseJSON is ParseJSON that gives null in place of an error.
func TryParseJSON(col any) Column { return callColumns("try_parse_json", col) }

// VariantGet casts the part of a variant at a path, such as "$.items[0].price", to a type in DDL. It is null if there is no
// such part, and an error if the cast fails. A string path is a literal.
func VariantGet(col, path any, targetType string) Column {
	return callColumns("variant_get", col, Lit(path), Lit(targetType))
}

// TryVariantGet is VariantGet that gives null if the cast fails.
func TryVariantGet(col, path any, targetType string) Column {
	return callColumns("try_variant_get", col, Lit(path), Lit(targetType))
}

// IsVariantNull reports whether a variant is JSON's null. It is false for SQL's null.
func IsVariantNull(col any) Column { return callColumns("is_variant_null", col) }

// ToVariantObject returns a struct, a map or an array as a variant.
func ToVariantObject(col any) Column { return callColumns("to_variant_object", col) }

// SchemaOfVariant returns the type of what a variant holds.
func SchemaOfVariant(col any) Column { return callColumns("schema_of_variant", col) }

// SchemaOfVariantAgg returns the type that holds all the variants of a group.
func SchemaOfVariantAgg(col any) Column { return callColumns("schema_of_variant_agg", col) }
