package settings

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
)

//go:embed spark.txt
var sparkKeyList string

// sparkKey is a key of Spark SQL's that changes nothing here.
type sparkKey struct {
	value string
	// isFixed is set if another value would change answers in Spark.
	isFixed bool
}

var sparkKeys = sync.OnceValue(func() map[string]sparkKey {
	keys := map[string]sparkKey{}
	for line := range strings.Lines(sparkKeyList) {
		if at := strings.IndexAny(line, "=~"); at > 0 && line[0] != '#' {
			keys["spark.sql."+line[:at]] = sparkKey{strings.TrimSpace(line[at+1:]), line[at] == '='}
		}
	}
	return keys
})

func (k sparkKey) check(key, text string) error {
	text = strings.TrimSpace(text)
	if _, err := parseBool(k.value); err == nil {
		if _, err := parseBool(text); err != nil {
			return errs.New("INVALID_CONF_VALUE", "%q is not a valid value for %s: %w", text, key, err)
		}
	}
	if k.isFixed && !strings.EqualFold(text, k.value) {
		return errs.New("UNSUPPORTED_FEATURE", "the embedded engine implements %s only as %q, not as %q", key, k.value, text)
	}
	return nil
}
