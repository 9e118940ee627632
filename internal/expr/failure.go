package expr

import "github.com/gleed/gleed/internal/columnar/types"

// These let the optimizer compute a built-in ahead of its guard. The argument has no user or nondeterministic function.

// NewAttempt returns e, or fallback for the rows on which e fails.
func NewAttempt(e Expr, fallback *Literal) Expr {
	if !Has(e, CanFail) {
		return e
	}
	return NewCall(&Op{Name: "attempt", Result: e.Type(), Impl: Attempt}, e, fallback)
}

var mayHoldOp = &Op{Name: "may_hold", Result: types.Boolean, Impl: MayHold}

// NewMayHold returns a condition that cannot fail, and keeps at least the rows for which term is true or fails.
func NewMayHold(term Expr) Expr { return NewCall(mayHoldOp, term) }

// CatchesFailure reports whether op is Attempt or MayHold.
func (op *Op) CatchesFailure() bool {
	form, _ := op.Impl.(Form)
	return form == Attempt || form == MayHold
}

// AsKey returns e as a join key that cannot fail, if the only way in which e fails is an overflow. Such a key is null,
// which is right, since a number that its type cannot hold equals none that it can.
func AsKey(e Expr) (key Expr, ok bool) {
	ok = !Has(e, User|Nondeterministic)
	Walk(e, func(e Expr) bool {
		if call, isCall := e.(*Call); isCall && call.Traits&CanFail != 0 && !call.OnlyOverflows {
			ok = false
		}
		return ok && Has(e, CanFail)
	})
	if !ok {
		return nil, false
	}
	return NewAttempt(e, Null(e.Type())), true
}
