package pandasudf

// Trim removes the spaces at both ends, as the built-in trim does.
func (s Series) Trim() Series { return s.need("Trim", texts).call("trim") }

// Upper returns the strings in upper case.
func (s Series) Upper() Series { return s.need("Upper", texts).call("upper") }

// Lower returns the strings in lower case.
func (s Series) Lower() Series { return s.need("Lower", texts).call("lower") }

// Length returns the number of characters in each string.
func (s Series) Length() Series { return s.need("Length", texts).call("length") }

// Prepend puts prefix before each string.
func (s Series) Prepend(prefix string) Series {
	return s.operand(prefix).call("concat", s.need("Prepend", texts))
}

// Concat puts other after each string.
func (s Series) Concat(other any) Series { return s.binary("Concat", texts, "concat", other) }

// Contains returns the mask of the strings that contain text, which is not a pattern.
func (s Series) Contains(text string) Series { return s.binary("Contains", texts, "contains", text) }

// StartsWith returns the mask of the strings that start with prefix.
func (s Series) StartsWith(prefix string) Series {
	return s.binary("StartsWith", texts, "startswith", prefix)
}

// EndsWith returns the mask of the strings that end with suffix.
func (s Series) EndsWith(suffix string) Series {
	return s.binary("EndsWith", texts, "endswith", suffix)
}

// Substr returns up to length characters from position pos, which counts from 1 or, if negative, from the end.
func (s Series) Substr(pos, length int) Series {
	return s.need("Substr", texts).callWith("substring", pos, length)
}

// Replace replaces every occurrence of text, which is not a pattern.
func (s Series) Replace(text, replacement string) Series {
	return s.need("Replace", texts).callWith("replace", text, replacement)
}

// RLike returns the mask of the strings in which a regular expression, in the built-ins' syntax, finds a match.
func (s Series) RLike(pattern string) Series {
	return s.need("RLike", texts).callWith("rlike", pattern)
}

// RegexpReplace replaces every match of pattern. $1 in replacement is the first group.
func (s Series) RegexpReplace(pattern, replacement string) Series {
	return s.need("RegexpReplace", texts).callWith("regexp_replace", pattern, replacement)
}

// RegexpExtract returns a group of the first match, or "" if there is none. Group 0 is the whole match.
func (s Series) RegexpExtract(pattern string, group int) Series {
	return s.need("RegexpExtract", texts).callWith("regexp_extract", pattern, group)
}
