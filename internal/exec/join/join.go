// Package join joins by hashing or by merging, for every join type.
//
// A broadcast join builds one table that all workers probe as the other side streams by. A shuffled join partitions
// both sides, and joins each range of partitions on its own. Without keys, every row has the same one, which makes
// the join a nested loop. A broadcast side that turns out too large for memory is partitioned after all.
package join

import (
	"math"

	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

const (
	// smallBuild is the rows up to which adaptive execution probes one table instead of partitioning the other side.
	smallBuild = 1 << 20
	// maxBroadcastBytes keeps a table's columns within their 32-bit offsets.
	maxBroadcastBytes = 1 << 30
	// indexBytes is what a build row weighs beside its values.
	indexBytes = 12
)

// Method is how a join pairs rows.
type Method uint8

// The methods.
const (
	Broadcast Method = iota
	ShuffledHash
	SortMerge
)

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
	Keys   []int
	Keep   Keep
	Layout partition.Layout
}

// Column is a column of one of the sides.
type Column struct {
	Build    bool
	Position int // negative for the column that All adds
}

// Operator joins its two inputs.
type Operator struct {
	BuildLeft bool
	Method    Method
	// Adapts lets a shuffled join whose build side turns out small be a broadcast one.
	Adapts       bool
	Pruned       []Pruned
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
	holder       *exec.Holder
	probe, build *exec.Node
}

// Open implements exec.Operator.
func (o *Operator) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	r := &run{o, q, n, n.Hold(q, "a join"), n.Inputs[0], n.Inputs[1]}
	if o.BuildLeft {
		r.probe, r.build = r.build, r.probe
	}
	built, err := partition.Gather(q, r.build, r.holder, o.Build.Layout)
	if err != nil {
		return nil, err
	}
	if built.Rows() == 0 && (o.Probe.Keep == None || o.Probe.Keep == Matched) && (o.Method == Broadcast || built.Merges) {
		n.Partitions = 1
		return nil, nil
	}
	fits := !built.IsSpilled() && built.All().Weight(indexBytes) <= min(q.MemoryLimit/4, maxBroadcastBytes)
	small := o.Adapts && built.Rows() <= smallBuild && built.Size() <= 64*smallBuild
	if fits && (o.Method == Broadcast || small) {
		return r.broadcast(built)
	}
	return r.shuffle(built)
}

func (r *run) broadcast(built *partition.Store) (exec.Stream, error) {
	var t *table
	err := r.node.Timed(func() error {
		rows, err := built.All().Load(new(vector.Builder), "the broadcast side of a join")
		if err != nil {
			return err
		}
		t = r.newTable(nil, nil, rows, math.MaxInt32) // The probe rows are yet to come, and likely many.
		if err := r.q.Err(); err != nil {
			return err
		}
		r.pruneScans(t)
		t.shareStrings()
		t.gauge = r.gaugeOf(t.rows, true)
		r.holder.Force(t.size())
		return built.Free()
	})
	if err != nil {
		return nil, err
	}
	stream, err := r.probe.Open(r.q)
	r.node.Partitions = r.probe.Partitions
	stream = stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		p, err := r.newProber(next.Push)
		p.use(t)
		return exec.Step(next, p.push), err
	})
	if r.Build.Keep == None {
		return stream, err
	}
	morsels := (t.rows.Rows + datasource.MorselRows - 1) / datasource.MorselRows
	return stream.Then(exec.Produce(r.q.Env, morsels, func() (func(int, expr.Emit) error, error) {
		var arena vector.Arena
		return func(morsel int, emit expr.Emit) error {
			from := morsel * datasource.MorselRows
			return r.emitBuildRows(&arena, t, from, min(from+datasource.MorselRows, t.rows.Rows), exec.InPartition(r.node.Partitions-1, emit))
		}, nil
	})), err
}

// gaugeOf measures those columns of a side's rows that are copied for a pair.
func (r *run) gaugeOf(rows *vector.Batch, isBuild bool) vector.Gauge {
	var copied []int
	for _, column := range slices.Concat(r.Output, r.TestedFrom) {
		if column.Build == isBuild && column.Position >= 0 {
			copied = append(copied, column.Position)
		}
	}
	return vector.NewGauge(rows.Pick(copied))
}

// emitBuildRows passes on those of the table's rows from to to that the build side keeps.
func (r *run) emitBuildRows(arena *vector.Arena, t *table, from, to int, emit expr.Emit) error {
	for step := datasource.RowsPerBatch(r.q.Env, t.rows); from < to; from += step {
		arena.Reset()
		rows := arena.Indices(step)[:0]
		for row := from; row < min(from+step, to); row++ {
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
