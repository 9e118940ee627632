package vector

import "github.com/gleed/gleed/internal/columnar/types"

// MaxBatchBytes is the size at which rows that belong to no action end a batch. An action has its own BatchBytes.
const MaxBatchBytes = 16 << 20

// Batch is some rows of a table. It may have rows and no columns.
type Batch struct {
	Columns []*Vector
	Rows    int
	Origin
}

// Origin says where a batch's rows came from. Operators that keep order pass it on.
type Origin struct {
	// Morsel is the sequence number of the unit of work. One worker pushes all of a morsel's batches, in order.
	Morsel    int
	Partition int
	File      string // for input_file_name
}

// Freeze returns a copy of b that may be kept, and freezes its columns.
func (b *Batch) Freeze() *Batch {
	kept := &Batch{Columns: make([]*Vector, len(b.Columns)), Rows: b.Rows, Origin: b.Origin}
	for i, column := range b.Columns {
		kept.Columns[i] = column.Freeze()
	}
	return kept
}

// Slice returns a view of rows from to to.
func (b *Batch) Slice(from, to int) *Batch {
	part := &Batch{Columns: make([]*Vector, len(b.Columns)), Rows: to - from, Origin: b.Origin}
	for i, column := range b.Columns {
		part.Columns[i] = column.Slice(from, to)
	}
	return part
}

// Pick returns a batch of the columns at the given positions.
func (b *Batch) Pick(positions []int) *Batch {
	picked := &Batch{Columns: make([]*Vector, len(positions)), Rows: b.Rows, Origin: b.Origin}
	for i, position := range positions {
		picked.Columns[i] = b.Columns[position]
	}
	return picked
}

// TakeBatch returns the given rows of b.
func (a *Arena) TakeBatch(b *Batch, rows []int32) *Batch {
	return &Batch{Columns: a.TakeAll(b.Columns, rows), Rows: len(rows), Origin: b.Origin}
}

// TakeAll returns the given rows of each column.
func (a *Arena) TakeAll(columns []*Vector, rows []int32) []*Vector {
	taken := make([]*Vector, len(columns))
	for i, column := range columns {
		taken[i] = a.Take(column, rows)
	}
	return taken
}

// FlattenAll returns the columns, all flat.
func (a *Arena) FlattenAll(columns []*Vector) []*Vector {
	flat := make([]*Vector, len(columns))
	for i, column := range columns {
		flat[i] = a.Flatten(column)
	}
	return flat
}

// ConcatBatches joins batches whose columns have the given types, as Concat does.
func (a *Arena) ConcatBatches(columnTypes []types.Type, batches []*Batch) *Batch {
	out := &Batch{Columns: make([]*Vector, len(columnTypes))}
	for _, b := range batches {
		out.Rows += b.Rows
	}
	parts := make([]*Vector, len(batches))
	for c, t := range columnTypes {
		for i, b := range batches {
			parts[i] = b.Columns[c]
		}
		out.Columns[c] = a.Concat(t, parts)
	}
	return out
}

// Divide cuts a sequence of batches into runs of the given number of rows; the last may be shorter.
func Divide(batches []*Batch, rows int) [][]*Batch {
	var runs [][]*Batch
	room := 0
	for _, b := range batches {
		for from := 0; from < b.Rows; {
			if room == 0 {
				runs, room = append(runs, nil), rows
			}
			part, n := b, min(room, b.Rows-from)
			if n < b.Rows {
				part = b.Slice(from, from+n)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], part)
			from, room = from+n, room-n
		}
	}
	return runs
}

// Types returns the types of the columns.
func Types(columns []*Vector) []types.Type {
	result := make([]types.Type, len(columns))
	for i, column := range columns {
		result[i] = column.Type
	}
	return result
}
