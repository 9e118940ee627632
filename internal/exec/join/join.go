// Package join joins by hashing or by merging, for every join type.
//
// A broadcast join builds one table that all workers probe as the other side streams by. A shuffled join partitions
// both sides, and joins each range of partitions on its own. Without keys, every row has the same one. Where a key has
// many rows, an index on more of the condition narrows them; failing that, they are a nested loop. A broadcast side
// that turns out too large for memory is partitioned after all.
package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

const (
	// smallBuild is the rows up to which adaptive execution probes one table instead of partitioning the other side.
	smallBuild = 1 << 20
	// It does so up to largeBuild rows if the other side is expected to have at least probesEach for each of them.
	largeBuild, probesEach = 1 << 23, 2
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
	// Rows and Bytes are estimates.
	Rows, Bytes float64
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
	Adapts bool
	// Flips lets the sides change places if the build side turns out the larger.
	Flips bool
	// Filters has, for each key, the runtime filter to fill, or nil.
	Filters []*exec.KeyFilter
	Narrowing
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
	layout := o.Build.Layout
	if layout.Merges && r.prefersBroadcast(o.Build.Rows, o.Build.Bytes) && o.Build.Bytes <= float64(q.MemoryLimit/8) {
		layout = partition.Whole
	}
	built, err := partition.Gather(q, r.build, r.holder, layout)
	if err != nil {
		return nil, err
	}
	needsMatch := o.Probe.Keep == None || o.Probe.Keep == Matched
	if built.Rows() == 0 && needsMatch && (o.Method == Broadcast || o.Build.Layout.Merges) {
		n.Partitions = 1
		return nil, nil
	}
	if err := n.Timed(func() error { return r.fillFilters(built) }); err != nil {
		return nil, err
	}
	if len(o.Build.Keys) == 0 && !o.narrows() && (o.Terms != nil || o.Test != nil) && built.Rows() > 1 {
		q.Advise(nestedLoopAdvice)
	}
	fits := !built.IsSpilled() && built.All().Weight(indexBytes) <= min(q.MemoryLimit/4, maxBroadcastBytes)
	isSuspect := o.Flips && built.Rows() > smallBuild/4 && float64(built.Rows()) > 4*o.Probe.Rows
	if fits && !isSuspect && (o.Method == Broadcast || r.prefersBroadcast(float64(built.Rows()), float64(built.Size()))) {
		return r.broadcast(built)
	}
	return r.shuffle(built)
}

const nestedLoopAdvice = "A join is a nested loop, which tests every pair of rows. " +
	"An equality or a range between the two sides, or an OR of equalities, would let it use an index."

// prefersBroadcast reports whether a shuffled join with such a build side is better off without its shuffle.
func (r *run) prefersBroadcast(rows, bytes float64) bool {
	const bytesEach = 64
	most := max(smallBuild, min(largeBuild, r.Probe.Rows/probesEach))
	return r.Adapts && rows <= most && bytes <= bytesEach*most
}

// flipped returns the run with its sides in each other's place.
func (r *run) flipped() *run {
	flip := func(c Column, _ int) Column { return Column{!c.Build, c.Position} }
	o := *r.Operator
	o.BuildLeft, o.Probe, o.Build = !o.BuildLeft, o.Build, o.Probe
	o.TestedFrom, o.Output = lo.Map(o.TestedFrom, flip), lo.Map(o.Output, flip)
	return &run{&o, r.q, r.node, r.holder, r.build, r.probe}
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
