package dataframe

import (
	"sync/atomic"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Observation takes the aggregates of one [DataFrame.Observe]. It is safe for concurrent use.
type Observation struct {
	inner  unresolved.Observation
	isUsed atomic.Bool
}

// NewObservation returns an observation that has a name in plans and errors.
func NewObservation(name string) *Observation {
	return &Observation{inner: unresolved.Observation{Name: name}}
}

// Get returns the aggregates of the first action on the observed frame that succeeded. Until there is one, it is an error.
func (o *Observation) Get() (Row, error) {
	if o == nil {
		return Row{}, errs.Public(errs.New("", "the Observation is nil"))
	}
	result := o.inner.Result.Load()
	if result == nil {
		return Row{}, errs.Public(errs.New("NO_OBSERVE_BEFORE_GET",
			"observation `%s` has no result, since no action on the frame that Observe returned has completed", o.inner.Name))
	}
	rows, err := govalue.Rows[Row](result.Schema, result.Row, result.Zone)
	if err != nil {
		return Row{}, errs.Public(err)
	}
	return rows[0], nil
}

// Observe computes aggregates over the rows that pass this point during the next action, with no second pass. No later filter
// moves ahead of it, but under a limit only the rows that were computed pass. The aggregates may not be DISTINCT.
func (df *DataFrame) Observe(o *Observation, aggs ...any) *DataFrame {
	exprs := argument.Columns(aggs...)
	switch {
	case o == nil:
		return df.fail("", "Observe got a nil Observation")
	case len(exprs) == 0:
		return df.fail("CANNOT_BE_EMPTY", "Observe needs at least one aggregate")
	case o.isUsed.Swap(true):
		return df.fail("REUSE_OBSERVATION", "observation `%s` was given to Observe before: make a new one", o.inner.Name)
	}
	return df.derive(&unresolved.Observe{Unary: df.input(), Exprs: exprs, Observation: &o.inner})
}
