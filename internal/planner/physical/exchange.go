package physical

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// adapts reports whether the engine may choose the hash and the number of a shuffle's partitions.
func (p *planner) adapts() bool { return p.env.Adaptive && p.env.CoalescePartitions }

func (p *planner) partitioningOf(n logical.Node) logical.Partitioning {
	return logical.PartitioningOf(n, lo.Ternary(p.adapts(), 0, p.env.ShufflePartitions))
}

// shuffle is how an operator's input gets to be partitioned.
type shuffle struct {
	partition.Layout
	keys []*expr.Column
}

// shuffleBy returns a shuffle by the keys. count is 0 unless it must match rows that are partitioned already.
func (p *planner) shuffleBy(input *exec.Node, keys []*expr.Column, count int) shuffle {
	positions := layoutOf(input.Columns).of(keys)
	if len(keys) == 0 || count == 0 && p.adapts() {
		return shuffle{partition.Hashed(positions), keys}
	}
	return shuffle{partition.Layout{Method: partition.BySparkHash, Keys: positions, Count: lo.CoalesceOrEmpty(count, p.env.ShufflePartitions)}, keys}
}

var noShuffle = shuffle{Layout: partition.Layout{Method: partition.AsItComes}}

// grouping returns the shuffle that brings together the rows of each key of n, which input computes.
func (p *planner) grouping(n logical.Node, input *exec.Node, keys []*expr.Column) shuffle {
	if p.partitioningOf(n).Groups(keys) {
		return noShuffle
	}
	return p.shuffleBy(input, keys, 0)
}

// pairing is grouping for two inputs, whose equal keys must meet.
func (p *planner) pairing(nodes [2]logical.Node, inputs []*exec.Node, keys [2][]*expr.Column) (shuffles [2]shuffle) {
	count := 0
	for i, n := range nodes {
		if have := p.partitioningOf(n); have.Count > 0 && slices.Equal(have.Keys, keys[i]) && (count == 0 || count == have.Count) {
			shuffles[i], count = noShuffle, have.Count
		}
	}
	for i := range shuffles {
		if shuffles[i].Method != partition.AsItComes {
			shuffles[i] = p.shuffleBy(inputs[i], keys[i], count)
		}
	}
	return shuffles
}

func (s shuffle) String() string {
	switch {
	case len(s.keys) == 0:
		return "SinglePartition"
	case s.Merges:
		return "hashpartitioning(" + unbracketed(logical.List(s.keys)) + "), adaptive"
	}
	return fmt.Sprintf("hashpartitioning(%s, %d)", unbracketed(logical.List(s.keys)), s.Count)
}

// over marks in the plan that input's rows are shuffled, if they are.
func (s shuffle) over(input *exec.Node) *exec.Node {
	if s.Method == partition.AsItComes {
		return input
	}
	return exchange(input, s.String)
}

func unbracketed(list string) string { return list[1 : len(list)-1] }

func exchange(input *exec.Node, how func() string) *exec.Node {
	return newNode(exec.Exchange{}, input.Columns, func() (string, string) { return "Exchange", how() }, input)
}

// sized returns a layout of count partitions or, if that is 0, of the setting's, which adaptive execution may merge.
func (p *planner) sized(count int) partition.Layout {
	return partition.Layout{Count: lo.CoalesceOrEmpty(count, p.env.ShufflePartitions), Merges: count == 0 && p.adapts()}
}

func rangeText(keys []logical.SortKey, layout partition.Layout) string {
	return "rangepartitioning(" + unbracketed(logical.SortList(keys)) + lo.Ternary(layout.Merges, "), adaptive", fmt.Sprintf(", %d)", layout.Count))
}

func (p *planner) sort(n *logical.Sort, wanted []*expr.Column) *exec.Node {
	input, layout := p.whole(n.Input), noShuffle.Layout
	if !n.WithinPartitions {
		layout = p.sized(0)
		input = exchange(input, func() string { return rangeText(n.Keys, layout) })
	}
	positions := layoutOf(input.Columns)
	return newNode(&sorting.Sort{Keys: positions.sortKeys(n.Keys), Output: positions.of(wanted), Layout: layout}, wanted, lineOf(n), input)
}

func (p *planner) repartition(n *logical.Repartition) *exec.Node {
	input, layout := p.whole(n.Input), p.sized(n.Count)
	positions := layoutOf(input.Columns)
	var operator exec.Operator
	var text func() string
	switch have := p.partitioningOf(n.Input); {
	case n.Coalesce:
		return newNode(exec.Coalesce{Count: n.Count}, input.Columns, func() (string, string) { return "Coalesce", fmt.Sprint(n.Count) }, input)
	case n.Order != nil:
		operator = &sorting.Sort{Keys: positions.sortKeys(n.Order), Layout: layout, RangesOnly: true}
		text = func() string { return rangeText(n.Order, layout) }
	case n.Keys == nil:
		operator, text = partition.Repartition{Layout: layout}, func() string { return fmt.Sprintf("RoundRobinPartitioning(%d)", layout.Count) }
	case have.Count == layout.Count && slices.Equal(have.Keys, n.Keys):
		return input
	default:
		layout.Method, layout.Keys = partition.BySparkHash, positions.of(n.Keys)
		operator, text = partition.Repartition{Layout: layout}, shuffle{layout, n.Keys}.String
	}
	node := newNode(operator, input.Columns, func() (string, string) { return "Exchange", text() }, input)
	if !layout.Merges {
		node.Partitions = layout.Count
	}
	return node
}
