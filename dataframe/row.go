package dataframe

import (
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
