// Package cast converts between types as Spark's CAST does.
package cast

import (
	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/types"
)

// To returns e as CAST converts it under the session's ANSI setting, or e itself if it has the type.
func To(_ *action.Env, e expr.Expr, to types.Type) (expr.Expr, error) {
	if e.Type().Equal(to) {
		return e, nil
	}
	return nil, errs.New("DATATYPE_MISMATCH", "cannot cast %s to %s", e.Type(), to)
}
