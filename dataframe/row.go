package dataframe

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/convert/row"
)

// Row is one row of a result, or one value of a struct column.
type Row row.Row

func init() { govalue.SetRowType[Row]() }

// Values returns the values in column order. Nil is null.
func (r Row) Values() []any { return row.Row(r).Values() }

// Get returns the value of the named column. Case is ignored, unless it tells two columns apart.
func (r Row) Get(name string) (any, error) {
	value, err := row.Row(r).Get(name)
	return value, errs.Public(err)
}

// String returns the row as Row(id=1, name="Ali", mark=NULL).
func (r Row) String() string { return row.Row(r).String() }

// Columns returns the names of the columns, in order.
func (r Row) Columns() []string { return slices.Clone(row.Names(row.Row(r))) }

// AsMap returns the values by their columns' names. Of columns with one name, it has the last. A struct's value stays a Row.
func (r Row) AsMap() map[string]any { return row.Row(r).AsMap() }

// Equal reports whether the rows have the same names, and values of the same types that are equal. Null equals null, and NaN
// equals NaN. Decimals are equal whatever their scales, and times whatever their zones.
func (r Row) Equal(other Row) bool { return govalue.Tolerance{}.Equal(r, other) }

// MarshalJSON returns the row as an object, in column order. Decimals are numbers, binary values are base64, and dates and times
// are ISO 8601. NaN, infinities and intervals, which JSON lacks, are text.
func (r Row) MarshalJSON() ([]byte, error) { return govalue.AppendJSON(nil, r) }
