package dataframe

import (
	"fmt"

	"github.com/gleed/gleed/internal/base/errs"
)

// Error is what errors.As finds in every error of this library. It unwraps to its cause, so errors.Is finds a user
// function's own error, context.Canceled or fs.ErrNotExist.
type Error struct {
	// Class is Spark's error class where Spark has one: "DIVIDE_BY_ZERO", "UNRESOLVED_COLUMN". It may be empty.
	Class string
	// Input is the row or group key on which a user function failed. Only %+v prints it, as it may be private.
	Input []any

	detail errs.Error
}

func init() {
	errs.SetPublicType(func(e *errs.Error) *Error { return &Error{Class: e.Class, Input: e.Input, detail: *e} })
}

// inner returns the engine's form of e, with any change that the caller has made to its fields.
func (e *Error) inner() *errs.Error {
	inner := e.detail
	inner.Class, inner.Input = e.Class, e.Input
	return &inner
}

// Error returns the class, the message and, where it is known, the line of the caller's program that is at fault.
func (e *Error) Error() string { return e.inner().Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.detail.Unwrap() }

// Format prints the message. The verb %+v adds the failing input and, after a panic, the stack.
func (e *Error) Format(s fmt.State, verb rune) { e.inner().Format(s, verb) }

// As is for errors.As. It lets the engine keep the class of an error that a user function passes on.
func (e *Error) As(target any) bool {
	inner, ok := target.(**errs.Error)
	if ok {
		*inner = e.inner()
	}
	return ok
}

var (
	errClosed     = errs.New("", "the session is closed")
	errNilContext = errs.New("", "the context is nil")
	errNilFrame   = errs.New("", "the DataFrame is nil: frames come from a Session")
)
