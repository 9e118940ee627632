package userfunc

import (
	"cmp"
	"math"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// maxConcurrency bounds the goroutines that one function may ask for.
const maxConcurrency = 1 << 16

// options are copied from a function to those that are derived from it, which therefore share limit, rate and memo.
type options struct {
	returns          *types.Type
	pure             bool
	nondeterministic bool
	nullOnError      bool
	// tries is set for the function that TryCall calls.
	tries     bool
	retries   int
	timeout   time.Duration
	batchRows int
	// limit has a place for each call that may be in flight.
	limit       chan struct{}
	rate        *rateLimiter
	memo        *memo
	interpreted bool
}

// inherit takes the options of a function that a factory built, where the factory has none of its own.
func (o *options) inherit(built options) {
	if !o.pure && !o.nondeterministic {
		o.pure, o.nondeterministic = built.pure, built.nondeterministic
	}
	if o.memo != nil {
		o.memo = newMemo(o.memo.capacity) // Another parameter gives other results.
	}
	o.interpreted = built.interpreted
	o.nullOnError = o.nullOnError || built.nullOnError
	o.returns = cmp.Or(o.returns, built.returns)
	o.retries = cmp.Or(o.retries, built.retries)
	o.timeout = cmp.Or(o.timeout, built.timeout)
	o.batchRows = cmp.Or(o.batchRows, built.batchRows)
	o.limit = cmp.Or(o.limit, built.limit)
	o.rate = cmp.Or(o.rate, built.rate)
	o.memo = cmp.Or(o.memo, built.memo)
}

// isPaced reports whether each call needs an attempt of its own.
func (o *options) isPaced() bool { return o.timeout > 0 || o.rate != nil }

// tolerates reports whether a failed call gives null, and lets the action go on.
func (o *options) tolerates() bool { return o.nullOnError || o.tries }

// rowsPerCall returns the most rows in one call of a batch function.
func (o *options) rowsPerCall(env *runenv.Env) int {
	return min(env.MaxRecordsPerBatch, cmp.Or(o.batchRows, math.MaxInt))
}

// Returns declares the result's type. Empty text declares nothing.
func (f *Function) Returns(ddl string) *Function {
	return f.with(func(f *Function) error {
		if ddl == "" {
			return nil
		}
		t, err := types.Parse(ddl)
		f.returns = &t
		return err
	})
}

// Pure lets one call serve equal inputs.
func (f *Function) Pure() *Function {
	return f.with(func(f *Function) error {
		f.pure, f.nondeterministic = true, false
		return nil
	})
}

// Nondeterministic keeps filters and limits behind the function.
func (f *Function) Nondeterministic() *Function {
	return f.with(func(f *Function) error {
		f.pure, f.nondeterministic = false, true
		return nil
	})
}

// Concurrency sets the most calls in flight.
func (f *Function) Concurrency(n int) *Function {
	return f.with(func(f *Function) error {
		if n < 1 || n > maxConcurrency {
			return errs.New("INVALID_PARAMETER_VALUE", "Concurrency must be from 1 to %d, but is %d", maxConcurrency, n)
		}
		f.limit = make(chan struct{}, n)
		return nil
	})
}

// Retry sets how often a call that returned an error is made again.
func (f *Function) Retry(n int) *Function {
	return f.with(func(f *Function) error {
		if n < 0 {
			return errs.New("INVALID_PARAMETER_VALUE", "Retry must not be negative, but is %d", n)
		}
		f.retries = n
		return nil
	})
}

// NullOnError makes a failed call give null.
func (f *Function) NullOnError() *Function {
	return f.with(func(f *Function) error {
		f.nullOnError = true
		return nil
	})
}

// Trying returns the function that gives f's errors beside its values, and so does not fail.
func (f *Function) Trying() *Function {
	return f.with(func(f *Function) error {
		f.tries = true
		return nil
	})
}

// Timeout sets how long the context of one attempt lasts.
func (f *Function) Timeout(d time.Duration) *Function {
	return f.with(func(f *Function) error {
		if d <= 0 {
			return errs.New("INVALID_PARAMETER_VALUE", "Timeout must be above zero, but is %v", d)
		}
		f.timeout = d
		return nil
	})
}

// RateLimit sets the most attempts in a second.
func (f *Function) RateLimit(perSecond float64) *Function {
	return f.with(func(f *Function) error {
		if !(perSecond > 0) || math.IsInf(perSecond, 0) {
			return errs.New("INVALID_PARAMETER_VALUE", "RateLimit must be a number above zero, but is %v", perSecond)
		}
		f.rate = newRateLimiter(perSecond)
		return nil
	})
}

// BatchSize sets the most rows in one call.
func (f *Function) BatchSize(rows int) *Function {
	return f.with(func(f *Function) error {
		if rows < 1 {
			return errs.New("INVALID_PARAMETER_VALUE", "BatchSize must be at least 1, but is %d", rows)
		}
		f.batchRows = rows
		return nil
	})
}

// Memoize keeps the results for so many arguments.
func (f *Function) Memoize(entries int) *Function {
	return f.with(func(f *Function) error {
		if entries < 1 {
			return errs.New("INVALID_PARAMETER_VALUE", "Memoize must keep at least 1 entry, but was given %d", entries)
		}
		f.memo = newMemo(entries)
		return nil
	})
}

// checkTimeout refuses a Timeout that could not reach the function.
func (f *Function) checkTimeout(s *signature) error {
	if f.timeout > 0 && !s.context {
		return errs.New("UNSUPPORTED_SIGNATURE",
			"Timeout works through the function's context, but %s takes none: make a context.Context its first parameter",
			s.goType)
	}
	return nil
}

// refuseRecovery is for functions whose failed call leaves nothing to start again from.
func (f *Function) refuseRecovery(form string) error {
	switch {
	case f.retries > 0 || f.nullOnError:
		return errs.New("UNSUPPORTED_FEATURE", "Retry and NullOnError do not apply to %s", form)
	case f.tries || f.isPaced():
		return errs.New("UNSUPPORTED_FEATURE", "TryCall, Timeout and RateLimit do not apply to %s", form)
	}
	return nil
}

// refuseRowOptions is for functions that do not give a value for each row. wholeGroups is set if they cannot take fewer rows.
func (f *Function) refuseRowOptions(wholeGroups bool) error {
	switch {
	case f.memo != nil:
		return errs.New("UNSUPPORTED_FEATURE", "Memoize applies only to row and batch functions")
	case wholeGroups && f.batchRows > 0:
		return errs.New("UNSUPPORTED_FEATURE", "BatchSize does not apply to a function that is called with a group")
	}
	return nil
}
