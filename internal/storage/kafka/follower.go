package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
)

// follower implements datasource.Follower. A range is a list of extents, and so is a position, in which only their ends count.
type follower struct {
	*topics
	client    *kgo.Client
	consumers []*consumer
	// read has, for each partition, the last extent that was read, and found what the brokers had when last asked.
	read    map[partition]extent
	found   []extent
	isBound bool
}

func (t *topics) Follow(env *runenv.Env, position json.RawMessage) (datasource.Follower, error) {
	return t.follow(env, position, "latest")
}

func (t *topics) Open(env *runenv.Env) (datasource.Table, error) {
	f, err := t.follow(env, nil, "earliest")
	if err != nil {
		return nil, err
	}
	unread, err := f.unread(env)
	return &table{follower: f, env: env, extents: unread}, err
}

func (t *topics) follow(env *runenv.Env, position json.RawMessage, defaultStart string) (*follower, error) {
	if len(t.names) == 0 {
		return nil, errs.New("INVALID_OPTIONS", "Kafka needs the name of a topic to read")
	}
	client, err := t.newClient(kgo.RetryTimeout(time.Second)) // look decides whether to go on.
	if err != nil {
		return nil, err
	}
	f := &follower{topics: t, client: client, read: map[partition]extent{}}
	f.consumers = lo.Times(env.Threads, func(int) *consumer { return &consumer{follower: f} })
	env.OnClose(func() error {
		for _, c := range f.consumers {
			c.close()
		}
		client.Close()
		return nil
	})
	if f.found, err = f.look(env.Ctx); err != nil {
		return nil, err
	}
	if position != nil {
		return f, f.Advance(position)
	}
	starts, err := startsOf(format.Or(t.options.StartingOffsets, defaultStart), f.found)
	f.advance(starts)
	return f, err
}

// look waits for brokers that have answered before, but fails at once if the address or the login is wrong.
func (f *follower) look(ctx context.Context) ([]extent, error) {
	const pause = 200 * time.Millisecond
	for giveUp := time.Now().Add(patience); ; {
		found, err := f.extents(ctx, f.client)
		refusal, isRefusal := errors.AsType[*kerr.Error](err)
		_, isPassing := errors.AsType[passing](err)
		isFinal := isRefusal && (!refusal.Retriable || refusal == kerr.UnknownTopicOrPartition && !isPassing)
		if err == nil || isFinal || f.found == nil && !isRefusal || time.Now().After(giveUp) {
			return found, f.failed(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// lost fails or warns.
func (f *follower) lost(env *runenv.Env, how string, args ...any) error {
	if format.Or(f.options.FailOnDataLoss, true) {
		return errs.New("KAFKA_DATA_LOSS", how+": to go on with the records that are there, give FailOnDataLoss(false)", args...)
	}
	env.Logger.WarnContext(env.Ctx, "gleed: records of Kafka are lost", "cause", fmt.Sprintf(how, args...))
	return nil
}

// unread returns the records after the position that were found. A new partition starts at 0.
func (f *follower) unread(env *runenv.Env) (unread []extent, err error) {
	for _, e := range f.found {
		switch last := f.read[e.partition]; {
		case differ(last.TopicID, e.TopicID):
			err = f.lost(env, "the topic %s has been deleted and made again", e.Topic)
		case last.To > e.To:
			err = f.lost(env, "%s ends at offset %d, but the read is at %d", e.partition, e.To, last.To)
		case last.To < e.From:
			err = f.lost(env, "the offsets %d to %d of %s have expired before they were read", last.To, e.From-1, e.partition)
		default:
			e.From = last.To
		}
		if err != nil {
			return nil, err
		}
		f.advance([]extent{{partition: e.partition, TopicID: e.TopicID, From: e.From, To: e.From}})
		if e.size() > 0 {
			unread = append(unread, e)
		}
	}
	return unread, nil
}

func (f *follower) Next(env *runenv.Env) (json.RawMessage, error) {
	if !f.isBound {
		found, err := f.look(env.Ctx)
		if err != nil {
			return nil, err
		}
		f.found = found
	}
	unread, err := f.unread(env)
	if len(unread) == 0 {
		return nil, err
	}
	return json.Marshal(capped(unread, int64(format.Or(f.options.MaxOffsetsPerTrigger, math.MaxInt))))
}

func (f *follower) Rows(env *runenv.Env, span json.RawMessage) (datasource.Table, error) {
	t := &table{follower: f, env: env}
	if err := json.Unmarshal(span, &t.extents); err != nil {
		return nil, err
	}
	// An earlier run may have chosen the range.
	ids := lo.Associate(f.found, func(e extent) (partition, string) { return e.partition, e.TopicID })
	for _, e := range t.extents {
		if id, isThere := ids[e.partition]; !isThere || differ(id, e.TopicID) {
			t.extents = nil
			return t, f.lost(env, "the topic %s has been deleted and made again", e.Topic)
		}
	}
	return t, nil
}

func (f *follower) Advance(span json.RawMessage) error {
	var extents []extent
	err := json.Unmarshal(span, &extents)
	f.advance(extents)
	return err
}

func (f *follower) advance(extents []extent) {
	for _, e := range extents {
		f.read[e.partition] = e
	}
}

func (f *follower) Position() (json.RawMessage, error) {
	return json.Marshal(slices.SortedFunc(maps.Values(f.read), func(a, b extent) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	}))
}

// Bound keeps what was found at the start.
func (f *follower) Bound(*runenv.Env) error {
	f.isBound = true
	return nil
}

func (f *follower) Lag() int64 {
	return lo.SumBy(f.found, func(e extent) int64 { return max(e.To-f.read[e.partition].To, 0) })
}

func (*follower) IsPolled() bool { return true }
