package streaming

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/streaming/checkpoint"
)

// flowKind says what the rows of a node in one batch are.
type flowKind uint8

const (
	// static rows come from no stream.
	static flowKind = iota
	// whole rows are the result so far, as an aggregation has it in complete mode. Whatever works on a static frame works on
	// them.
	whole
	// added rows join those of earlier batches.
	added
	// revised rows may take the place of earlier ones, as those of an aggregation do in update mode.
	revised
)

type flow struct {
	kind         flowKind
	hasWatermark bool
	// readsStream may be set for static rows too: those of a subquery, for the outer values of a batch.
	readsStream bool
}

// survey is what a walk over an analyzed plan finds. Its lists are in the same order for each batch.
type survey struct {
	mode Mode

	sources    []datasource.Stream
	watermarks []*logical.Observe
	operators  []*operator
	identity   checkpoint.Query
	// evicts is as in stream.
	evicts bool

	times    eventTimes
	subplans map[*logical.Subplan]flow
	// used has the columns that any node reads.
	used logical.Set
}

// surveyOf refuses what a stream cannot do.
func surveyOf(r *analyze.Relation, mode Mode) (*survey, error) {
	s := &survey{
		mode: mode, times: eventTimes{}, subplans: map[*logical.Subplan]flow{}, used: logical.SetOf(r.Columns),
	}
	result, err := s.visit(r.Plan)
	switch {
	case err != nil:
		return nil, err
	case result.kind == static:
		return nil, errs.New("WRITE_STREAM_NOT_ALLOWED", "the frame is no stream: start from ReadStream or FromChannel, "+
			"and do not cache it; or else use Write")
	case mode == Complete && result.kind != whole:
		return nil, errs.New("STREAMING_OUTPUT_MODE", "complete mode gives the whole result of an aggregation in each batch, "+
			"but this stream has none: use append mode")
	}
	s.markUsedSources(r.Plan, map[*logical.Subplan]bool{})
	s.identity.Sources = lo.Map(s.sources, func(source datasource.Stream, _ int) string { return source.Identity() })
	s.identity.Operators = lo.Map(s.operators, func(o *operator, _ int) string { return o.name + " " + o.shape })
	return s, nil
}

// markUsedSources adds the columns of subplans that a reference gives to some node.
func (s *survey) markUsedSources(n logical.Node, seen map[*logical.Subplan]bool) {
	logical.Walk(n, func(n logical.Node) {
		reference, ok := n.(*logical.Reference)
		if !ok || !s.subplans[reference.Subplan].readsStream {
			return
		}
		grew := !seen[reference.Subplan]
		for i, source := range reference.Sources {
			if s.used[reference.Columns[i]] && !s.used[source] {
				s.used[source], grew = true, true
			}
		}
		if seen[reference.Subplan] = true; grew {
			s.markUsedSources(reference.Subplan.Plan, seen)
		}
	})
}

func refuse(format string, args ...any) error {
	return errs.New("UNSUPPORTED_FEATURE", "a stream cannot "+format, args...)
}

const perBatch = "do that to each batch in ForeachBatch"

func (s *survey) visit(n logical.Node) (flow, error) {
	inputs, err := lo.MapErr(logical.Inputs(n), func(input logical.Node, _ int) (flow, error) { return s.visit(input) })
	if err != nil {
		return flow{}, err
	}
	logical.EachUse(n, func(c *expr.Column) { s.used[c] = true })
	switch n := n.(type) {
	case *logical.Scan:
		return s.scan(n), nil
	case *logical.Reference:
		return s.reference(n)
	}
	in := lo.MaxBy(inputs, func(a, b flow) bool { return a.kind > b.kind })
	in.hasWatermark = slices.ContainsFunc(inputs, func(f flow) bool { return f.hasWatermark })
	in.readsStream = slices.ContainsFunc(inputs, func(f flow) bool { return f.readsStream })
	if in.kind == static {
		return in, nil
	}
	s.times.track(n)
	if len(inputs) > 1 {
		return in, checkCombination(n, inputs)
	}
	return s.unary(n, in)
}

func (s *survey) scan(n *logical.Scan) flow {
	pending, isStream := n.Table.(datasource.Pending)
	if !isStream {
		return flow{}
	}
	if !slices.Contains(s.sources, pending.Stream) {
		s.sources = append(s.sources, pending.Stream)
	}
	return flow{kind: added, readsStream: true}
}

func (s *survey) reference(n *logical.Reference) (f flow, err error) {
	f, isKnown := s.subplans[n.Subplan]
	if !isKnown {
		f, err = s.visit(n.Subplan.Plan)
		s.subplans[n.Subplan] = f
	}
	s.times.track(n)
	return f, err
}

func (s *survey) unary(n logical.Node, in flow) (flow, error) {
	if observe, ok := n.(*logical.Observe); ok {
		if observe.Delay == nil {
			return in, refuse("have an Observation, which is for one action: use Stream.LastProgress, or %s", perBatch)
		}
		s.watermarks = append(s.watermarks, observe)
		in.hasWatermark = true
		return in, nil
	}
	if aggregate, ok := n.(*logical.Aggregate); ok && aggregate.IsDomain {
		return flow{kind: static, readsStream: true}, nil
	}
	if in.kind == whole {
		return in, nil
	}
	switch n := n.(type) {
	case *logical.Sort:
		return in, refuse("be sorted, but for an aggregation in complete mode: %s", perBatch)
	case *logical.Window:
		return in, refuse("have a window function, whose frame may get more rows: group by a time window, use "+
			"ApplyWithState, or %s",
			perBatch)
	case *logical.Limit:
		return in, addOperator(s, in, s.limit, n)
	case *logical.Aggregate:
		if n.Deduplicates {
			return in, addOperator(s, in, s.deduplication, n)
		}
		return s.afterAggregation(in), addOperator(s, in, s.aggregation, n)
	case *logical.Apply:
		if n.Function.State != nil {
			return flow{kind: in.kind, readsStream: true}, addOperator(s, in, s.stateFunction, n)
		}
	}
	return in, nil
}

func (s *survey) afterAggregation(in flow) flow {
	switch s.mode {
	case Complete:
		in.kind = whole
	case Update:
		in.kind = revised
	}
	return in
}

// addOperator appends the operator that build makes of n.
func addOperator[N logical.Node](s *survey, in flow, build func(N, flow) (*operator, error), n N) error {
	if in.kind == revised {
		return errs.New("STREAMING_OUTPUT_MODE", "in update mode an aggregation gives a key again whenever it changes, so no "+
			"aggregation, limit, DropDuplicates or ApplyWithState can follow it: use append mode with a watermark, or %s",
			perBatch)
	}
	o, err := build(n, in)
	if err != nil {
		return err
	}
	o.node = n
	s.operators = append(s.operators, o)
	s.evicts = s.evicts || in.hasWatermark && !o.ignoresWatermark
	if o.lateBy != nil {
		s.used[o.lateBy] = true
	}
	return nil
}
