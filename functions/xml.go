package functions

// FromXML reads an XML element as a struct. The schema is DDL, or a constant Column such as [SchemaOfXML].
// What is malformed is null, unless the option "mode" is "FAILFAST".
func FromXML(col, schema any, options ...map[string]string) Column {
	return callOptional("from_xml", []any{col, Lit(schema)}, lits(options)...)
}

// ToXML writes a struct as an XML element.
func ToXML(col any, options ...map[string]string) Column {
	return callOptional("to_xml", []any{col}, lits(options)...)
}

// SchemaOfXML returns the type of a constant XML text, in DDL. A string is a literal.
func SchemaOfXML(xml any, options ...map[string]string) Column {
	return callOptional("schema_of_xml", []any{Lit(xml)}, lits(options)...)
}

// XPath returns the text of each node that matches, as an array. A string path is a literal.
func XPath(xml, path any) Column { return callColumns("xpath", xml, Lit(path)) }

// XPathString returns the text of the first node that matches. A string path is a literal.
func XPathString(xml, path any) Column { return callColumns("xpath_string", xml, Lit(path)) }

// XPathBoolean returns whether a node matches, or the condition holds. A string path is a literal.
func XPathBoolean(xml, path any) Column { return callColumns("xpath_boolean", xml, Lit(path)) }

// XPathShort returns the first match as a smallint. A string path is a literal.
func XPathShort(xml, path any) Column { return callColumns("xpath_short", xml, Lit(path)) }

// XPathInt returns the first match as an int. A string path is a literal.
func XPathInt(xml, path any) Column { return callColumns("xpath_int", xml, Lit(path)) }

// XPathLong returns the first match as a bigint. A string path is a literal.
func XPathLong(xml, path any) Column { return callColumns("xpath_long", xml, Lit(path)) }

// XPathFloat returns the first match as a float. A string path is a literal.
func XPathFloat(xml, path any) Column { return callColumns("xpath_float", xml, Lit(path)) }

// XPathDouble returns the first match as a double. A string path is a literal.
func XPathDouble(xml, path any) Column { return callColumns("xpath_double", xml, Lit(path)) }
