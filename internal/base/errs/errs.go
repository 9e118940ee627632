// Package errs holds the error type that every layer returns.
package errs

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
)

// Error is the engine's form of dataframe.Error. It unwraps to its cause.
type Error struct {
	// Class is Spark's error class where Spark has one: "DIVIDE_BY_ZERO", "UNRESOLVED_COLUMN".
	Class string
	// Input is the row or group key on which a user function failed. Only %+v prints it, as it may be private.
	Input []any

	message string
	site    string
	// expression is the one that failed at run time.
	expression string
	stack      []byte
	cause      error
}

// New returns an error of a class, which may be empty. A %w in format sets the cause.
func New(class, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Class: class, message: formatted.Error(), cause: formatted}
}

// Error returns the class, the message and, where they are known, the expression and the call that caused it.
func (e *Error) Error() string {
	text := e.message
	if e.Class != "" {
		text = "[" + e.Class + "] " + text
	}
	if e.expression != "" {
		text += " (in `" + e.expression + "`)"
	}
	if e.site != "" {
		text += " (at " + e.site + ")"
	}
	return text
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// Format prints the message; %+v adds the failing input and the stack.
func (e *Error) Format(s fmt.State, verb rune) {
	_, _ = fmt.Fprintf(s, fmt.FormatString(s, verb), e.Error())
	if verb != 'v' || !s.Flag('+') {
		return
	}
	if e.Input != nil {
		_, _ = fmt.Fprintf(s, "\ninput: %v", e.Input)
	}
	if e.stack != nil {
		_, _ = io.WriteString(s, "\n"+string(e.stack))
	}
}

// WithStack records the calling goroutine's stack in e, and returns e.
func WithStack(e *Error) *Error {
	e.stack = debug.Stack()
	return e
}

// Wrap returns err as an *Error, keeping the class of any that it wraps. Nil stays nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return from(err)
}

func from(err error) *Error {
	inner, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return &Error{message: err.Error(), cause: err}
	case error(inner) == err: //nolint:errorlint // Identity is the question: nothing was added around it.
		return inner
	}
	outer := *inner
	outer.message, outer.cause = strings.Replace(err.Error(), "["+inner.Class+"] ", "", 1), err
	outer.expression, outer.site = "", "" // The message has them now.
	return &outer
}

// At names the user's call that caused err, unless err names one already.
func At(err error, site fmt.Stringer) error {
	if err == nil {
		return nil
	}
	located := *from(err)
	if located.site == "" {
		located.site = site.String()
	}
	return &located
}

// In names the expression that failed and the user's call that it is in, unless err names a place already.
func In(err error, expression, site string) error {
	located := *from(err)
	if located.expression == "" && located.site == "" {
		located.expression, located.site = expression, site
	}
	return &located
}

// ClassOf returns the class of err, or "".
func ClassOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return ""
}

// Message returns the text of err without its class.
func Message(err error) string { return strings.TrimPrefix(err.Error(), "["+ClassOf(err)+"] ") }

// Recover turns a panic into *err, when deferred. Every goroutine that the library starts defers it.
// A panic with an *Error is how a size limit is reported from code that returns no error.
func Recover(err *error) {
	switch value := recover().(type) {
	case nil:
	case *Error:
		*err = value
	default:
		*err = WithStack(New("INTERNAL_ERROR", "%v", value))
	}
}
