package userfunc

import (
	"cmp"
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/gocodec"
	"github.com/gleed/gleed/internal/expr"
)

// expiryField is the field of a state that says when it expires.
const expiryField = "ExpiresAt"

func shapeOf(state reflect.Type) (string, error) {
	codec, err := gocodec.Of(state)
	if err != nil {
		return "", err
	}
	return codec.Shape, nil
}

// appendState and loadState take a pointer to the state.
func appendState(out []byte, state reflect.Value) ([]byte, error) {
	codec, err := gocodec.Of(state.Type().Elem())
	if err != nil {
		return nil, err
	}
	return codec.Append(out, state.UnsafePointer())
}

func loadState(stored []byte, state reflect.Value) error {
	codec, err := gocodec.Of(state.Type().Elem())
	if err == nil {
		_, err = codec.Load(stored, state.UnsafePointer())
	}
	return err
}

// takeState moves the parameter *S, if that comes first, out of the others.
func (b *tableBody) takeState() error {
	if len(b.params) < 2 || b.params[0].Kind() != reflect.Pointer || b.params[0].Elem().Kind() != reflect.Struct {
		return nil
	}
	b.state, b.params = b.params[0].Elem(), b.params[1:]
	field, ok := b.state.FieldByName(expiryField)
	if ok && field.Type != reflect.TypeFor[time.Time]() {
		return b.unlike("a state whose field " + expiryField + " is a time.Time")
	}
	b.expiry = field.Index
	return nil
}

func (t *table) stateFunction(newCaller func() *caller) *expr.StateFunction {
	if t.state == nil {
		return nil
	}
	return &expr.StateFunction{
		Shape: func() (string, error) { return shapeOf(t.state) }, Expires: t.expiry != nil,
		NewApply: func(states expr.KeyStates) (expr.Apply, error) {
			a := newApplier(t, newCaller())
			a.states = states
			return a.apply, nil
		},
	}
}

// loadState returns a pointer to the state of a group's key.
func (a *applier) loadState(g *expr.Groups, group int) (reflect.Value, error) {
	state := reflect.New(a.state)
	if a.states == nil {
		return state, nil
	}
	stored, err := a.states.Load(g.Keys, group)
	if err == nil && stored != nil {
		err = loadState(stored, state)
	}
	if err != nil {
		return state, fatal{err}
	}
	return state, nil
}

// storeState drops a state that is zero.
func (a *applier) storeState(g *expr.Groups, group int, state reflect.Value) (err error) {
	if a.states == nil {
		return nil
	}
	var stored []byte
	if !state.Elem().IsZero() {
		stored, err = appendState([]byte{}, state)
	}
	if err = cmp.Or(err, a.states.Store(g.Keys, group, stored, a.expiryOf(state))); err != nil {
		return fatal{err}
	}
	return nil
}

func (a *applier) expiryOf(state reflect.Value) int64 {
	if a.expiry == nil {
		return expr.Never
	}
	field, err := state.Elem().FieldByIndexErr(a.expiry)
	if err != nil || (*time.Time)(field.Addr().UnsafePointer()).IsZero() {
		return expr.Never
	}
	return (*time.Time)(field.Addr().UnsafePointer()).UnixMicro()
}
