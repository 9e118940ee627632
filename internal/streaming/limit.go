package streaming

import (
	"encoding/binary"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// limit passes on the first rows of a stream. Its one key has how many it has passed.
func (s *survey) limit(n *logical.Limit, _ flow) (*operator, error) {
	switch {
	case n.Offset > 0:
		return nil, refuse("have an offset: %s", perBatch)
	case s.mode == Update:
		return nil, refuse("have a limit in update mode: use append mode")
	}
	output := func() []*expr.Column { return s.used.Among(n.Output()) }
	run := func(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error {
		stored, err := state.get(expr.Never, nil)
		if err != nil {
			return err
		}
		passed, _ := binary.Varint(stored)
		// The other rows are read too, as they move the watermark.
		err = b.steps.Run(input, output(), func(rows *vector.Batch) error {
			wanted := min(int64(rows.Rows), n.Count-passed)
			if wanted <= 0 {
				return nil
			}
			passed += wanted
			return emit(rows.Slice(0, int(wanted)))
		})
		if err != nil {
			return err
		}
		return state.put(expr.Never, nil, binary.AppendVarint(nil, passed), stored == nil)
	}
	return &operator{name: "Limit", shape: "of rows", ignoresWatermark: true, output: output, run: run}, nil
}
