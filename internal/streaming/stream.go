package streaming

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/streaming/checkpoint"
	"github.com/gleed/gleed/internal/streaming/state"
)

// stream is what lasts from batch to batch.
type stream struct {
	Query
	env *runenv.Env
	// identity is what each batch's plan must still be.
	identity checkpoint.Query
	log      *checkpoint.Log // nil without a checkpoint
	sources  []*source
	states   []*keyedState
	// evicts is set if a later watermark can give rows, or drop keys.
	evicts bool

	// last is of the batch before the next, and pending is that next one if an earlier run began it.
	last    checkpoint.Commit
	pending *checkpoint.Plan
}

type source struct {
	datasource.Follower
	hasEnded bool
}

func (s *stream) within(work func(env *runenv.Env) error) error {
	return s.Action(func(env *runenv.Env) error {
		env.Stream, env.Batch = s.env, s.last.Batch+1
		return work(env)
	})
}

func (s *stream) open(env *runenv.Env, wake func()) error {
	steps, plan, err := s.analyze(env)
	if err == nil && s.CheckSink != nil {
		err = s.CheckSink(env, steps.Relation().Schema)
	}
	if err != nil {
		return err
	}
	s.identity, s.evicts = plan.identity, plan.evicts
	for _, o := range plan.operators {
		s.states = append(s.states, newKeyedState(state.New(s.env, len(plan.operators)), o.byClock))
	}
	s.last = checkpoint.Commit{Batch: -1, Watermark: noWatermark}
	recovered, err := s.recover(env)
	if err != nil {
		return err
	}
	if len(s.last.NextWatermarks) != len(plan.watermarks) {
		s.last.NextWatermarks = slices.Repeat([]int64{s.watermark()}, len(plan.watermarks))
	}
	for i, followed := range plan.sources {
		if err := s.follow(env, followed, i, recovered, wake); err != nil {
			return err
		}
	}
	return s.writeSnapshot(env) // A later run must start where this one did, even if it gets no row.
}

func (s *stream) recover(env *runenv.Env) (recovered *checkpoint.Recovered, err error) {
	if s.Checkpoint == "" {
		return new(checkpoint.Recovered), nil
	}
	query := s.identity
	query.ID = store.NewID()
	if s.log, recovered, err = checkpoint.Open(env, s.Checkpoint, query, s.stores()); err != nil {
		return nil, err
	}
	s.pending = recovered.Pending
	if recovered.Commit != nil {
		s.last = *recovered.Commit
		for i, saved := range s.last.States {
			s.states[i].count = saved.Keys
		}
	}
	return recovered, nil
}

func (s *stream) stores() []*state.Store {
	return lo.Map(s.states, func(k *keyedState, _ int) *state.Store { return k.store })
}

// follow adds the i-th source, at the position that it had after the last commit.
func (s *stream) follow(env *runenv.Env, followed datasource.Stream, i int, r *checkpoint.Recovered, wake func()) error {
	follower, err := followed.Follow(s.env, lo.NthOrEmpty(r.Positions, i), wake)
	if err != nil {
		return err
	}
	next := &source{Follower: follower}
	s.sources = append(s.sources, next)
	for _, done := range r.Done {
		if err := next.advance(done.Spans[i]); err != nil {
			return err
		}
	}
	if s.AvailableNow {
		return follower.Bound(env)
	}
	return nil
}

func hasRows(span json.RawMessage) bool { return span != nil && string(span) != "null" }

func (s *source) advance(span json.RawMessage) error {
	if !hasRows(span) {
		return nil
	}
	return s.Advance(span)
}

func (s *stream) writeSnapshot(env *runenv.Env) error {
	if s.log == nil {
		return nil
	}
	return s.log.WriteSnapshot(env, s.last.Batch+1, func() ([]json.RawMessage, error) {
		return lo.MapErr(s.sources, func(s *source, _ int) (json.RawMessage, error) { return s.Position() })
	})
}

// watermark returns that of the next batch. As in Spark, the slowest stream decides.
func (s *stream) watermark() int64 {
	if len(s.last.NextWatermarks) == 0 {
		return s.last.Watermark
	}
	return max(s.last.Watermark, slices.Min(s.last.NextWatermarks))
}

// trigger runs a batch, if there is work for one.
func (s *stream) trigger() (ran bool, err error) {
	var b *batch
	began := time.Now()
	err = s.within(func(env *runenv.Env) error {
		plan, err := s.nextPlan(env)
		if plan == nil || err != nil {
			return err
		}
		b = &batch{stream: s, env: env, plan: *plan}
		return b.run()
	})
	if b == nil {
		return false, err
	}
	return true, cmp.Or(err, s.Report(b.report(time.Since(began), err)))
}

// nextPlan returns nil if there is nothing to do.
func (s *stream) nextPlan(env *runenv.Env) (*checkpoint.Plan, error) {
	if s.pending != nil {
		return s.pending, nil
	}
	plan := checkpoint.Plan{
		Batch: s.last.Batch + 1, Time: time.Now().Truncate(time.Millisecond).UnixMicro(),
		Watermark: s.watermark(), LateWatermark: s.last.Watermark,
	}
	for _, source := range s.sources {
		span, err := source.Next(env)
		if source.hasEnded = errors.Is(err, io.EOF); err != nil && !source.hasEnded {
			return nil, err
		}
		plan.Spans = append(plan.Spans, span)
	}
	closesWindows := s.evicts && plan.Watermark > plan.LateWatermark
	if !slices.ContainsFunc(plan.Spans, hasRows) && !closesWindows && s.nextTimer() > plan.Time {
		return nil, nil
	}
	if s.log == nil {
		return &plan, nil
	}
	if err := s.writeSnapshot(env); err != nil {
		return nil, err
	}
	return &plan, s.log.WritePlan(env, plan)
}

// nextTimer returns the time before which no state expires by the clock.
func (s *stream) nextTimer() int64 {
	next := int64(expr.Never)
	for _, k := range s.states {
		if k.byClock && k.count > 0 {
			next = min(next, k.earliest)
		}
	}
	return next
}

func (s *stream) untilNextTimer() time.Duration {
	next := s.nextTimer()
	if next == expr.Never {
		return math.MaxInt64
	}
	return time.Until(time.UnixMicro(max(next, 0))) + time.Millisecond // The time of a batch is rounded down.
}

func (s *stream) haveEnded() bool {
	return lo.EveryBy(s.sources, func(s *source) bool { return s.hasEnded })
}

func (s *stream) isPolled() bool { return slices.ContainsFunc(s.sources, (*source).IsPolled) }

// warnOfUnfinished tells of the windows that end with the stream.
func (s *stream) warnOfUnfinished() {
	open := lo.SumBy(s.states, func(k *keyedState) int64 { return k.withheld })
	if open > 0 && s.log == nil {
		s.env.Logger.WarnContext(s.env.Ctx, "gleed: the stream has ended before the watermark closed its last windows, "+
			"which append mode therefore never gave: use a checkpoint, or the output mode update", "keys", open)
	}
}
