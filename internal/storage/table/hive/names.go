// Package hive reads and writes datasets whose folders are named key=value, in any format.
package hive

import (
	"encoding/hex"
	"path"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/store"
)

// nullValue stands in a folder's name for null, and for the empty string.
const nullValue = "__HIVE_DEFAULT_PARTITION__"

// level is one folder of a path, unescaped. An empty value is null.
type level struct{ key, value string }

func parseLevel(folder string) (_ level, ok bool) {
	key, value, ok := strings.Cut(folder, "=")
	if value == nullValue {
		value = ""
	}
	return level{unescape(key), unescape(value)}, ok && key != ""
}

// folder returns the level's name. In the value, it also escapes the characters that more picks.
func (l level) folder(more func(rune) bool) string {
	key := escape(l.key, func(i int, _ rune) bool { return i == 0 && l.key[0] == '.' }) // That would hide the folder.
	if l.value == "" {
		return key + "=" + nullValue
	}
	return key + "=" + escape(l.value, func(i int, r rune) bool {
		// Windows drops a dot from the end of a name.
		return more(r) || i == 0 && l.value == nullValue || runtime.GOOS == "windows" && r == '.' && i == len(l.value)-1
	})
}

// escape writes as %XX what Spark does, NUL, bytes that are not UTF-8, and the ASCII characters that more picks.
func escape(text string, more func(i int, r rune) bool) string {
	special := "\"#%'*/:=?\\\x7f{[]^"
	if runtime.GOOS == "windows" {
		special += " <>|"
	}
	var out []byte
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 && (r < ' ' || r == utf8.RuneError || strings.ContainsRune(special, r) || more(i, r)) {
			out = valuetext.AppendHex(append(out, '%'), text[i])
		} else {
			out = append(out, text[i:i+size]...)
		}
		i += size
	}
	return string(out)
}

// unescape leaves a % that two hexadecimal digits do not follow, as Spark does and url.PathUnescape does not.
func unescape(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if decoded, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				out, i = append(out, decoded...), i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}

// levelsOf returns the key=value folders that a file is in, below the path that was read.
func levelsOf(f store.File) (levels []level) {
	for folder := range strings.SplitSeq(path.Dir(f.Rel), "/") {
		if l, ok := parseLevel(folder); ok {
			levels = append(levels, l)
		}
	}
	return levels
}

// KeysOf returns the columns by which a file is partitioned.
func KeysOf(f store.File) []string {
	return lo.Map(levelsOf(f), func(l level, _ int) string { return l.key })
}

// FolderOf returns the name of the folder for one value of a partition column.
func FolderOf(column string, value *vector.Vector, zone *time.Location) string {
	return level{column, textOf(value, 0, valuetext.Style{Zone: zone})}.folder(func(rune) bool { return false })
}

// SameFolder reports whether two names stand for the same value, however they are escaped.
func SameFolder(a, b string) bool {
	x, _ := parseLevel(a)
	y, _ := parseLevel(b)
	return strings.EqualFold(x.key, y.key) && x.value == y.value
}
