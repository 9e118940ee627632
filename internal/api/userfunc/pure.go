package userfunc

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// maxEntriesPerRow is the size, relative to a batch, from which a dictionary is not worth remembering.
const maxEntriesPerRow = 64

// perEntry calls a Pure function once for each dictionary entry that its rows use, and never for one that they do not.
type perEntry struct {
	kernel  expr.Kernel
	varying int // the only argument that is not a literal, or -1

	dict *vector.Vector
	// places has, for each entry and lastly for null, one more than its row in results, or 0.
	places  []int32
	results *vector.Vector
}

func (m *perEntry) compute(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	if m.varying < 0 || args[m.varying].IsConstant() {
		result, err := onRows(m.kernel, c, args, []int32{0})
		if err != nil {
			return nil, err
		}
		return result.Repeat(0, c.Rows), nil
	}
	codes := args[m.varying]
	if codes.Dict == nil || codes.Dict != m.dict && codes.Dict.Len > maxEntriesPerRow*c.Rows {
		return m.kernel(c, args)
	}
	if codes.Dict != m.dict || m.results.Size() > 4*c.Env.BatchBytes {
		m.dict, m.places, m.results = codes.Dict, make([]int32, codes.Dict.Len+1), vector.New(c.Type, 0)
	}
	sources := c.Arena.Indices(c.Rows)
	var firsts []int32
	for i, code := range codes.Codes() {
		if codes.IsNull(i) {
			code = int32(m.dict.Len)
		}
		if m.places[code] == 0 {
			firsts = append(firsts, int32(i))
			m.places[code] = int32(m.results.Len + len(firsts))
		}
		sources[i] = m.places[code] - 1
	}
	if firsts != nil {
		fresh, err := onRows(m.kernel, c, args, firsts)
		if err != nil {
			m.dict = nil
			return nil, err
		}
		m.results.AppendRange(fresh, 0, len(firsts))
	}
	return c.Arena.Take(m.results, sources), nil
}
