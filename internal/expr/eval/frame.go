package eval

import "github.com/gleed/gleed/internal/columnar/vector"

// frame is the rows that an expression runs on: a batch, or a selection from a parent frame.
type frame struct {
	rows    int
	columns []*vector.Vector // by slot; a selection gathers them on first use
	arena   *vector.Arena

	parent    *frame
	selection []int32
}

func (f *frame) column(slot int) *vector.Vector {
	if f.columns[slot] == nil {
		f.columns[slot] = f.arena.Take(f.parent.column(slot), f.selection)
	}
	return f.columns[slot]
}

// locate returns where the value of a column for one of f's rows is, without gathering the column.
func (f *frame) locate(slot int, row int32) (column *vector.Vector, at int) {
	for ; f.columns[slot] == nil; f = f.parent {
		row = f.selection[row]
	}
	return f.columns[slot], int(row)
}

// child returns a frame of the given rows of f, which may repeat.
func (f *frame) child(rows []int32) *frame {
	return &frame{rows: len(rows), columns: make([]*vector.Vector, len(f.columns)), arena: f.arena, parent: f, selection: rows}
}

// narrow returns a frame of an ascending selection of f's rows.
func (f *frame) narrow(rows []int32) *frame {
	if len(rows) == f.rows {
		return f
	}
	return f.child(rows)
}

// rebased returns f as a selection straight from an ancestor, so that a column is gathered once, not at each level.
func (f *frame) rebased(ancestor *frame) *frame {
	if f.rows == 0 || f == ancestor || f.parent == ancestor {
		return f
	}
	return ancestor.child(f.rowsIn(ancestor))
}

// rowsIn returns the positions of f's rows in an ancestor, or in f itself.
func (f *frame) rowsIn(ancestor *frame) []int32 {
	if f == ancestor {
		return f.arena.Sequence(f.rows)
	}
	rows := f.selection
	for up := f.parent; up != ancestor; up = up.parent {
		rows = f.arena.Pick(up.selection, rows)
	}
	return rows
}

type columnNode int

func (slot columnNode) eval(f *frame) (*vector.Vector, error) { return f.column(int(slot)), nil }

type literalNode struct{ constant *vector.Vector }

func (n *literalNode) eval(f *frame) (*vector.Vector, error) {
	if n.constant.Len != f.rows {
		n.constant = n.constant.Repeat(0, f.rows)
	}
	return n.constant, nil
}
