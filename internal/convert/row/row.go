// Package row holds one row of a result as Go values.
package row

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
)

// Row is one row of a result, or one value of a struct column.
type Row struct {
	names  []string
	values []any
}

// Like is Row and the types that are declared as it.
type Like interface {
	~struct {
		names  []string
		values []any
	}
}

// New returns a row of the values. Rows may share names.
func New(names []string, values []any) Row { return Row{names, values} }

// Names returns the names of r's columns, which are read-only.
func Names(r Row) []string { return r.names }

// Values returns the values in column order. Nil is null.
func (r Row) Values() []any { return r.values }

// Get returns the value of the named column. Case is ignored, unless it tells two columns apart.
func (r Row) Get(name string) (any, error) {
	i, err := Find(r.names, name)
	if err != nil {
		return nil, err
	}
	return r.values[i], nil
}

// AsMap returns the values by their names. Of columns with one name, the last counts.
func (r Row) AsMap() map[string]any {
	values := make(map[string]any, len(r.names))
	for i, name := range r.names {
		values[name] = r.values[i]
	}
	return values
}

// String returns the row as Row(id=1, name="Ali", mark=NULL).
func (r Row) String() string {
	parts := make([]string, len(r.values))
	for i, value := range r.values {
		switch value.(type) {
		case nil:
			parts[i] = r.names[i] + "=NULL"
		case string:
			parts[i] = fmt.Sprintf("%s=%q", r.names[i], value)
		case json.RawMessage:
			parts[i] = fmt.Sprintf("%s=%s", r.names[i], value)
		default:
			parts[i] = fmt.Sprintf("%s=%v", r.names[i], value)
		}
	}
	return "Row(" + strings.Join(parts, ", ") + ")"
}

// Find returns the position of name among names: the one spelled the same or, failing that, the same but for case.
func Find(names []string, name string) (int, error) {
	return FindBy(names, name, func(a, b string) bool { return a == b }, strings.EqualFold)
}

// FindBy is Find with the given tests of likeness, strictest first.
func FindBy(names []string, name string, tests ...func(a, b string) bool) (int, error) {
	for _, alike := range tests {
		matches := func(other string) bool { return alike(other, name) }
		i := slices.IndexFunc(names, matches)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(names[i+1:], matches) {
			return 0, errs.New("AMBIGUOUS_REFERENCE", "more than one column is called `%s`", name)
		}
		return i, nil
	}
	return 0, errs.New("UNRESOLVED_COLUMN", "there is no column `%s`.%s", name, errs.Suggest(name, names))
}
