package userfunc

import (
	"errors"
	"fmt"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
)

// fatal marks an error that neither Retry nor NullOnError applies to, such as a result of the wrong type.
type fatal struct{ error }

// unfit marks input that does not fit a parameter, such as a null for an element of a []int64. It is not retried.
type unfit struct{ error }

// aborted is a panic of users' code, with its stack.
type aborted struct{ cause *errs.Error }

func (a aborted) Error() string { return a.cause.Error() }

func (a aborted) Unwrap() error { return a.cause }

// own returns err if it is this package's mark M. A mark that users' code wrapped does not count.
func own[M fatal | unfit | aborted](err any) (M, bool) {
	mark, ok := err.(M)
	return mark, ok
}

func engineError(err error) *errs.Error {
	e, _ := errors.AsType[*errs.Error](errs.Wrap(err))
	return e
}

// protect calls users' code, and returns its panic as an aborted.
func protect(call func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case series.Abort:
			err = aborted{errs.WithStack(errs.New("", "%w", value.Err))}
		case error:
			err = aborted{errs.WithStack(errs.New("", "panic: %w", value))}
		default:
			err = aborted{errs.WithStack(errs.New("", "panic: %v", value))}
		}
	}()
	return call()
}

// failure returns what protect returned as an engine error, after a phrase that says what failed.
func failure(what string, err error) *errs.Error {
	var failed *errs.Error
	if _, isPanic := own[aborted](err); isPanic {
		failed = engineError(fmt.Errorf("%s: %w", what, err)) // It keeps the stack of the panic.
	} else {
		failed = errs.WithStack(errs.New("", "%s: %w", what, err))
	}
	failed.Class = "FAILED_EXECUTE_UDF"
	return failed
}

// describe returns the failure of a call as users get it.
func (c *caller) describe(err error, j *job, call int) error {
	var described *errs.Error
	if marked, ok := own[fatal](err); ok {
		described = engineError(c.named(marked.error))
	} else if marked, ok := own[unfit](err); ok {
		described = engineError(c.named(marked.error))
	} else {
		described = failure("function `"+c.name+"` failed", err)
	}
	if j.input != nil {
		described.Input = j.input(call)
	}
	return described
}

// permanent is an error that users have marked as not worth a retry.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that must not be retried. Nil stays nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// isWorthRetrying reports whether another attempt could end otherwise.
func isWorthRetrying(err error) bool {
	_, isFatal := own[fatal](err)
	_, isPanic := own[aborted](err)
	_, isUnfit := own[unfit](err)
	_, isPermanent := errors.AsType[permanent](err)
	return !isFatal && !isPanic && !isUnfit && !isPermanent
}
