package kit

import (
	"fmt"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Failure makes the error for a row that a kernel cannot compute. A nil Failure makes the row null instead.
type Failure func(args []*vector.Vector, row int) error

// Fail returns a Failure of a class. Each %s in format stands for the row's value of the next argument, and %[2]s
// for that of the second.
func Fail(class, format string) Failure {
	return func(args []*vector.Vector, row int) error {
		values := make([]any, len(args))
		for i, arg := range args {
			values[i] = Quote(arg, row)
		}
		// An explicit index at the end lets the format leave arguments out.
		return errs.New(class, format+"%.0[1]s", values...)
	}
}

// If returns f if strict is set, and otherwise nil: f.If(env.ANSI).
func (f Failure) If(strict bool) Failure {
	if strict {
		return f
	}
	return nil
}

// Quote returns a row's value for a message.
func Quote(v *vector.Vector, row int) string {
	text := valuetext.AppendValue(nil, v, row, valuetext.Style{Show: true})
	if v.Type.Kind == types.KindString && !v.IsNull(row) {
		return fmt.Sprintf("'%.200s'", text)
	}
	return fmt.Sprintf("%.200s", text)
}
