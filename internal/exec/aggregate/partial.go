package aggregate

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
)

const (
	// A worker's table is judged each time so many rows have found no group in it.
	trialMisses = 1 << 18
	// It stays in use if the rows were at least this many times as many.
	leastReduction = 3
	// It grows further only if they were this many times as many. Skewed keys are not: their long tail is cheaper to
	// partition than to hold in every worker's table and then merge.
	growingReduction = 12
	// An input of a few such trials would be spent on them. If it is expected to hardly reduce, this many rows confirm that.
	shortTrialRows, fewTrials = 1 << 14, 8
)

// partial is one worker's side of the first phase.
type partial struct {
	*states
	writer    *partition.Writer
	numbering exec.Positions
	// full is set once the table may take no more groups. The rows of others then go to the store.
	full *hashtable.Finder
	// passing is set once all rows do.
	passing      bool
	seen, missed int
	// isSuspect is set until the short trial has ended.
	isSuspect bool
	// groups holds the table's keys and their numbers, by partition.
	groups *partition.Store
}

func (r *run) newPartial() *partial {
	isShort := r.InputRows < fewTrials*trialMisses*float64(r.q.Threads)
	return &partial{
		states: r.newStates(), writer: r.rows().NewWriter(), passing: r.WholeGroups(),
		isSuspect: isShort && r.InputRows < leastReduction*r.Groups,
	}
}

// WholeGroups reports whether every row goes to its partition, with no first phase.
func (o *Operator) WholeGroups() bool {
	return o.Layout.Method == partition.AsItComes || o.any((*Call).needsWholeGroups)
}

func (p *partial) Push(b *vector.Batch) error {
	step := p.groupsAtOnce()
	if b.Rows <= step || len(p.Keys) == 0 {
		return p.push(b)
	}
	for from := 0; from < b.Rows; from += step {
		if err := p.push(b.Slice(from, min(from+step, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

func (p *partial) push(b *vector.Batch) error {
	p.arena.Reset()
	if p.positions {
		column := p.arena.New(types.Long, b.Rows)
		p.numbering.Fill(vector.Values[int64](column), b)
		b = &vector.Batch{Columns: append(slices.Clip(b.Columns), column), Rows: b.Rows, Origin: b.Origin}
	}
	if p.passing {
		return p.writer.Push(b)
	}
	missed, err := p.add(b)
	before := p.reserved
	p.account()
	if err == nil {
		err = p.q.Claim(p.reserved - before)
	}
	isFull := p.reserved > p.q.WorkingSet
	p.seen += b.Rows
	p.missed += missed
	if p.isSuspect && p.seen >= shortTrialRows {
		p.isSuspect, p.passing = false, 10*p.missed > 9*p.seen
	}
	if p.missed >= trialMisses {
		p.passing, isFull = p.seen < leastReduction*p.missed, isFull || p.seen < growingReduction*p.missed
		p.seen, p.missed = 0, 0
	}
	if isFull && p.full == nil && len(p.Keys) > 0 {
		p.full = p.table.NewFinder()
	}
	return err
}

// add aggregates b as far as the table allows, and returns how many rows found no group in it.
func (p *partial) add(b *vector.Batch) (missed int, err error) {
	ids, groups := p.arena.Indices(b.Rows), p.table.Len()
	if p.full == nil {
		err := p.update(b, ids)
		return p.table.Len() - groups, err
	}
	p.full.Find(b.Pick(p.Keys).Columns, ids)
	absent := p.arena.Marks(b.Rows)
	for row, id := range ids {
		absent[row] = id == hashtable.Absent
	}
	hits, misses := p.arena.Where(absent, false), p.arena.Where(absent, true)
	if err = p.accumulate(p.arena.TakeBatch(b, hits), p.arena.Pick(ids, hits)); err == nil && len(misses) > 0 {
		err = p.writer.Push(p.arena.TakeBatch(b, misses))
	}
	return len(misses), err
}

func (p *partial) EndMorsel(morsel int) error { return p.writer.EndMorsel(morsel) }

// publish partitions a worker's groups.
func (r *run) publish(worker int) error {
	p, layout := r.partials[worker], r.store.Layout
	layout.Keys = exec.FirstPositions(len(r.Keys))
	p.groups = partition.NewStore(r.q.Env, r.holder, append(slices.Clip(r.keyTypes), types.Int), layout)
	writer := p.groups.NewWriter()
	err := p.eachGroups(func(keys []*vector.Vector, numbers []int32) error {
		return writer.Push(&vector.Batch{Columns: append(keys, vector.Of(types.Int, numbers...)), Rows: len(numbers)})
	})
	if err != nil {
		return err
	}
	p.table = hashtable.New(r.keyTypes) // The store has the keys now.
	p.full = nil
	p.account()
	return p.groups.Seal()
}
