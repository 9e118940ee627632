// Package state is where a stream's operator keeps its keys and values: a log-structured merge tree. Changes gather in a hash
// table, which becomes a sorted run. Runs never change, so a checkpoint stores each of them once. They are merged as they pile
// up, and go to temporary files when memory is short.
package state

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Store belongs to one goroutine at a time.
type Store struct {
	env    *runenv.Env
	memory *memory.Reservation
	// share is the most bytes that the runs in memory may take. The table takes about half of that.
	share, inMemory int64
	table           table
	tableReserved   int64
	runs            []*run // the oldest first
	scans           int
}

// New returns an empty store, which lasts as long as env. It is one of so many that share the memory.
func New(env *runenv.Env, stores int) *Store {
	const leastShare = 256 << 10
	s := &Store{env: env, memory: env.Reserve("the state of a stream"), share: max(env.MemoryLimit/8/int64(stores), leastShare)}
	env.OnClose(func() error { return s.drop(s.runs) })
	return s
}

// Get returns nil if the key has no value. The bytes last until the next call of any method.
func (s *Store) Get(key []byte) ([]byte, error) {
	hash := hashOf(key)
	if value, found := s.table.get(key, hash); found {
		return value, nil
	}
	for _, r := range slices.Backward(s.runs) {
		if value, found, err := r.get(key, hash); found || err != nil {
			return value, err
		}
	}
	return nil, nil
}

// Put gives a key a value, which may be empty. Nil removes the key.
func (s *Store) Put(key, value []byte) error {
	const mostTableBytes = 32 << 20
	s.table.put(key, value)
	size := s.table.size()
	if size != s.tableReserved {
		s.memory.Force(size - s.tableReserved)
		s.tableReserved = size
	}
	if s.table.used() < min(s.share/4, mostTableBytes) {
		return nil
	}
	return s.seal()
}

// Scan visits the keys from one up to but without another, in order, until visit returns false. A nil end is none. visit may
// change the store, and does not see that. Its bytes last until it returns.
func (s *Store) Scan(from, to []byte, visit func(key, value []byte) (more bool, err error)) error {
	s.scans++
	defer func() { s.scans-- }()
	cursors := lo.Map(s.runs, func(r *run, _ int) cursor { return r.from(from) })
	return merge(s.env, append(cursors, s.table.between(from, to)), func(key, value []byte) (bool, error) {
		switch {
		case to != nil && bytes.Compare(key, to) >= 0:
			return false, nil
		case value == nil || bytes.Compare(key, from) < 0:
			return true, nil
		}
		return visit(key, value)
	})
}

// Size returns the bytes of the runs, with the values that have been replaced but not yet merged away.
func (s *Store) Size() int64 { return lo.SumBy(s.runs, func(r *run) int64 { return r.Size }) }

// Flush ends a batch: all its changes are then in runs.
func (s *Store) Flush() error {
	err := s.seal()
	s.memory.Shrink(s.tableReserved)
	s.tableReserved = 0
	return cmp.Or(err, s.compact())
}

func (s *Store) seal() error {
	if s.table.count == 0 {
		return nil
	}
	most := Run{Size: int64(len(s.table.entries)), Entries: s.table.count}
	r, err := s.write([]cursor{s.table.between(nil, nil)}, most, len(s.runs) == 0)
	if err != nil {
		return err
	}
	s.table, s.runs = table{}, append(s.runs, r...)
	return s.compact()
}

// compact merges the newest runs, once there are a few of which none is much larger than those after it together. So there are
// only logarithmically many, and an entry is written again only that often.
func (s *Store) compact() error {
	const leastRuns, growth = 4, 2
	first, total := len(s.runs), Run{}
	for first > 0 && (first == len(s.runs) || s.runs[first-1].Size <= growth*max(total.Size, blockBytes)) {
		first--
		total.Size, total.Entries = total.Size+s.runs[first].Size, total.Entries+s.runs[first].Entries
	}
	old := slices.Clone(s.runs[first:])
	if len(old) < leastRuns || s.scans > 0 {
		return nil
	}
	merged, err := s.write(lo.Map(old, func(r *run, _ int) cursor { return r.from(nil) }), total, first == 0)
	if err != nil {
		return err
	}
	s.runs = append(slices.Delete(s.runs, first, len(s.runs)), merged...)
	return s.drop(old)
}

// write returns one run of the cursors' entries, or none if there are none. It has at most the given size. The oldest run need
// not say which keys were removed.
func (s *Store) write(cursors []cursor, most Run, isOldest bool) ([]*run, error) {
	w := s.newRunWriter(most)
	err := merge(s.env, cursors, func(key, value []byte) (bool, error) {
		if value == nil && isOldest {
			return true, nil
		}
		return true, w.add(key, value)
	})
	if err = cmp.Or(err, w.finish()); err != nil || w.Entries == 0 {
		return nil, errors.Join(err, s.drop([]*run{w.run}))
	}
	return []*run{w.run}, nil
}

func (s *Store) drop(runs []*run) (err error) {
	for _, r := range runs {
		s.memory.Shrink(r.reserved)
		s.inMemory -= int64(cap(r.data))
		if r.file != nil {
			err = errors.Join(err, r.file.Close())
		}
	}
	return err
}

// cursor returns entries in the order of their keys, and then a nil key. The bytes last until its next call.
type cursor func() (key, value []byte, err error)

// merge visits each key of the cursors once, with the value of the last cursor that has it.
func merge(env *runenv.Env, cursors []cursor, visit func(key, value []byte) (bool, error)) (err error) {
	keys, values := make([][]byte, len(cursors)), make([][]byte, len(cursors))
	least := lo.Range(len(cursors)) // the cursors that are at the present key
	for more := true; more && err == nil; {
		for _, i := range least {
			if keys[i], values[i], err = cursors[i](); err != nil {
				return err
			}
		}
		least = leastOf(keys, least[:0])
		if len(least) == 0 || env.Stopped() {
			return env.Err()
		}
		newest := least[len(least)-1]
		more, err = visit(keys[newest], values[newest])
	}
	return err
}

// leastOf appends the positions of the least of the keys that are not nil.
func leastOf(keys [][]byte, least []int) []int {
	for i, key := range keys {
		order := -1
		switch {
		case key == nil:
			continue
		case len(least) > 0:
			order = bytes.Compare(key, keys[least[0]])
		}
		if order < 0 {
			least = least[:0]
		}
		if order <= 0 {
			least = append(least, i)
		}
	}
	return least
}
