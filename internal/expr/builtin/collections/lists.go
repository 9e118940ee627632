package collections

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// span returns the positions of a row's elements in the child of an array or map. There are none if the list, or the
// kernel's result, is null.
func span(c *expr.Context, list *vector.Vector, row int) (start, end int32) {
	i := list.Index(row)
	if c.IsNull(row) || list.IsNull(row) {
		return list.Offsets[i], list.Offsets[i]
	}
	return list.Offsets[i], list.Offsets[i+1]
}

// countElements returns the number of elements in all the rows' spans.
func countElements(c *expr.Context, list *vector.Vector) (n int) {
	for row := range c.Rows {
		start, end := span(c, list, row)
		n += int(end - start)
	}
	return n
}

// trimmed returns a list whose child has nothing before its first row or after its last. It is constant if list is.
func trimmed(a *vector.Arena, list *vector.Vector) *vector.Vector {
	last := len(list.Offsets) - 1
	first, end := list.Offsets[0], list.Offsets[last]
	if first == 0 && int(end) == list.Children[0].Len {
		return list
	}
	out := a.New(list.Type, last)
	for i, offset := range list.Offsets {
		out.Offsets[i] = offset - first
	}
	out.Children[0] = list.Children[0].Slice(int(first), int(end))
	if out.AddNulls(list.Nulls); list.IsConstant() {
		return out.Repeat(0, list.Len)
	}
	return out
}

// packed returns a flat list whose child holds just the elements of the rows' spans. It has no null marks.
func packed(c *expr.Context, list *vector.Vector) *vector.Vector {
	n := countElements(c, list)
	if list.IsFlat() && n == int(list.Offsets[list.Len]-list.Offsets[0]) {
		return trimmed(c.Arena, list.WithoutNulls())
	}
	checkSize(c, list.Children[0], n)
	out, picked := c.Arena.New(list.Type, c.Rows), c.Arena.Indices(n)[:0]
	for row := range c.Rows {
		start, end := span(c, list, row)
		picked = appendRange(picked, start, end)
		out.Offsets[row+1] = int32(len(picked))
	}
	out.Children[0] = c.Arena.Take(list.Children[0], picked)
	return out
}

// parents returns the row that each element of a packed list belongs to.
func parents(a *vector.Arena, list *vector.Vector) []int32 {
	rows := a.Indices(list.Children[0].Len)[:0]
	for row := range list.Len {
		rows = appendRepeated(rows, int32(row), int(list.Offsets[row+1]-list.Offsets[row]))
	}
	return rows
}

// positions returns the place, from 0, of each element of a packed list within its row.
func positions(a *vector.Arena, list *vector.Vector) *vector.Vector {
	out := a.New(types.Int, list.Children[0].Len)
	places := vector.Values[int32](out)[:0]
	for row := range list.Len {
		places = appendRange(places, 0, list.Offsets[row+1]-list.Offsets[row])
	}
	return out
}

func appendRange(dst []int32, from, to int32) []int32 {
	for i := from; i < to; i++ {
		dst = append(dst, i)
	}
	return dst
}

func appendRepeated(dst []int32, value int32, times int) []int32 {
	for range times {
		dst = append(dst, value)
	}
	return dst
}

// absent stands for a null among row numbers.
const absent = -1

// take returns the given rows of v, flat.
func take(a *vector.Arena, v *vector.Vector, rows []int32) *vector.Vector {
	if slices.Contains(rows, absent) {
		v = a.TakeOrNull(v, rows)
	} else {
		v = a.Take(v, rows)
	}
	return a.Flatten(v)
}

// gather returns a list for each row, of the rows of source that pick appends. size is about how many those are in all.
func gather(c *expr.Context, source *vector.Vector, size int, pick func(picked []int32, row int) []int32) *vector.Vector {
	checkSize(c, source, size)
	out, picked := c.Result(), c.Arena.Indices(size)[:0]
	for row := range c.Rows {
		if !c.IsNull(row) {
			picked = pick(picked, row)
		}
		out.Offsets[row+1] = int32(len(picked))
	}
	out.Children[0] = take(c.Arena, source, picked)
	return out
}

