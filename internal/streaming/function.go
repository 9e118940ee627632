package streaming

import (
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// stateFunction is ApplyWithState. The engine groups the rows and calls the function, which gets its states from here.
type stateFunction struct {
	*logical.Apply
	byClock bool
}

func (s *survey) stateFunction(n *logical.Apply, in flow) (*operator, error) {
	state, side := n.Function.State, n.Sides[0]
	shape, err := state.Shape()
	if err != nil {
		return nil, refuse("keep the state of %s: %w", n.Name, err)
	}
	f := &stateFunction{Apply: n, byClock: state.Expires && !in.hasWatermark}
	o := &operator{
		name: "ApplyWithState", shape: "by " + s.times.keyList(side.Keys) + " with " + shape,
		ignoresWatermark: !state.Expires, byClock: f.byClock, output: n.Output, run: f.run,
	}
	// As in Spark, a function whose states never expire sees the late rows too.
	if times := lo.Filter(side.Input.Output(), func(c *expr.Column, _ int) bool { return s.times[c] != nil }); state.Expires {
		o.lateBy = lo.FirstOrEmpty(times)
	}
	return o, nil
}

func (f *stateFunction) run(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error {
	states := &keyStates{state: state, expired: math.MinInt64}
	function, apply := *f.Function, *f.Apply
	function.NewApply = func() (expr.Apply, error) { return f.Function.State.NewApply(states) }
	apply.Function, apply.Sides = &function, slices.Clone(f.Sides)
	apply.Sides[0].Input = input
	if err := b.steps.Run(&apply, f.Columns, emit); err != nil || !f.Function.State.Expires {
		return err
	}

	states.expired = b.plan.Watermark
	if f.byClock {
		states.expired = b.plan.Time
	}
	call, err := function.NewApply()
	if err != nil {
		return err
	}
	due := func(visit visitor) error { return state.takeDue(states.expired, visit) }
	return b.inBatches(due, func(e *entries) error {
		keys, err := loadKeys(f.Sides[0].Keys, e.keys)
		if err != nil {
			return err
		}
		none := make([]int32, len(e.keys))
		groups := &expr.Groups{Keys: frozen(keys), Columns: frozen(emptyVectors(f.Sides[0].Columns)), Starts: none, Ends: none}
		return call([]*expr.Groups{groups}, func(rows *vector.Batch) error { return emit(rows.Freeze()) })
	})
}

func frozen(columns []*vector.Vector) []*vector.Vector {
	return (&vector.Batch{Columns: columns}).Freeze().Columns
}

// keyStates implements expr.KeyStates.
type keyStates struct {
	mutex sync.Mutex
	state *keyedState
	// expired is the time up to which a state that is stored is dropped instead, once the timers are running.
	expired int64
	key     []byte
}

func (k *keyStates) Load(keys []*vector.Vector, row int) ([]byte, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.key = rowcodec.AppendKey(k.key[:0], keys, row)
	state, _, err := k.state.getExpiring(k.key)
	return slices.Clone(state), err
}

func (k *keyStates) Store(keys []*vector.Vector, row int, state []byte, expiresAt int64) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if expiresAt <= k.expired {
		state = nil
	}
	k.key = rowcodec.AppendKey(k.key[:0], keys, row)
	return k.state.putExpiring(k.key, state, expiresAt)
}
