package memtable

import (
	"encoding/json"
	"reflect"
	"strconv"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// channel is a stream of the structs that a Go channel carries.
type channel struct {
	records
	values reflect.Value
}

// Channel returns the source of FromChannel.
func Channel(ch any, inference govalue.Inference) (datasource.Source, error) {
	v := reflect.ValueOf(ch)
	if v.Kind() != reflect.Chan || v.IsNil() || v.Type().ChanDir()&reflect.RecvDir == 0 || !govalue.IsRecord(v.Type().Elem()) {
		return nil, errs.New("DATATYPE_MISMATCH", "FromChannel takes a channel that is not nil, to receive "+
			"structs from, but got %T", ch)
	}
	r, err := recordsOf(v.Type().Elem(), inference)
	return &channel{records: r, values: v}, err
}

func (*channel) String() string { return "Channel" }

func (*channel) Identity() string { return "a channel" }

func (c *channel) Open(*runenv.Env) (datasource.Table, error) {
	return datasource.Pending{Stream: c, Fields: c.schema}, nil
}

func (c *channel) Follow(env *runenv.Env, _ json.RawMessage, wake func()) (datasource.Follower, error) {
	r := &receiver{
		channel: c, env: env, wake: wake, handOver: make(chan chan received), memory: env.Reserve("rows from a channel"),
	}
	f := &channelFollower{receiver: r, limit: -1}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	f.start = sync.OnceFunc(func() {
		go func() {
			defer close(stopped)
			r.run(stopping)
		}()
	})
	env.OnClose(func() error {
		close(stopping)
		f.start()
		<-stopped
		if lost := r.rows + r.waiting + f.taken.rows; lost > 0 {
			env.Logger.WarnContext(env.Ctx, "gleed: the stream has stopped with rows from its channel that it had not "+
				"finished, and a channel cannot be replayed: to lose none, close it and call Wait", "rows", lost)
		}
		return nil
	})
	return f, nil
}

// channelFollower has ranges that are just numbers of rows.
type channelFollower struct {
	*receiver
	// start is put off, so that a stream that is refused takes nothing from the channel.
	start func()
	// taken has the rows of the range that Next gave.
	taken received
	// limit, unless negative, is how many more rows were there when the stream was bound.
	limit int
}

func (f *channelFollower) Next(env *runenv.Env) (json.RawMessage, error) {
	if f.limit == 0 {
		return nil, nil
	}
	f.start()
	answer := make(chan received, 1)
	select {
	case f.handOver <- answer:
	case <-env.Ctx.Done():
		return nil, env.Err()
	}
	f.taken = <-answer
	if f.limit > 0 && !f.taken.isFull {
		f.limit = 0
	} else if f.limit > 0 {
		f.limit = max(f.limit-f.taken.rows, 0)
	}
	switch {
	case f.taken.rows > 0:
		return strconv.AppendInt(nil, int64(f.taken.rows), 10), nil
	case f.taken.end != nil:
		return nil, f.taken.end
	}
	return nil, nil
}

func (f *channelFollower) Rows(env *runenv.Env, span json.RawMessage) (datasource.Table, error) {
	if f.taken.rows == 0 {
		env.Logger.WarnContext(env.Ctx, "gleed: the last run ended during a batch, and a channel cannot be replayed, "+
			"so the rows of that batch may be lost", "rows", string(span))
	}
	return New(f.schema, f.taken.batches).In(env), nil
}

func (f *channelFollower) Advance(json.RawMessage) error {
	f.memory.Shrink(f.taken.bytes)
	f.taken = received{}
	return nil
}

func (*channelFollower) Position() (json.RawMessage, error) { return json.RawMessage("{}"), nil }

func (f *channelFollower) Bound(*runenv.Env) error {
	f.limit = max(f.values.Len(), 1)
	return nil
}

func (f *channelFollower) Lag() int64 { return int64(f.values.Len()) + f.held.Load() }

func (*channelFollower) IsPolled() bool { return false }
