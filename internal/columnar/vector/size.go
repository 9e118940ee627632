package vector

// Size returns the bytes that v's rows take, without a dictionary, which is shared.
func (v *Vector) Size() int64 {
	if v.IsConstant() {
		return v.RangeSize(0, 1)
	}
	return v.RangeSize(0, v.Len)
}

// RangeSize is Size for the stored rows from to to.
func (v *Vector) RangeSize(from, to int) int64 {
	rows := int64(to - from)
	var size int64
	if v.Nulls != nil {
		size = rows
	}
	switch {
	case v.Dict != nil:
		return size + 4*rows
	case v.Offsets == nil:
		for _, field := range v.Children {
			size += field.RangeSize(from, to)
		}
		return size + rows*int64(v.Type.Width())
	case v.Children == nil:
		return size + 4*rows + int64(v.Offsets[to]-v.Offsets[from])
	}
	return size + 4*rows + v.Children[0].RangeSize(int(v.Offsets[from]), int(v.Offsets[to]))
}

// RowSize returns the bytes that row i takes when it is flat.
func (v *Vector) RowSize(i int) int64 {
	values, at := v.Resolve(i)
	return values.RangeSize(at, at+1)
}

// widestRow returns a bound on the bytes that a copy of any one row takes in v's encoding.
func (v *Vector) widestRow() int64 {
	var widest int64
	switch {
	case v.Len == 0 || v.IsConstant():
	case v.Dict != nil:
		widest = 4
	case v.Offsets == nil:
		widest = 1 + int64(v.Type.Width())
		for _, field := range v.Children {
			widest += field.widestRow()
		}
	case v.Children == nil:
		for i, end := range v.Offsets[1:] {
			widest = max(widest, 5+int64(end-v.Offsets[i]))
		}
	default:
		for i := range v.Len {
			widest = max(widest, v.RangeSize(i, i+1))
		}
	}
	return widest
}

// Size returns the bytes that b's rows take.
func (b *Batch) Size() (size int64) {
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

// FlatSize estimates the bytes that v would take if it were flat. A dictionary's entries count as equally common.
func (v *Vector) FlatSize() int64 {
	switch {
	case v.Dict != nil:
		return v.Dict.Size() * int64(v.Len) / int64(v.Dict.Len)
	case v.IsConstant():
		return v.Size() * int64(v.Len)
	}
	return v.Size()
}

// FlatSize estimates the bytes that b would take without dictionaries and constants.
func (b *Batch) FlatSize() (size int64) {
	for _, v := range b.Columns {
		size += v.FlatSize()
	}
	return size
}

// Gauge tells how many rows can be taken from a batch at once, although some may be far larger than the rest.
type Gauge struct {
	columns []*Vector
	widest  int64
}

// NewGauge measures the rows of b.
func NewGauge(b *Batch) Gauge {
	g := Gauge{columns: b.Columns}
	for _, v := range b.Columns {
		g.widest += v.widestRow()
	}
	return g
}

// Fitting returns how many of the first rows have copies that fit in so many bytes, and at least one if there is one.
// A negative row number stands for a row of nulls.
func (g Gauge) Fitting(rows []int32, bytes int64) int {
	if g.widest*int64(len(rows)) <= bytes {
		return len(rows)
	}
	for n, row := range rows {
		for _, v := range g.columns {
			if row >= 0 && !v.IsConstant() {
				bytes -= v.RangeSize(int(row), int(row)+1)
			}
		}
		if bytes < 0 {
			return max(n, 1)
		}
	}
	return len(rows)
}

// Splitter cuts batches so that no piece is too large when it is flattened. It belongs to one goroutine.
type Splitter struct {
	// dictionaries has, for each column, the last dictionary that it had.
	dictionaries []measuredDictionary
}

type measuredDictionary struct {
	entries *Vector
	widest  int64
}

// Each emits b in pieces of one row, or of at most so many bytes.
func (s *Splitter) Each(b *Batch, bytes int64, emit func(*Batch) error) error {
	size := s.flatSize(b, bytes)
	if size <= bytes || b.Rows == 1 {
		return emit(b)
	}
	step := int(max(1, int64(b.Rows)*bytes/size/2))
	for from := 0; from < b.Rows; from += step {
		if err := s.Each(b.Slice(from, min(from+step, b.Rows)), bytes, emit); err != nil {
			return err
		}
	}
	return nil
}

// flatSize is exact, except that it may overstate a column that is well within the bound.
func (s *Splitter) flatSize(b *Batch, bound int64) (size int64) {
	for c, v := range b.Columns {
		if v.Dict == nil {
			size += v.FlatSize()
		} else if most := s.widestEntry(c, v.Dict) * int64(v.Len); most <= bound/8 {
			size += most
		} else {
			for i := range v.Len {
				size += v.RowSize(i)
			}
		}
	}
	return size
}

func (s *Splitter) widestEntry(column int, entries *Vector) int64 {
	for len(s.dictionaries) <= column {
		s.dictionaries = append(s.dictionaries, measuredDictionary{})
	}
	d := &s.dictionaries[column]
	if d.entries != entries {
		*d = measuredDictionary{entries, entries.widestRow()}
	}
	return d.widest
}
