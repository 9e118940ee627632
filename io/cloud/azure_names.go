package cloud

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The Azure driver of gocloud.dev respells some characters of a key: t=10%3A00 is stored as t=10__0x25__3A00. So it
// cannot reach what Spark has written under such a name. Gleed stores a key as it is wherever Azure allows, but must
// also find what was written through that driver.

var (
	escape        = regexp.MustCompile(`__0x([0-9a-fA-F]{1,6})__`)
	leadingEscape = regexp.MustCompile(`^` + escape.String())
	// unstorable matches what Azure refuses in a name, or takes for a slash.
	unstorable = regexp.MustCompile(`[\x00-\x1f\x7f\\]|\.\./`)
)

// azureNames returns the names under which a key may be stored, starting with that for a new blob.
func azureNames(key string) []string {
	respelled := respell(key)
	if respelled == key || unstorable.MatchString(key) || azureKey(key) != key {
		return []string{respelled}
	}
	return []string{key, respelled}
}

// azureKey returns the key of a stored name.
func azureKey(name string) string {
	if !strings.Contains(name, "__0x") {
		return name
	}
	key := escape.ReplaceAllStringFunc(name, func(escaped string) string {
		code, _ := strconv.ParseInt(escape.FindStringSubmatch(escaped)[1], 16, 32) // The pattern has checked it.
		return string(rune(code))
	})
	if respell(key) != name {
		return name
	}
	return key
}

// respell goes backwards, because an underscore is escaped if it would start an escape in the result.
func respell(key string) (name string) {
	for i, c := range slices.Backward([]byte(key)) {
		plain := key[i:i+1] + name
		isSpecial := c < ' ' || strings.IndexByte("\"#%?\\\x7f", c) >= 0 || strings.HasSuffix(key[:i+1], "../")
		if isSpecial || c == '_' && leadingEscape.MatchString(plain) {
			name = fmt.Sprintf("__%#x__%s", c, name)
		} else {
			name = plain
		}
	}
	return name
}
