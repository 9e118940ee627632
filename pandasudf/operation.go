package pandasudf

import (
	"fmt"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// A class is the types that an operation takes. The engine would cast the others, where pandas refuses them.
type class struct {
	name     string
	includes func(types.Type) bool
}

var (
	numbers   = class{"numbers", types.Type.IsNumeric}
	texts     = class{"strings", func(t types.Type) bool { return t.Kind == types.KindString }}
	booleans  = class{"booleans", func(t types.Type) bool { return t.Kind == types.KindBoolean }}
	datetimes = class{"dates or timestamps", types.Type.IsDatetime}
	ordered   = class{"values that have an order", types.Type.Orderable}
	amounts   = class{"numbers, times or intervals", func(t types.Type) bool { return t.IsNumeric() || t.IsDatetime() || t.IsInterval() }}
)

// need returns s, or a failure if the operation does not take its type.
func (s Series) need(operation string, c class) Series {
	if t := s.inner().Vector().Type; t.Kind != types.KindVoid && !c.includes(t) {
		return failed(errs.New("DATATYPE_MISMATCH", "Series.%s takes %s, but got %s", operation, c.name, t))
	}
	return s
}

// operand returns other as a Series of s's length.
func (s Series) operand(other any) Series {
	if given, ok := other.(Series); ok {
		return given
	}
	return Series(series.Scalar(other, s.inner().Vector().Len))
}

// missing returns s with NaN as null.
func (s Series) missing() Series {
	if s.Err() != nil {
		return s
	}
	return s.with(series.WithoutNaN(s.inner().Vector()))
}

func (s Series) apply(op series.Operation, others ...Series) Series {
	args := append(make([]series.Series, 0, 4), s.inner())
	for _, other := range others {
		args = append(args, other.inner())
	}
	return Series(op.Apply(args...))
}

// call runs a built-in on s and others.
func (s Series) call(builtin string, others ...Series) Series {
	return s.apply(series.Operation{Name: builtin}, others...)
}

// callWith runs a built-in on s and literals, which it may build into its kernel.
func (s Series) callWith(builtin string, values ...any) Series {
	name := []byte(builtin)
	var literals []expr.Expr
	for _, e := range argument.Values(values...) {
		switch e := e.(type) {
		case *unresolved.Literal:
			literals = append(literals, &expr.Literal{Value: e.Value})
			if e.Value.Type.IsNested() {
				return s.call(builtin, failed(errs.New("DATATYPE_MISMATCH", "expected a scalar, but got %s", e.Value.Type)))
			}
			name = fmt.Appendf(name, " %s%q", e.Value.Type.String(), e.Value.Data)
		case *unresolved.Invalid:
			return s.call(builtin, failed(e.Err))
		default:
			return s.call(builtin, failed(errs.New("DATATYPE_MISMATCH", "a Series works with scalars, not with a Column")))
		}
	}
	return s.apply(series.Operation{Name: string(name), Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return b.Call(builtin, append(args, literals...)...)
	}})
}
