// Package join is the hash join, for every join type.
//
// A broadcast join builds one table that all workers probe as the other side streams by. A shuffled join partitions
// both sides, and joins each range of partitions on its own. Without keys, every row has the same one, which makes
// the join a nested loop.
package join

import (
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/vector"
)

// smallBuild is the size up to which adaptive execution probes one table instead of partitioning the other side.
const smallBuild = 1 << 20

// Keep says which rows of one side come out on their own, beside or instead of the pairs.
type Keep uint8

// The choices.
const (
	None Keep = iota
	Unmatched
	Matched
	All // with a column that says whether each has a match
)

// Side is one input's part in a join.
type Side struct {
	Keys []int
	Keep Keep
}

// Column is a column of one of the sides.
type Column struct {
	Build    bool
	Position int // negative for the column that All adds
}

// Operator joins its two inputs.
type Operator struct {
	BuildLeft    bool
	Shuffled     bool
	Probe, Build Side
	NullSafe     []bool // for each key, whether null matches null
	// Pairs is set if matching pairs come out. Single makes a probe row's second match an error.
	Pairs, Single bool
	// Terms must hold as well as the keys. Test is logical.Join's. They read Tested, whose values are TestedFrom.
	Terms      []expr.Expr
	Test       expr.Expr
	Tested     []*expr.Column
	TestedFrom []Column
	// NullAware makes the one key a Test: a null in it gives null, not false.
	NullAware bool
	Output    []Column
}

type run struct {
	*Operator
	q            *exec.Query
	node         *exec.Node
	probe, build *exec.Node
}

// Open implements exec.Operator.
func (o *Operator) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	r := &run{o, q, n, n.Inputs[0], n.Inputs[1]}
	if o.BuildLeft {
		r.probe, r.build = r.build, r.probe
	}
	var keys []int
	if o.Shuffled {
		keys = o.Build.Keys
	}
	buildRows, err := partition.Gather(q, r.build, keys, n.Memory(q, "a join"))
	switch {
	case err != nil:
		return nil, err
	case buildRows.Rows() == 0 && (o.Probe.Keep == None || o.Probe.Keep == Matched):
		return nil, nil
	case !o.Shuffled || q.Adaptive && buildRows.Rows() <= smallBuild && buildRows.Size() <= 64*smallBuild:
		return r.broadcast(buildRows)
	}
	return r.shuffle(buildRows)
}

func (r *run) broadcast(buildRows *partition.Store) (exec.Stream, error) {
	var t *table
	err := r.node.Timed(func() error {
		t = r.newTable(nil, nil, buildRows.Read(0, 1))
		t.shareStrings()
		buildRows.Free()
		return r.node.Memory(r.q, "").Grow(t.size())
	})
	if err != nil {
		return nil, err
	}
	stream, err := r.probe.Open(r.q)
	stream = stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		p, err := r.newProber(next.Push)
		p.use(t)
		return exec.Step(next, p.push), err
	})
	if r.Build.Keep == None {
		return stream, err
	}
	morsels := (t.rows.Rows + exec.MorselRows - 1) / exec.MorselRows
	return stream.Then(exec.Produce(r.q.Env, morsels, func() (func(int, expr.Emit) error, error) {
		var arena vector.Arena
		return func(morsel int, emit expr.Emit) error {
			return r.emitBuildRows(&arena, t, morsel*exec.MorselRows, min((morsel+1)*exec.MorselRows, t.rows.Rows), emit)
		}, nil
	})), err
}

func (r *run) shuffle(buildRows *partition.Store) (exec.Stream, error) {
	memory := r.node.Memory(r.q, "")
	probeRows, err := partition.Gather(r.q, r.probe, r.Probe.Keys, memory)
	if err != nil {
		return nil, err
	}
	parts := partition.Parts(buildRows.Rows()+probeRows.Rows(), exec.MorselRows)
	return exec.Produce(r.q.Env, parts, func() (func(int, expr.Emit) error, error) {
		var built, joined vector.Arena
		var t *table
		p, err := r.newProber(nil)
		return func(part int, emit expr.Emit) error {
			built.Reset()
			t = r.newTable(&built, t, buildRows.Read(part, parts))
			size := t.size()
			if err := memory.Grow(size); err != nil {
				return err
			}
			defer memory.Shrink(size)
			p.use(t)
			p.emit = emit
			for _, batches := range vector.Divide(probeRows.Read(part, parts), r.q.BatchRows) {
				joined.Reset()
				b := joined.ConcatBatches(r.probe.Types(), batches)
				b.Partition = part
				if err := p.push(b); err != nil {
					return err
				}
			}
			if r.Build.Keep == None {
				return nil
			}
			return r.emitBuildRows(&joined, t, 0, t.rows.Rows, emit)
		}, err
	}), nil
}

// emitBuildRows passes on those of the table's rows from to to that the build side keeps.
func (r *run) emitBuildRows(arena *vector.Arena, t *table, from, to int, emit expr.Emit) error {
	for ; from < to; from += t.batchRows {
		arena.Reset()
		rows := arena.Indices(t.batchRows)[:0]
		for row := from; row < min(from+t.batchRows, to); row++ {
			if t.matched[row].Load() == (r.Build.Keep == Matched) {
				rows = append(rows, int32(row))
			}
		}
		out := &vector.Batch{Rows: len(rows)}
		for i, column := range r.Output {
			if column.Build {
				out.Columns = append(out.Columns, arena.Take(t.rows.Columns[column.Position], rows))
			} else {
				out.Columns = append(out.Columns, vector.Null(r.node.Columns[i].Of, len(rows)))
			}
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}
