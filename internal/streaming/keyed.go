package streaming

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/streaming/state"
)

// The first byte of a stored key.
const (
	// plainTag is followed by the key.
	plainTag = 'k'
	// timedTag is followed by a time and the key, so that those which expire first come first.
	timedTag  = 't'
	timeBytes = 8
)

// keyedState is the keys and values of one operator, of which there are two kinds. A key that includes its event time expires at
// that time, and is stored once, under timedTag. Any other is stored under plainTag, and if its value says that it expires, it
// has a timer under timedTag too. An operator uses one kind.
type keyedState struct {
	store *state.Store
	count int64
	// withheld counts the keys whose rows are still to come.
	withheld int64
	// earliest is a time before which no key expires.
	earliest int64
	byClock  bool

	key, value []byte
}

func newKeyedState(store *state.Store, byClock bool) *keyedState {
	return &keyedState{store: store, earliest: math.MinInt64, byClock: byClock}
}

// visitor gets bytes that last until it returns.
type visitor func(key, value []byte) error

// appendTime keeps the order of times.
func appendTime(out []byte, time int64) []byte {
	return binary.BigEndian.AppendUint64(out, uint64(time)^1<<63)
}

func cutTime(in []byte) (time int64, rest []byte) {
	return int64(binary.BigEndian.Uint64(in) ^ 1<<63), in[timeBytes:]
}

// stored returns the key as the store has it, until the next call.
func (k *keyedState) stored(time int64, key []byte) []byte {
	if time == expr.Never {
		k.key = append(append(k.key[:0], plainTag), key...)
	} else {
		k.key = append(appendTime(append(k.key[:0], timedTag), time), key...)
	}
	return k.key
}

// get returns the value of a key that expires at a time, or nil. It lasts until the next call of any method.
func (k *keyedState) get(time int64, key []byte) ([]byte, error) {
	return k.store.Get(k.stored(time, key))
}

// put sets the value that get returns.
func (k *keyedState) put(time int64, key, value []byte, isNew bool) error {
	if isNew {
		k.count++
	}
	k.earliest = min(k.earliest, time)
	return k.store.Put(k.stored(time, key), value)
}

// each visits all the keys, if none has a time.
func (k *keyedState) each(visit visitor) error {
	return k.store.Scan([]byte{plainTag}, []byte{plainTag + 1}, func(key, value []byte) (bool, error) {
		return true, visit(key[1:], value)
	})
}

// takeDue visits and removes what is stored under timedTag, up to and including a time.
func (k *keyedState) takeDue(limit int64, visit visitor) error {
	if limit == noWatermark || limit < k.earliest {
		return nil
	}
	from := appendTime([]byte{timedTag}, k.earliest)
	k.earliest = expr.Never
	return k.store.Scan(from, []byte{timedTag + 1}, func(stored, value []byte) (bool, error) {
		time, key := cutTime(stored[1:])
		if time > limit {
			k.earliest = min(k.earliest, time)
			return false, nil
		}
		if err := k.store.Put(stored, nil); err != nil {
			return false, err
		}
		return true, visit(key, value)
	})
}

// evict visits and removes the keys whose own time has come.
func (k *keyedState) evict(limit int64, visit visitor) error {
	return k.takeDue(limit, func(key, value []byte) error {
		k.count--
		return visit(key, value)
	})
}

// getExpiring returns what putExpiring has set, or nil. It lasts until the next call of any method.
func (k *keyedState) getExpiring(key []byte) (value []byte, expiresAt int64, err error) {
	stored, err := k.get(expr.Never, key)
	if stored == nil || err != nil {
		return nil, expr.Never, err
	}
	expiresAt, value = cutTime(stored)
	return value, expiresAt, nil
}

// putExpiring sets the value of a key, and its timer for takeDue. Nil removes both.
func (k *keyedState) putExpiring(key, value []byte, expiresAt int64) error {
	old, expiredAt, err := k.getExpiring(key)
	if err != nil || old == nil && value == nil {
		return err
	}
	if value == nil {
		k.count--
		return cmp.Or(k.moveTimer(key, expiredAt, expr.Never), k.put(expr.Never, key, nil, false))
	}
	k.value = append(appendTime(k.value[:0], expiresAt), value...)
	return cmp.Or(k.moveTimer(key, expiredAt, expiresAt), k.put(expr.Never, key, k.value, old == nil))
}

func (k *keyedState) moveTimer(key []byte, from, to int64) (err error) {
	if from != to && from != expr.Never {
		err = k.store.Put(k.stored(from, key), nil)
	}
	if from != to && to != expr.Never && err == nil {
		err = k.put(to, key, []byte{}, false)
	}
	return err
}
