package aggregates

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/gocodec"
	"github.com/gleed/gleed/internal/columnar/rowcodec"
)

// The methods here implement expr.Portable. An accumulator that embeds states has those of its S, so it needs its own only if it
// keeps more than that.

func (s *states[S]) AppendState(out []byte, group int) ([]byte, error) {
	return s.codec().Append(out, unsafe.Pointer(&s.of[group]))
}

func (s *states[S]) LoadState(group int, state []byte) error {
	_, err := s.load(group, state)
	return err
}

func (s *states[S]) load(group int, state []byte) (rest []byte, err error) {
	return s.codec().Load(state, unsafe.Pointer(&s.of[group]))
}

func (*states[S]) codec() *gocodec.Codec { return lo.Must(gocodec.Of(reflect.TypeFor[S]())) }

func (a *wideAdder) AppendState(out []byte, group int) ([]byte, error) {
	out, err := a.states.AppendState(out, group)
	return binary.AppendVarint(out, a.wraps[int32(group)]), err
}

func (a *wideAdder) LoadState(group int, state []byte) error {
	rest, err := a.load(group, state)
	if wraps, _ := binary.Varint(rest); wraps != 0 {
		a.wraps[int32(group)] = wraps
	}
	return err
}

func (c *choices) AppendState(out []byte, group int) ([]byte, error) {
	return c.appendChoice(out, group), nil
}

// appendChoice adds nothing for no choice, which differs from the choice of null.
func (c *choices) appendChoice(out []byte, group int) []byte {
	if !c.has(int32(group)) {
		return out
	}
	return rowcodec.Append(out, c.values, int(c.of[group]))
}

func (c *choices) LoadState(group int, state []byte) error {
	_, err := c.loadChoice(group, state)
	return err
}

func (c *choices) loadChoice(group int, state []byte) (rest []byte, err error) {
	if len(state) == 0 {
		return nil, nil
	}
	c.of[group], c.lastCopy = int32(c.values.Len), origin{}
	return rowcodec.Load(state, c.values)
}

func (e *end) LoadState(group int, state []byte) error {
	e.positions.of[group] = int64(group)
	return e.choices.LoadState(group, state)
}

func (e *extremeRow) AppendState(out []byte, group int) ([]byte, error) {
	return e.appendChoice(e.keys.appendChoice(out, group), group), nil
}

func (e *extremeRow) LoadState(group int, state []byte) error {
	e.positions.of[group] = int64(group)
	rest, err := e.keys.loadChoice(group, state)
	return cmp.Or(err, e.choices.LoadState(group, rest))
}

func (m *bitmaps) AppendState(out []byte, group int) ([]byte, error) {
	return append(out, m.groups[group]...), nil
}

func (m *bitmaps) LoadState(group int, state []byte) error {
	copy(m.groups[group], state)
	return nil
}
