package functions

// RLike reports whether a Java regular expression matches somewhere in str. As in PySpark, a string regexp is a column
// name: write Lit for a pattern.
func RLike(str, regexp any) Column { return callColumns("rlike", str, regexp) }

// Regexp is RLike.
func Regexp(str, regexp any) Column { return callColumns("regexp", str, regexp) }

// RegexpLike is RLike.
func RegexpLike(str, regexp any) Column { return callColumns("regexp_like", str, regexp) }

// RegexpReplace replaces each match of a Java regular expression. A string pattern or replacement is a literal. In the
// replacement, $1 and ${name} are groups, and a backslash quotes.
func RegexpReplace(col, pattern, replacement any) Column {
	return callColumns("regexp_replace", col, Lit(pattern), Lit(replacement))
}

// RegexpExtract returns a group of the first match, or an empty string. Group 0 is the whole match.
func RegexpExtract(str any, pattern string, idx int) Column {
	return callColumns("regexp_extract", str, Lit(pattern), idx)
}

// RegexpExtractAll returns an array with a group of each match, by default the first. A string regexp is a column name.
func RegexpExtractAll(str, regexp any, idx ...any) Column {
	return callOptional("regexp_extract_all", []any{str, regexp}, idx...)
}

// RegexpCount returns the number of matches. A string regexp is a column name.
func RegexpCount(str, regexp any) Column { return callColumns("regexp_count", str, regexp) }

// RegexpSubstr returns the first match, or null. A string regexp is a column name.
func RegexpSubstr(str, regexp any) Column { return callColumns("regexp_substr", str, regexp) }

// RegexpInstr returns the position of the first match, from 1, or 0. A string regexp is a column name.
func RegexpInstr(str, regexp any, idx ...any) Column {
	return callOptional("regexp_instr", []any{str, regexp}, idx...)
}

// Split returns the parts between the matches of a Java regular expression. A string pattern is a literal. A positive
// limit bounds the number of parts.
func Split(str, pattern any, limit ...any) Column {
	return callOptional("split", []any{str, Lit(pattern)}, limit...)
}
