package pandasudf

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
)

func (s Series) compare(builtin string, other any) Series {
	return s.missing().call(builtin, s.operand(other).missing())
}

// Eq returns the mask of s == other. Like every comparison it is null where either side is missing, and a null in a
// mask counts as false.
func (s Series) Eq(other any) Series { return s.compare("=", other) }

// Ne returns the mask of s != other.
func (s Series) Ne(other any) Series { return s.compare("!=", other) }

// Lt returns the mask of s < other.
func (s Series) Lt(other any) Series { return s.compare("<", other) }

// Le returns the mask of s <= other.
func (s Series) Le(other any) Series { return s.compare("<=", other) }

// Gt returns the mask of s > other.
func (s Series) Gt(other any) Series { return s.compare(">", other) }

// Ge returns the mask of s >= other.
func (s Series) Ge(other any) Series { return s.compare(">=", other) }

// Between returns the mask of low <= s <= high.
func (s Series) Between(low, high any) Series { return s.Ge(low).And(s.Le(high)) }

// IsIn returns the mask of the rows that equal one of the scalars. A slice among them is spread.
func (s Series) IsIn(values ...any) Series { return s.missing().callWith("in", values...) }

// And returns the mask of the rows that are in both.
func (s Series) And(other Series) Series { return s.binary("And", booleans, "and", other) }

// Or returns the mask of the rows that are in either.
func (s Series) Or(other Series) Series { return s.binary("Or", booleans, "or", other) }

// Not inverts a mask. A null stays null.
func (s Series) Not() Series { return s.need("Not", booleans).call("not") }

// IsNA returns the mask of the rows that are null or NaN.
func (s Series) IsNA() Series { return s.missing().call("isnull") }

// NotNA returns the mask of the rows that are neither null nor NaN.
func (s Series) NotNA() Series { return s.missing().call("isnotnull") }

// Where keeps the values where mask is true, and takes other, which may be nil, elsewhere.
func (s Series) Where(mask Series, other any) Series {
	return mask.need("Where", booleans).call("if", s, s.operand(other))
}

// FillNull takes other where s is null or NaN.
func (s Series) FillNull(other any) Series { return s.missing().call("coalesce", s.operand(other)) }

// Clip moves values below low up to it, and values above high down to it. A nil bound is no bound.
func (s Series) Clip(low, high any) Series {
	raised := s.operand(low).Where(s.Lt(low), s)
	return s.operand(high).Where(raised.Gt(high), raised)
}

// Filter returns the rows where mask is true.
func (s Series) Filter(mask Series) Series {
	rows, err := selection(mask, s.inner().Vector().Len)
	if err = cmp.Or(s.Err(), err); err != nil {
		return failed(err)
	}
	return s.with((*vector.Arena)(nil).Take(s.read(), rows))
}

// selection returns the rows where a mask, which must have n, is true.
func selection(mask Series, n int) ([]int32, error) {
	if err := mask.need("Filter", booleans).Err(); err != nil {
		return nil, err
	}
	if mask.Len() != n {
		return nil, errs.New("LENGTH_SHOULD_BE_THE_SAME", "a mask of %d rows cannot filter %d", mask.Len(), n)
	}
	var fresh *vector.Arena
	return fresh.Where(fresh.Truth(mask.read()), true), nil
}
