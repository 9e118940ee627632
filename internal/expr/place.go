package expr

import "github.com/gleed/gleed/internal/base/errs"

// Place is where a user wrote a call. It is asked only once the call has failed.
type Place interface {
	// Describe returns the expression as it was written, and the line of the user's program, if that is known.
	Describe() (expression, site string)
}

// Placed returns e with the place on each of its calls that may fail and has none yet.
func Placed(e Expr, place Place) Expr {
	if !Has(e, Unplaced) {
		return e
	}
	e = MapChildren(e, func(child Expr) Expr { return Placed(child, place) })
	call, ok := e.(*Call)
	if !ok || !call.needsPlace() {
		return e
	}
	op := *call.Op
	op.Place = place
	return NewCall(&op, call.Args...)
}

func (op *Op) needsPlace() bool {
	switch op.Impl.(type) {
	case *Aggregate, *Generator, *WindowFunction:
		return op.Place == nil
	}
	return op.Place == nil && op.Traits&(CanFail|User) != 0
}

// Locate adds the operation's place to an error from computing it. Nil stays nil.
func (op *Op) Locate(err error) error {
	// An error without a class is a signal, such as the end of the action, and not the fault of a call.
	if err == nil || op.Place == nil || errs.ClassOf(err) == "" {
		return err
	}
	expression, site := op.Place.Describe()
	return errs.In(err, expression, site)
}
