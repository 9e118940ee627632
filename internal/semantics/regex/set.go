package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// span is a range of code points, both ends included.
type span struct{ lo, hi rune }

// set is a character class: spans in order that do not touch.
type set []span

var everything = set{{0, unicode.MaxRune}}

// setOf returns the set whose spans' ends are each pair of characters.
func setOf(ends string) set {
	var s set
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return union(s)
}

func setOfTables(tables ...*unicode.RangeTable) set {
	var s set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, s.hi)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (s set) negated() set {
	var others set
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			others = append(others, span{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, span{next, unicode.MaxRune})
	}
	return others
}

func (s set) intersect(other set) set { return union(s.negated(), other.negated()).negated() }

func (s set) contains(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(s span, r rune) int { return cmp.Compare(s.hi, r) })
	return i < len(s) && s[i].lo <= r
}

// lastCased is the highest code point that has another case.
var lastCased = rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)

// folded adds the other cases of the characters up to limit.
func (s set) folded(limit rune) set {
	var others set
	for _, r := range s {
		for c := r.lo; c <= min(r.hi, limit); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= limit {
					others = append(others, span{other, other})
				}
			}
		}
	}
	return union(s, others)
}

var (
	terminators     = setOf("\n\n\r\r\u0085\u0085\u2028\u2029")
	horizontalSpace = setOf("  \t\t\u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
	verticalSpace   = union(terminators, setOf("\v\f"))
)

// posixClasses are ASCII only, unless the flag U is on.
var posixClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
	"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09afAF",
	"Space": "  \t\r", "Word": "azAZ09__",
}

// unicodeProperty returns the tables of a binary property, or of the Unicode form of a POSIX class.
func unicodeProperty(name string) []*unicode.RangeTable {
	type tables = []*unicode.RangeTable
	alphabetic := tables{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "alpha", "alphabetic":
		return alphabetic
	case "alnum":
		return append(alphabetic, unicode.Nd)
	case "word":
		return append(alphabetic, unicode.Nd, unicode.M, unicode.Pc, unicode.Join_Control)
	case "letter":
		return tables{unicode.L}
	case "letterordigit":
		return tables{unicode.L, unicode.Nd}
	case "lower", "lowercase":
		return tables{unicode.Ll, unicode.Other_Lowercase}
	case "upper", "uppercase":
		return tables{unicode.Lu, unicode.Other_Uppercase}
	case "titlecase":
		return tables{unicode.Lt}
	case "digit":
		return tables{unicode.Nd}
	case "punct", "punctuation":
		return tables{unicode.P}
	case "cntrl", "control":
		return tables{unicode.Cc}
	case "space", "whitespace":
		return tables{unicode.White_Space}
	case "xdigit", "hexdigit":
		return tables{unicode.Nd, unicode.Hex_Digit}
	case "ideographic":
		return tables{unicode.Ideographic}
	}
	return nil
}

// blocks are the Unicode blocks that \p{In...} knows.
var blocks = map[string]span{
	"basiclatin": {0, 0x7f}, "latin1supplement": {0x80, 0xff}, "latinextendeda": {0x100, 0x17f},
	"latinextendedb": {0x180, 0x24f}, "combiningdiacriticalmarks": {0x300, 0x36f}, "greek": {0x370, 0x3ff},
	"cyrillic": {0x400, 0x4ff}, "hebrew": {0x590, 0x5ff}, "arabic": {0x600, 0x6ff}, "devanagari": {0x900, 0x97f},
	"thai": {0xe00, 0xe7f}, "latinextendedadditional": {0x1e00, 0x1eff}, "generalpunctuation": {0x2000, 0x206f},
	"currencysymbols": {0x20a0, 0x20cf}, "hiragana": {0x3040, 0x309f}, "katakana": {0x30a0, 0x30ff},
	"cjkunifiedideographs": {0x4e00, 0x9fff}, "hangulsyllables": {0xac00, 0xd7af}, "emoticons": {0x1f600, 0x1f64f},
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// propertySet returns the set that \p{name} stands for, or nil.
func propertySet(name string, unicodeClasses bool) set {
	if key, value, ok := strings.Cut(name, "="); ok {
		if name = "Is" + value; key == "blk" || key == "block" {
			name = "In" + value
		}
	}
	if block, ok := strings.CutPrefix(name, "In"); ok {
		if s, ok := blocks[strings.ToLower(withoutSeparators.Replace(block))]; ok {
			return set{s}
		}
		return nil
	}
	name, prefixed := strings.CutPrefix(strings.Replace(name, "java", "Is", 1), "Is")
	if tables := unicodeProperty(name); tables != nil && (prefixed || unicodeClasses) {
		return setOfTables(tables...)
	}
	if ends, ok := posixClasses[name]; ok {
		return setOf(ends)
	}
	if table := unicode.Categories[name]; table != nil {
		return setOfTables(table)
	}
	for script, table := range unicode.Scripts {
		if prefixed && strings.EqualFold(script, name) {
			return setOfTables(table)
		}
	}
	return nil
}
