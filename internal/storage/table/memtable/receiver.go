package memtable

import (
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// mostReceivedBytes bounds the rows that wait for the next batch. Beyond it, senders block.
const mostReceivedBytes = 16 << 20

// received is rows from a channel.
type received struct {
	batches []*vector.Batch
	rows    int
	bytes   int64
	isFull  bool
	// end is io.EOF once the channel is closed, or why no more can be taken from it.
	end error
}

// receiver takes from a channel while a batch runs, so that the next is large enough even if the channel has no buffer.
type receiver struct {
	*channel
	env    *runenv.Env
	memory *memory.Reservation
	wake   func()
	// handOver takes a channel to send the rows so far to. held counts them.
	handOver chan chan received
	held     atomic.Int64

	// These belong to run. items has room for the structs that wait to be encoded.
	received
	items   reflect.Value
	waiting int
}

func (r *receiver) run(stopping <-chan struct{}) {
	const stop, request, item = 0, 1, 2
	const itemsAtOnce = 512
	r.items = reflect.MakeSlice(reflect.SliceOf(r.record), itemsAtOnce, itemsAtOnce)
	cases := []reflect.SelectCase{
		stop:    {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(stopping)},
		request: {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(r.handOver)},
		item:    {Dir: reflect.SelectRecv, Chan: r.values},
	}
	for !isClosed(stopping) {
		ready := cases
		if !r.hasRoom() {
			ready = cases[:item]
		}
		chosen, value, isOpen := reflect.Select(ready)
		switch chosen {
		case request:
			answer, _ := reflect.TypeAssert[chan received](value)
			r.drain(r.values.Len() + 1) // Whatever was sent before the request belongs to the answer.
			r.encodeWaiting()
			r.isFull = !r.hasRoom()
			answer <- r.received
			r.received = received{end: r.end}
		case item:
			r.add(value, isOpen)
			r.drain(itemsAtOnce)
			r.wake()
		}
		r.held.Store(int64(r.rows + r.waiting))
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *receiver) hasRoom() bool {
	return r.end == nil && r.bytes < min(mostReceivedBytes, r.env.MemoryLimit/16)
}

func (r *receiver) drain(most int) {
	for ; most > 0 && r.hasRoom(); most-- {
		value, isOpen := r.values.TryRecv()
		if !value.IsValid() {
			return
		}
		r.add(value, isOpen)
	}
}

func (r *receiver) add(value reflect.Value, isOpen bool) {
	switch item := reflect.Indirect(value); {
	case !isOpen:
		r.end = io.EOF
	case !item.IsValid():
		r.end = errs.New("NOT_NULL_ASSERT_VIOLATION", "the channel given to FromChannel has a nil %s, which is not a row",
			value.Type())
	default:
		r.items.Index(r.waiting).Set(item)
		if r.waiting++; r.waiting == r.items.Len() {
			r.encodeWaiting()
		}
	}
}

func (r *receiver) encodeWaiting() {
	if r.waiting == 0 {
		return
	}
	items := r.items.Slice(0, r.waiting)
	b, err := r.encoded(items)
	items.Clear()
	r.waiting = 0
	if err != nil {
		r.end = errs.Wrap(fmt.Errorf("a row from the channel given to FromChannel: %w", err))
		return
	}
	size := b.Size() + int64(b.Rows)
	r.memory.Force(size)
	r.batches = append(r.batches, b)
	r.rows += b.Rows
	r.bytes += size
}

func (r *receiver) encoded(items reflect.Value) (b *vector.Batch, err error) {
	defer errs.Recover(&err)
	if b, err = r.encode(new(vector.Arena), govalue.SliceCells(items)); err != nil {
		return nil, err
	}
	return b.Freeze(), nil
}
