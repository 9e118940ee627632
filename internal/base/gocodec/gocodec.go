// Package gocodec turns Go values into bytes and back, unexported fields too, for the state of a stream. The bytes are part of
// the format of a checkpoint, which docs/checkpoints.md describes. A Codec is safe for concurrent use.
package gocodec

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
)

// ErrDamaged says that bytes are not those of a value of the type.
var ErrDamaged = errors.New("a stored state does not have the form of its type")

// maxDepth ends a value that points to itself.
const maxDepth = 10_000

// Codec is for the values of one type.
type Codec struct {
	// Shape spells the type out. Two types of the same shape have the same bytes.
	Shape string
	part  *part
}

// part is for one type. It reports an error by a panic, which Codec recovers.
type part struct {
	write func(out []byte, p unsafe.Pointer, depth int) []byte
	// read overwrites a zero value, and returns the bytes that are left.
	read func(in []byte, p unsafe.Pointer) []byte
}

var codecs sync.Map // by type

// Of returns the codec of a type. It refuses one that has a function, a channel or an interface.
func Of(t reflect.Type) (_ *Codec, err error) {
	if known, ok := codecs.Load(t); ok {
		return known.(*Codec), nil
	}
	defer errs.Recover(&err)
	c := compiler{parts: map[reflect.Type]*part{}}
	codec := &Codec{part: c.compile(t), Shape: shapeOf(t, nil)}
	codecs.Store(t, codec)
	return codec, nil
}

// Append adds the value at p.
func (c *Codec) Append(out []byte, p unsafe.Pointer) (_ []byte, err error) {
	defer errs.Recover(&err)
	return c.part.write(out, p, 0), nil
}

// Load sets the zero value at p, and returns the bytes that follow it. The value shares no memory with them.
func (c *Codec) Load(in []byte, p unsafe.Pointer) (rest []byte, err error) {
	defer errs.Recover(&err)
	return c.part.read(in, p), nil
}

var (
	marshaler   = reflect.TypeFor[encoding.BinaryMarshaler]()
	unmarshaler = reflect.TypeFor[encoding.BinaryUnmarshaler]()
)

// marshals reports whether a type has a binary form of its own, as time.Time does. A struct that merely embeds such a type has
// its methods too, but those would leave its other fields out.
func marshals(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() > 1 && slices.ContainsFunc(slices.Collect(t.Fields()), embedsMarshaler) {
		return false
	}
	return reflect.PointerTo(t).Implements(marshaler) && reflect.PointerTo(t).Implements(unmarshaler)
}

func embedsMarshaler(f reflect.StructField) bool {
	return f.Anonymous && (f.Type.Implements(marshaler) || reflect.PointerTo(f.Type).Implements(marshaler))
}

func shapeOf(t reflect.Type, within []reflect.Type) string {
	if depth := slices.Index(within, t); depth >= 0 {
		return "@" + strconv.Itoa(depth)
	}
	within = append(slices.Clip(within), t)
	switch {
	case marshals(t):
		return t.String()
	case t.Kind() == reflect.Struct:
		fields := lo.Map(slices.Collect(t.Fields()), func(f reflect.StructField, _ int) string {
			return f.Name + " " + shapeOf(f.Type, within)
		})
		return "{" + strings.Join(fields, "; ") + "}"
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shapeOf(t.Elem(), within))
	case t.Kind() == reflect.Slice:
		return "[]" + shapeOf(t.Elem(), within)
	case t.Kind() == reflect.Pointer:
		return "*" + shapeOf(t.Elem(), within)
	case t.Kind() == reflect.Map:
		return "map[" + shapeOf(t.Key(), within) + "]" + shapeOf(t.Elem(), within)
	}
	return t.Kind().String()
}