// keeping returns the elements of each row for whose position in the child keep is true.
func keeping(c *expr.Context, list *vector.Vector, keep func(element int32, row int) bool) *vector.Vector {
	return gather(c, list.Children[0], countElements(c, list), func(picked []int32, row int) []int32 {
		for i, end := span(c, list, row); i < end; i++ {
			if keep(i, row) {
				picked = append(picked, i)
			}
		}
		return picked
	})
}

// withElements returns lists of the result's type with the offsets of a flat list, and other elements.
func withElements(c *expr.Context, list, elements *vector.Vector) *vector.Vector {
	out := c.Result()
	copy(out.Offsets, list.Offsets)
	out.Children[0] = c.Arena.Flatten(elements)
	return out
}

// structOf returns n structs of the given fields.
func structOf(a *vector.Arena, t types.Type, n int, fields ...*vector.Vector) *vector.Vector {
	out := a.New(t, 0)
	out.Len, out.Children = n, a.FlattenAll(fields)
	return out
}

// field returns a field of flat structs, with null where the struct is.
func field(a *vector.Arena, structs *vector.Vector, i int) *vector.Vector {
	return structs.Children[i].WithNulls(a, structs.Nulls)
}

// pool joins flat or constant vectors into one, so that a result can be gathered from all of them.
type pool struct {
	values *vector.Vector
	parts  []*vector.Vector
	starts []int32
}

func newPool(a *vector.Arena, t types.Type, parts ...*vector.Vector) pool {
	p := pool{a.New(t, 0), parts, a.Indices(len(parts))}
	for i, part := range parts {
		p.starts[i] = int32(p.values.Len)
		if part.IsConstant() {
			part = part.Single()
		}
		p.values.AppendRange(part, 0, part.Len)
	}
	return p
}

// at returns where a row of a part is.
func (p *pool) at(part, row int) int32 { return p.starts[part] + int32(p.parts[part].Index(row)) }

// listPool is a pool of the elements of several arrays or maps of one type.
type listPool struct {
	pool
	c     *expr.Context
	lists []*vector.Vector
	size  int // of all the rows' spans
}

func newListPool(c *expr.Context, lists ...*vector.Vector) *listPool {
	p, children := &listPool{c: c}, make([]*vector.Vector, len(lists))
	for i, list := range lists {
		list = trimmed(c.Arena, list)
		p.lists, p.size, children[i] = append(p.lists, list), p.size+countElements(c, list), list.Children[0]
	}
	p.pool = newPool(c.Arena, children[0].Type, children...)
	return p
}

// span returns where the elements of a row of a list are.
func (p *listPool) span(list, row int) (start, end int32) {
	start, end = span(p.c, p.lists[list], row)
	return p.starts[list] + start, p.starts[list] + end
}

// maxElements is Spark's limit on the length of an array. Here it holds for a batch.
const maxElements = math.MaxInt32 - 15

// checkSize refuses to make n elements like those of sample if they cannot fit. It panics, as errs.Recover expects.
func checkSize(c *expr.Context, sample *vector.Vector, n int) {
	width := max(sample.Size()/int64(max(sample.Len, 1)), int64(sample.Type.Width()))
	if c.Rows > 1 {
		c.Arena.CheckSize(min(int64(n), maxElements+1) * width) // Fewer rows at a time may fit.
	}
	if n > maxElements || n > c.Rows+1<<12 && int64(n) > min(c.Env.MemoryLimit, math.MaxInt32)/(width+4) {
		panic(errs.New("COLLECTION_SIZE_LIMIT_EXCEEDED", "cannot make arrays of %d elements: "+
			"they must number at most %d, and fit in 2 GiB and in %s", n, maxElements, settings.MemoryLimit))
	}
}
