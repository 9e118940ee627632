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
		c.values.AppendRow(v, row)
		row = c.values.Len - 1
	}
	c.of[group] = int32(row)
}

// tidy drops the values that have been replaced, once they are most of all.
func (c *choices) tidy() {
	if c.values.Len < 2*len(c.of)+1024 {
		return
	}
	old := c.values
	c.values = newChoices(old.Type).values
	for group, row := range c.of {
		if row != 0 {
			c.set(int32(group), old, int(row))
		}
	}
}

func (c *choices) Result(from, to int) (*vector.Vector, error) {
	return (*vector.Arena)(nil).Take(c.values, c.of[from:to]), nil
}

func (c *choices) Size() int64 { return c.states.Size() + c.values.Size() }
