package jsonfn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

// options is a function's last argument. Reading an option makes it known, and check then refuses the others.
type options struct {
	b      expr.Binder
	values map[string]string // by name in lower case
	known  []string
	err    error
}

// newOptions reads the constant map among the given arguments, of which there is one or none.
func newOptions(b expr.Binder, args []expr.Expr) *options {
	o := &options{b: b, values: map[string]string{}}
	if len(args) == 0 {
		return o
	}
	given := b.Constant(args[0])
	if given == nil || given.Type.Kind != types.KindMap || given.IsNull(0) {
		o.fail("they must be a constant map")
		return o
	}
	names, values := given.Children[0].Children[0], given.Children[0].Children[1]
	for i, end := given.Span(0); i < end; i++ {
		if !given.Type.Equal(types.Map(types.String, types.String)) || values.IsNull(i) {
			o.fail("their names and values must be strings")
			break
		}
		o.values[strings.ToLower(names.Str(i))] = values.Str(i)
	}
	return o
}

func (o *options) fail(format string, args ...any) {
	o.keep(errs.New("INVALID_OPTIONS", "cannot use the options of `%s`: %s", o.b.Name(), fmt.Sprintf(format, args...)))
}

func (o *options) keep(err error) { o.err = cmp.Or(o.err, err) }

func (o *options) text(name, fallback string) string {
	o.known = append(o.known, name)
	value, given := o.values[strings.ToLower(name)]
	delete(o.values, strings.ToLower(name))
	return lo.Ternary(given, value, fallback)
}

func (o *options) flag(name string, fallback bool) bool {
	value := strings.ToLower(o.text(name, strconv.FormatBool(fallback)))
	if value != "true" && value != "false" {
		o.fail("%s must be true or false, not %q", name, value)
	}
	return value == "true"
}

// character returns an option of one ASCII character, or 0 if it is empty.
func (o *options) character(name, fallback string) byte {
	value := o.text(name, fallback)
	if len(value) > 1 {
		o.fail("%s must be one ASCII character, not %q", name, value)
	}
	return (value + "\x00")[0]
}

// check returns the first error, or refuses an option that was not read.
func (o *options) check() error {
	if len(o.values) > 0 {
		o.fail("%s is not among those that it takes: %s", slices.Min(slices.Collect(maps.Keys(o.values))), strings.Join(o.known, ", "))
	}
	return o.err
}

func (o *options) timeFormats(use datepattern.Use) jsonvalue.TimeFormats {
	formats := jsonvalue.TimeFormats{Zone: o.b.Env().Zone, Now: o.b.Env().Start}
	if name := o.text("timeZone", ""); name != "" {
		location, err := calendar.LoadZone(name)
		o.keep(err)
		formats.Zone = location
	}
	for i, name := range []string{"dateFormat", "timestampFormat", "timestampNTZFormat"} {
		if text := o.text(name, ""); text != "" {
			pattern, err := datepattern.Compile(text, use)
			o.keep(err)
			formats.Patterns[types.KindDate+types.Kind(i)] = pattern
		}
	}
	return formats
}
