package functions

// Trim removes spaces, or any of the characters in chars, from both ends. As in PySpark, a string chars is a column
// name: write Lit("xy") for the characters themselves.
func Trim(col any, chars ...any) Column { return trim("trim", col, chars) }

// Ltrim is Trim for the start only.
func Ltrim(col any, chars ...any) Column { return trim("ltrim", col, chars) }

// Rtrim is Trim for the end only.
func Rtrim(col any, chars ...any) Column { return trim("rtrim", col, chars) }

// trim puts the optional characters first, where SQL has them.
func trim(name string, col any, chars []any) Column { return callOptional(name, chars, col) }

// Upper converts to upper case.
func Upper(col any) Column { return callColumns("upper", col) }

// Ucase is Upper.
func Ucase(col any) Column { return callColumns("ucase", col) }

// Lower converts to lower case.
func Lower(col any) Column { return callColumns("lower", col) }

// Lcase is Lower.
func Lcase(col any) Column { return callColumns("lcase", col) }

// InitCap converts to lower case, with a capital at the start and after each space.
func InitCap(col any) Column { return callColumns("initcap", col) }

// Length returns the characters in a string, or the bytes in binary.
func Length(col any) Column { return callColumns("length", col) }

// CharLength is Length.
func CharLength(col any) Column { return callColumns("char_length", col) }

// CharacterLength is Length.
func CharacterLength(col any) Column { return callColumns("character_length", col) }

// OctetLength returns the bytes in a string or binary.
func OctetLength(col any) Column { return callColumns("octet_length", col) }

// BitLength returns the bits in a string or binary.
func BitLength(col any) Column { return callColumns("bit_length", col) }

// Btrim is Trim.
func Btrim(col any, chars ...any) Column { return callOptional("btrim", []any{col}, chars...) }

// Concat joins strings, binary values or arrays. It is null if any of them is.
func Concat(cols ...any) Column { return CallFunction("concat", cols...) }

// ConcatWs joins strings, and the elements of arrays, with sep between them. It passes over nulls.
func ConcatWs(sep string, cols ...any) Column {
	return CallFunction("concat_ws", append([]any{Lit(sep)}, cols...)...)
}

// Elt returns the input after the first whose number, from 1, the first gives.
func Elt(inputs ...any) Column { return CallFunction("elt", inputs...) }

// Substring returns length characters from pos, which counts from 1, or from the end if it is negative.
func Substring(str, pos, length any) Column { return callColumns("substring", str, pos, length) }

// Substr is Substring, by default to the end.
func Substr(str, pos any, length ...any) Column {
	return callOptional("substr", []any{str, pos}, length...)
}

// SubstringIndex returns what precedes the count-th delim or, for a negative count, what follows that one from the end.
func SubstringIndex(str any, delim string, count int) Column {
	return callColumns("substring_index", str, Lit(delim), count)
}

// Left returns the first characters.
func Left(str, length any) Column { return callColumns("left", str, length) }

// Right returns the last characters.
func Right(str, length any) Column { return callColumns("right", str, length) }

// SplitPart returns a part between delimiters, counting from 1, or from the end if partNum is negative.
func SplitPart(src, delimiter, partNum any) Column {
	return callColumns("split_part", src, delimiter, partNum)
}

// Contains reports whether right occurs in left.
func Contains(left, right any) Column { return callColumns("contains", left, right) }

// StartsWith reports whether str begins with prefix.
func StartsWith(str, prefix any) Column { return callColumns("startswith", str, prefix) }

// EndsWith reports whether str ends with suffix.
func EndsWith(str, suffix any) Column { return callColumns("endswith", str, suffix) }

// Instr returns the position of substr in str, from 1, or 0. A string substr is a literal.
func Instr(str, substr any) Column { return callColumns("instr", str, Lit(substr)) }

// Locate returns the first position of substr in str from pos on, counting from 1, or 0.
func Locate(substr string, str any, pos ...int) Column {
	return callOptional("locate", []any{Lit(substr), str}, lits(pos)...)
}

// Position is Locate with columns for all its arguments.
func Position(substr, str any, start ...any) Column {
	return callOptional("position", []any{substr, str}, start...)
}

// FindInSet returns the position of str in a comma-separated list, from 1, or 0.
func FindInSet(str, list any) Column { return callColumns("find_in_set", str, list) }

// Like reports whether all of str matches a SQL pattern, in which _ is any character and % any text. A string
// escapeChar is a literal.
func Like(str, pattern any, escapeChar ...any) Column {
	return callOptional("like", []any{str, pattern}, lits(escapeChar)...)
}

// ILike is Like that ignores case.
func ILike(str, pattern any, escapeChar ...any) Column {
	return callOptional("ilike", []any{str, pattern}, lits(escapeChar)...)
}

// Lpad cuts to length characters, or fills the start up to that many. A string pad is a literal.
func Lpad(col, length, pad any) Column { return callColumns("lpad", col, length, Lit(pad)) }

// Rpad is Lpad that fills the end.
func Rpad(col, length, pad any) Column { return callColumns("rpad", col, length, Lit(pad)) }

// Repeat returns a string n times over.
func Repeat(col, n any) Column { return callColumns("repeat", col, n) }

