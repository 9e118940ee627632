package eval

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// dictionaryResults remembers a call's result for each entry of the dictionary that it saw last.
type dictionaryResults struct {
	dict     *vector.Vector
	rowsSeen int
	failed   bool           // on an entry, which the rows may not use, or for the size of the results
	results  *vector.Vector // flat
	values   *vector.Vector // results without its nulls, to serve as a dictionary
}

// onDictionary computes the call once for each entry of the dictionary in argument arg, as soon as that is no more
// work than the rows so far were. It returns nil if the rows must be computed one by one.
func (n *callNode) onDictionary(f *frame, arg int) *vector.Vector {
	codes, d := n.values[arg], &n.dictionary
	if n.scalar.Nulls == expr.OwnNulls && vector.AnyMark(codes.Nulls) {
		return nil
	}
	for i, other := range n.args {
		if _, isLiteral := other.(*literalNode); i != arg && !isLiteral {
			return nil // It is constant in this batch only.
		}
	}
	if d.dict != codes.Dict {
		*d = dictionaryResults{dict: codes.Dict}
	}
	if d.results == nil {
		if d.rowsSeen += f.rows; d.failed || d.rowsSeen < d.dict.Len {
			return nil
		}
		if d.failed = !n.fill(f, arg); d.failed {
			return nil
		}
	}
	if d.results.Type.Storage() != types.StoreBytes {
		result := f.arena.Take(d.results, codes.Codes())
		result.AddNulls(codes.Nulls)
		return result
	}
	result := codes.WithDict(d.values)
	if d.results.Nulls == nil {
		return result
	}
	nulls := f.arena.Marks(f.rows)
	vector.Gather(nulls, d.results.Nulls, codes.Codes())
	return result.WithNulls(f.arena, nulls)
}

func (n *callNode) fill(f *frame, arg int) bool {
	d := &n.dictionary
	args := make([]*vector.Vector, len(n.values))
	for i, v := range n.values {
		if args[i] = d.dict; i != arg {
			args[i] = v.Repeat(0, d.dict.Len)
		}
	}
	var fresh vector.Arena
	fresh.Limit(n.program.env.WorkingSet)
	catchOversized(func() {
		if results, err := n.run(f, &fresh, args, d.dict.Len); err == nil {
			d.results = fresh.Flatten(results).Freeze()
		}
	})
	if d.results == nil {
		return false
	}
	d.values = d.results.WithoutNulls()
	return true
}
