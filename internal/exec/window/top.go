package window

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
)

// Top goes before a window whose rows count only if their rank is at most Count. It drops each row that already has so
// many before it among those that its worker has seen, which is most of them unless they come in reverse order.
type Top struct {
	Partition []int
	Key       rowsort.Key // the first of the order
	Count     int
	// ByValue is set if the rank counts values and not rows.
	ByValue bool
}

// trialRows is after how many rows a worker stops looking, if it has dropped few of them.
const trialRows = 1 << 18

// Open implements exec.Operator.
func (t *Top) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	holder := n.Hold(q, "WindowGroupLimit")
	keyTypes := lo.Map(t.Partition, func(c, _ int) types.Type { return n.Columns[c].Of })
	return stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		l := &leaders{Top: t, groups: hashtable.New(keyTypes)}
		l.groups.ForGroups = true
		return exec.Step(next, func(b *vector.Batch) error {
			if l.groups == nil {
				return next.Push(b)
			}
			before := l.size()
			kept := l.keep(b)
			if l.size() > q.WorkingSet/2 || l.seen >= trialRows && 4*l.kept > 3*l.seen {
				l.groups, l.words = nil, nil
			}
			holder.Force(l.size() - before)
			return exec.PushSelected(next, &l.arena, b, kept)
		}), nil
	}), err
}

// leaders is one worker's first rows of each partition, as the words of their first key.
type leaders struct {
	*Top
	groups     *hashtable.Table
	words      [][]uint64 // ascending
	wordCount  int
	leader     rowsort.Leader
	ids        []int32
	arena      vector.Arena
	seen, kept int
}

func (l *leaders) size() int64 {
	const sliceBytes = 24
	if l.groups == nil || l.groups.Len() == 0 {
		return 0
	}
	return l.groups.Size() + int64(sliceBytes*len(l.words)+8*l.wordCount)
}

// keep returns the rows of b that may be among the first.
func (l *leaders) keep(b *vector.Batch) []int32 {
	l.ids = slices.Grow(l.ids[:0], b.Rows)[:b.Rows]
	l.groups.Insert(b.Pick(l.Partition).Columns, l.ids)
	l.words = append(l.words, make([][]uint64, l.groups.Len()-len(l.words))...)
	kept := l.ids[:0]
	for row, word := range l.leader.Words(b, l.Key) {
		first := &l.words[l.ids[row]]
		if len(*first) < l.Count || word <= (*first)[l.Count-1] {
			*first, kept = l.with(*first, word), append(kept, int32(row))
		}
	}
	l.seen, l.kept = l.seen+b.Rows, l.kept+len(kept)
	return kept
}

func (l *leaders) with(first []uint64, word uint64) []uint64 {
	at, isThere := slices.BinarySearch(first, word)
	switch {
	case isThere && l.ByValue:
		return first
	case len(first) == l.Count:
		first = first[:l.Count-1]
	default:
		l.wordCount++
	}
	return slices.Insert(first, at, word)
}
