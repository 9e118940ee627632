package streaming

import (
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// operator is a node of a plan that keeps a state from batch to batch.
type operator struct {
	node logical.Node
	// name and shape say what the state means. They are stored in checkpoints, so they must stay the same in later releases.
	name, shape string
	// lateBy, if set, is the event time by which rows are dropped before they reach it.
	lateBy *expr.Column
	// ignoresWatermark is set if a later watermark alone gives it no work, and byClock if its keys expire by the clock instead.
	ignoresWatermark, byClock bool

	// output is called once the survey has ended.
	output func() []*expr.Column
	// run emits frozen batches of the output.
	run func(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error
}

// argumentList describes columns by name and type, and literals by value.
func argumentList(args []expr.Expr) string {
	return strings.Join(lo.Map(args, func(arg expr.Expr, _ int) string {
		literal, isLiteral := arg.(*expr.Literal)
		switch {
		case !isLiteral:
			return arg.(*expr.Column).Name + " " + arg.Type().String()
		case literal.Value.IsNull(0):
			return "NULL"
		}
		return string(valuetext.AppendValue(nil, literal.Value, 0, valuetext.Style{Zone: time.UTC}))
	}), ", ")
}

func emptyVectors(columns []*expr.Column) []*vector.Vector {
	return lo.Map(expr.Types(columns), func(t types.Type, _ int) *vector.Vector { return vector.New(t, 0) })
}

// entries gathers copies of keys with their values, up to a batch of them.
type entries struct {
	keys, values [][]byte
	bytes        slab
	size         int64
}

func (e *entries) add(key, value []byte) {
	e.keys = append(e.keys, e.bytes.copy(key))
	e.values = append(e.values, e.bytes.copy(value))
	e.size += int64(len(key) + len(value))
}

func (e *entries) reset() { *e = entries{keys: e.keys[:0], values: e.values[:0]} }

// inBatches passes the entries that each visits to take, a batch at a time.
func (b *batch) inBatches(each func(visit visitor) error, take func(*entries) error) error {
	var gathered entries
	err := each(func(key, value []byte) error {
		if gathered.add(key, value); len(gathered.keys) < b.env.BatchRows && gathered.size < b.env.BatchBytes {
			return nil
		}
		defer gathered.reset()
		return take(&gathered)
	})
	if err != nil || len(gathered.keys) == 0 {
		return err
	}
	return take(&gathered)
}

// slab makes many small copies with few allocations.
type slab []byte

func (s *slab) copy(data []byte) []byte {
	const leastBytes, mostBytes = 256, 64 << 10
	if *s == nil || len(data) > cap(*s)-len(*s) {
		*s = make([]byte, 0, max(len(data), min(2*cap(*s), mostBytes), leastBytes))
	}
	start := len(*s)
	*s = append(*s, data...)
	return (*s)[start:len(*s):len(*s)]
}