// Reverse reverses the characters of a string, or the elements of an array.
func Reverse(col any) Column { return callColumns("reverse", col) }

// Replace replaces each occurrence of search, or removes it.
func Replace(src, search any, replacement ...any) Column {
	return callOptional("replace", []any{src, search}, replacement...)
}

// Translate replaces each character of matching by the one at its place in replacement, or removes it if there is none.
func Translate(col any, matching, replacement string) Column {
	return callColumns("translate", col, Lit(matching), Lit(replacement))
}

// Overlay replaces length characters from pos; by default, as many as the replacement has.
func Overlay(src, replacement, pos any, length ...any) Column {
	return callOptional("overlay", []any{src, replacement, pos}, length...)
}

// Mask replaces capitals by X, small letters by x and digits by n. The optional constants are the characters for
// capitals, small letters, digits and all others; nil keeps a class.
func Mask(col any, chars ...any) Column { return callOptional("mask", []any{col}, chars...) }

// Quote puts a string in single quotes, with a backslash before each one in it.
func Quote(col any) Column { return callColumns("quote", col) }

// ASCII returns the code point of the first character, or 0.
func ASCII(col any) Column { return callColumns("ascii", col) }

// Char returns the character whose code is col modulo 256.
func Char(col any) Column { return callColumns("char", col) }

// Chr is Char.
func Chr(col any) Column { return callColumns("chr", col) }

// Soundex returns the four-character code of how an English name sounds.
func Soundex(col any) Column { return callColumns("soundex", col) }

// Levenshtein returns the fewest edits that turn one string into the other, or -1 if that is above the threshold.
func Levenshtein(left, right any, threshold ...int) Column {
	return callOptional("levenshtein", []any{left, right}, lits(threshold)...)
}

// FormatString fills in a format as Java's String.format does.
func FormatString(format string, cols ...any) Column {
	return CallFunction("format_string", append([]any{Lit(format)}, cols...)...)
}

// Printf is FormatString with a column for the format.
func Printf(format any, cols ...any) Column {
	return CallFunction("printf", append([]any{format}, cols...)...)
}

// FormatNumber writes a number with commas between thousands and d decimal places.
func FormatNumber(col any, d int) Column { return callColumns("format_number", col, d) }

// ToChar writes a number, a date, a timestamp or binary in a format.
func ToChar(col, format any) Column { return callColumns("to_char", col, format) }

// ToVarchar is ToChar.
func ToVarchar(col, format any) Column { return callColumns("to_varchar", col, format) }

// ToNumber reads a decimal in a constant format, such as Lit("$9,999.99").
func ToNumber(col, format any) Column { return callColumns("to_number", col, format) }

// TryToNumber is ToNumber that gives null for text that does not match.
func TryToNumber(col, format any) Column { return callColumns("try_to_number", col, format) }

// Base64 writes binary in base 64, in lines of 76 characters.
func Base64(col any) Column { return callColumns("base64", col) }

// Unbase64 reads base 64 as binary.
func Unbase64(col any) Column { return callColumns("unbase64", col) }

// Encode converts a string to bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.
func Encode(col any, charset string) Column { return callColumns("encode", col, Lit(charset)) }

// Decode is the inverse of Encode.
func Decode(col any, charset string) Column { return callColumns("decode", col, Lit(charset)) }

// ToBinary reads a string as binary, in a constant format: hex, which is the default, base64 or utf-8.
func ToBinary(col any, format ...any) Column { return callOptional("to_binary", []any{col}, format...) }

// TryToBinary is ToBinary that gives null for malformed text.
func TryToBinary(col any, format ...any) Column {
	return callOptional("try_to_binary", []any{col}, format...)
}

// IsValidUTF8 reports whether a string is well-formed UTF-8.
func IsValidUTF8(str any) Column { return callColumns("is_valid_utf8", str) }

// MakeValidUTF8 replaces each malformed sequence by U+FFFD.
func MakeValidUTF8(str any) Column { return callColumns("make_valid_utf8", str) }

// ValidateUTF8 returns str, and fails if it is not well-formed UTF-8.
func ValidateUTF8(str any) Column { return callColumns("validate_utf8", str) }

// TryValidateUTF8 returns str, or null if it is not well-formed UTF-8.
func TryValidateUTF8(str any) Column { return callColumns("try_validate_utf8", str) }

// URLEncode escapes a string as an HTML form does.
func URLEncode(str any) Column { return callColumns("url_encode", str) }

// URLDecode is the inverse of URLEncode.
func URLDecode(str any) Column { return callColumns("url_decode", str) }

// TryURLDecode is URLDecode that gives null for a malformed escape.
func TryURLDecode(str any) Column { return callColumns("try_url_decode", str) }

// ParseURL returns a part of a URL: PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF. With QUERY and a
// key, it returns that parameter.
func ParseURL(url, part any, key ...any) Column {
	return callOptional("parse_url", []any{url, part}, key...)
}

// TryParseURL is ParseURL that gives null for a malformed URL.
func TryParseURL(url, part any, key ...any) Column {
	return callOptional("try_parse_url", []any{url, part}, key...)
}
