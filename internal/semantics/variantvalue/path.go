package variantvalue

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
)

// Path leads to a part of a variant: $.a['b'][0].
type Path []step

// step is a field or, if index is not negative, an element.
type step struct {
	name  string
	index int
}

var stepSyntax = regexp.MustCompile(`^(?:\[(\d{1,9})\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\])`)

// ParsePath reads $ followed by any of .name, ['name'], ["name"] and [0].
func ParsePath(text string) (Path, error) {
	var path Path
	rest, ok := strings.CutPrefix(text, "$")
	for ok && rest != "" {
		parts := stepSyntax.FindStringSubmatch(rest)
		if ok = parts != nil; !ok {
			break
		}
		next := step{strings.Clone(parts[2] + parts[3] + parts[4]), -1}
		if parts[1] != "" {
			next.index, _ = strconv.Atoi(parts[1])
		}
		path, rest = append(path, next), rest[len(parts[0]):]
	}
	if !ok {
		return nil, errs.New("INVALID_VARIANT_GET_PATH",
			"%.200q is not a path: write $, and then any of .name, ['name'] and [0]", text)
	}
	return path, nil
}

// AppendKeyStep writes the step to a field.
func AppendKeyStep(path []byte, name string) []byte {
	switch {
	case name != "" && !strings.ContainsAny(name, ".["):
		return fmt.Appendf(path, ".%s", name)
	case strings.Contains(name, "'"):
		return fmt.Appendf(path, `["%s"]`, name)
	}
	return fmt.Appendf(path, "['%s']", name)
}

// Find returns the part of v that the path leads to, if there is one.
func (p Path) Find(v Value) (_ Value, found bool) {
	for _, s := range p {
		switch kind := v.Kind(); {
		case kind == Object && s.index < 0:
			fields := v.Container()
			if v, found = fields.Field(s.name); !found {
				return v, false
			}
		case kind == Array && s.index >= 0:
			elements := v.Container()
			if s.index >= elements.Len {
				return v, false
			}
			v = elements.At(s.index)
		default:
			return v, false
		}
	}
	return v, true
}
