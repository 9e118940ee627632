package streaming

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// sessions is an aggregation over session windows. The other keys have one value, which lists their open sessions in order. It
// expires when the first of those ends.
type sessions struct {
	*aggregates
	mode Mode
	// window is the position of the session among the keys, and others has those of the rest.
	window int
	others []int
}

func newSessions(calls *aggregates, mode Mode) *sessions {
	window := slices.Index(calls.Keys, calls.Session)
	return &sessions{aggregates: calls, mode: mode, window: window, others: lo.Without(lo.Range(len(calls.Keys)), window)}
}

type session struct {
	start, end int64
	value      []byte
}

func appendSessions(out []byte, list []session) []byte {
	for _, s := range list {
		out = rowcodec.AppendBytes(appendTime(appendTime(out, s.start), s.end), s.value)
	}
	return out
}

func cutSessions(in []byte) (list []session, err error) {
	for len(in) > 0 && err == nil {
		var s session
		s.start, in = cutTime(in)
		s.end, in = cutTime(in)
		s.value, in, err = rowcodec.CutBytes(in)
		list = append(list, s)
	}
	return list, err
}

func (s *sessions) run(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error {
	// In this order, the sessions of a key are stored about once, and are merged as they come.
	sorted := &logical.Sort{Input: s.exported(input)}
	for _, key := range append(slices.Clone(s.others), s.window) {
		if s.Keys[key].Of.Orderable() {
			sorted.Keys = append(sorted.Keys, logical.SortKey{Column: s.Keys[key]})
		}
	}
	update := func(groups *vector.Batch) error { return s.update(state, groups) }
	if err := b.steps.Run(sorted, sorted.Output(), update); err != nil {
		return err
	}
	finished := func(visit visitor) error { return s.close(state, b.plan.Watermark, visit) }
	if s.mode == Complete {
		finished = func(visit visitor) error {
			return state.each(func(key, stored []byte) error { return visit(key, stored[timeBytes:]) })
		}
	} else {
		defer func() { state.withheld = state.count }()
	}
	return b.inBatches(finished, func(e *entries) error { return s.emitLists(b, e, emit) })
}

func (s *sessions) update(state *keyedState, groups *vector.Batch) error {
	keys, lists, err := s.gather(state, groups)
	if err != nil {
		return err
	}
	var values [][]byte
	var ends []int
	// unfinished points to the sessions whose values are to be merged.
	var unfinished []*session
	for k, list := range lists {
		slices.SortStableFunc(list, func(a, b session) int { return cmp.Compare(a.start, b.start) })
		lists[k] = list[:0]
		for len(list) > 0 {
			joined, parts := firstJoined(list)
			if parts > 1 {
				values = append(values, lo.Map(list[:parts], func(part session, _ int) []byte { return part.value })...)
				ends = append(ends, len(values))
			}
			lists[k], list = append(lists[k], joined), list[parts:]
			if parts > 1 {
				unfinished = append(unfinished, &lists[k][len(lists[k])-1])
			}
		}
	}
	merged, err := s.merge(values, ends)
	for i, value := range merged {
		unfinished[i].value = value
	}
	for k := 0; k < len(keys) && err == nil; k++ {
		err = s.store(state, keys[k], lists[k])
	}
	return err
}

// firstJoined returns the span of the first sessions of a list that touch, and how many they are.
func firstJoined(list []session) (joined session, parts int) {
	for joined = list[0]; parts < len(list) && list[parts].start <= joined.end; parts++ {
		joined.end = max(joined.end, list[parts].end)
	}
	return joined, parts
}

// gather returns the keys of some groups, and for each the sessions that are stored and those that are new.
func (s *sessions) gather(state *keyedState, groups *vector.Batch) (keys [][]byte, lists [][]session, err error) {
	var copies slab
	var key, value []byte
	positions, others := map[string]int{}, groups.Pick(s.others).Columns
	for row := range groups.Rows {
		key = rowcodec.AppendKey(key[:0], others, row)
		k, isKnown := positions[string(key)]
		if !isKnown {
			stored, _, getErr := state.getExpiring(key)
			list, err := cutSessions(copies.copy(stored))
			if err = cmp.Or(getErr, err); err != nil {
				return nil, nil, err
			}
			k, positions[string(key)] = len(keys), len(keys)
			keys, lists = append(keys, copies.copy(key)), append(lists, list)
		}
		window, at := groups.Columns[s.window].Resolve(row)
		value = s.appendValue(value[:0], groups, row)
		lists[k] = append(lists[k], session{timeAt(window.Children[0], at), timeAt(window.Children[1], at), copies.copy(value)})
	}
	return keys, lists, nil
}

func (s *sessions) store(state *keyedState, key []byte, list []session) error {
	if len(list) == 0 || s.mode == Complete {
		return state.putExpiring(key, appendSessions(nil, list), expr.Never)
	}
	return state.putExpiring(key, appendSessions(nil, list), list[0].end)
}

// close removes the sessions that end by a watermark, and visits them as lists.
func (s *sessions) close(state *keyedState, watermark int64, visit visitor) error {
	return state.takeDue(watermark, func(key, _ []byte) error {
		stored, _, getErr := state.getExpiring(key)
		list, err := cutSessions(slices.Clone(stored))
		if err = cmp.Or(getErr, err); err != nil {
			return err
		}
		closed := lo.CountBy(list, func(one session) bool { return one.end <= watermark })
		if err := visit(key, appendSessions(nil, list[:closed])); err != nil {
			return err
		}
		return s.store(state, key, list[closed:])
	})
}

func (s *sessions) emitLists(b *batch, e *entries, emit expr.Emit) error {
	keys := &vector.Batch{Columns: emptyVectors(s.Keys)}
	window, others := keys.Columns[s.window], keys.Pick(s.others).Columns
	var values [][]byte
	for i, key := range e.keys {
		list, err := cutSessions(e.values[i])
		for j := 0; j < len(list) && err == nil; j++ {
			vector.Append(window.Children[0], list[j].start)
			vector.Append(window.Children[1], list[j].end)
			window.EndRow()
			values = append(values, list[j].value)
			_, err = rowcodec.LoadRow(key, others)
		}
		if err != nil {
			return err
		}
	}
	return s.emit(b.env, keys.Columns, values, func(rows *vector.Batch) error {
		return datasource.EmitInPieces(b.env, rows, emit)
	})
}
