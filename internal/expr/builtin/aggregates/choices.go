package aggregates

import (
	"bytes"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// choices is the part of an accumulator that keeps one value of any type for each group, without pointers.
// A group's state is the row of values that has it. Row 0 is null, and stands for no choice.
type choices struct {
	states[int32]
	values *vector.Vector
	// tidied is the size of values when it last had only those in use.
	tidied int64
	// lastCopy lets groups that choose the same value in turn share one copy, as the frames of a window do.
	lastCopy origin
}

type origin struct {
	vector *vector.Vector
	row    int
}

func newChoices(t types.Type) choices {
	values := vector.New(t, 0)
	values.AppendNull()
	return choices{values: values}
}

func (c *choices) has(group int32) bool { return c.of[group] != 0 }

// compare orders a value that is not null against a group's choice.
func (c *choices) compare(v *vector.Vector, row int, group int32) int {
	if v.IsFlat() && v.Type.Storage() == types.StoreBytes {
		return bytes.Compare(v.Bytes(row), c.values.Bytes(int(c.of[group])))
	}
	return vector.Compare(v, row, c.values, int(c.of[group]))
}

func (c *choices) set(group int32, v *vector.Vector, row int) {
	if v != c.values {
		if source := (origin{v, row}); source != c.lastCopy {
			c.values.AppendRow(v, row)
			c.lastCopy = source
		}
		row = c.values.Len - 1
	}
	c.of[group] = int32(row)
}

// tidy starts each Update. It drops the values that have been replaced, once they may be most of all.
func (c *choices) tidy() {
	const spareValues, spareBytes = 1024, 1 << 20
	c.lastCopy = origin{} // A borrowed vector may have other values by now.
	if c.values.Len < 2*len(c.of)+spareValues && c.values.Size() < 2*c.tidied+spareBytes {
		return
	}
	old, moved := c.values, make([]int32, c.values.Len)
	c.values = newChoices(old.Type).values
	for group, row := range c.of {
		if row != 0 && moved[row] == 0 {
			moved[row] = int32(c.values.Len)
			c.values.AppendRow(old, int(row))
		}
		c.of[group] = moved[row]
	}
	c.tidied = c.values.Size()
}

// Chosen implements expr.Chooser.
func (c *choices) Chosen(from, to int) (*vector.Vector, []int32) { return c.values, c.of[from:to] }

func (c *choices) Result(from, to int) (*vector.Vector, error) {
	return (*vector.Arena)(nil).Take(c.Chosen(from, to)), nil
}

func (c *choices) Size() int64 { return c.states.Size() + c.values.Size() }
