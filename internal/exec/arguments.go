package exec

import "github.com/gleed/gleed/internal/columnar/vector"

// Argument is a constant or, if that is nil, a column of the input.
type Argument struct {
	Constant *vector.Vector
	Column   int
}

// Arguments are those of an aggregate or a window function.
type Arguments []Argument

// Of returns the arguments for b's rows. They are flat, apart from constants after the first argument.
func (args Arguments) Of(arena *vector.Arena, b *vector.Batch) []*vector.Vector {
	values := make([]*vector.Vector, len(args), len(args)+1)
	for i, arg := range args {
		if arg.Constant == nil {
			values[i] = arena.Flatten(b.Columns[arg.Column])
		} else if values[i] = arg.Constant.Repeat(0, b.Rows); i == 0 {
			values[i] = arena.Flatten(values[i])
		}
	}
	return values
}

// FirstPositions returns 0 to n-1.
func FirstPositions(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}
