package dftest

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// mostPairs bounds the search among rows that differ only in their numbers, and that sorting did not pair.
const mostPairs = 1 << 22

// unmatched pairs the rows in any order, and returns those that are left.
func (o options) unmatched(rows [2][]dataframe.Row) (left []difference) {
	groups := map[string][2][]candidate{}
	for side := range rows {
		for position, r := range rows[side] {
			c := candidate{difference: difference{side, position, r}}
			rest := govalue.Fingerprint(r, func(x float64) { c.numbers = append(c.numbers, x) })
			group := groups[rest]
			group[side] = append(group[side], c)
			groups[rest] = group
		}
	}
	for _, group := range groups {
		left = append(left, o.unmatchedAmong(group[0], group[1])...)
	}
	slices.SortFunc(left, func(a, b difference) int { return cmp.Or(a.side-b.side, a.position-b.position) })
	return left
}

// candidate is a row with the numbers in it that a tolerance applies to.
type candidate struct {
	difference
	numbers []float64
}

func byNumbers(a, b candidate) int { return slices.Compare(a.numbers, b.numbers) }

func (o options) unmatchedAmong(got, want []candidate) []difference {
	slices.SortFunc(got, byNumbers)
	slices.SortFunc(want, byNumbers)
	var restOfGot, restOfWant []candidate
	for len(got) > 0 && len(want) > 0 {
		switch {
		case o.tolerance.Equal(got[0].row, want[0].row):
			got, want = got[1:], want[1:]
		case byNumbers(got[0], want[0]) < 0:
			restOfGot, got = append(restOfGot, got[0]), got[1:]
		default:
			restOfWant, want = append(restOfWant, want[0]), want[1:]
		}
	}
	got, want = append(restOfGot, got...), append(restOfWant, want...)
	if len(got)*len(want) <= mostPairs {
		// A difference within the tolerance, in an early column, may have changed the order.
		got = slices.DeleteFunc(got, func(g candidate) bool {
			match := slices.IndexFunc(want, func(w candidate) bool { return o.tolerance.Equal(g.row, w.row) })
			if match >= 0 {
				want = slices.Delete(want, match, match+1)
			}
			return match >= 0
		})
	}
	return lo.Map(append(got, want...), func(c candidate, _ int) difference { return c.difference })
}
