package variantvalue

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// MaxDepth bounds the stack of what walks through a variant.
const MaxDepth = 1000

const version = 1

var errMalformed = errs.New("MALFORMED_VARIANT", "a variant is malformed, or is nested more than %d deep", MaxDepth)

// Parse checks a variant from outside.
func Parse(metadata, value []byte) (Value, error) {
	v := Value{trimmedMetadata(metadata), value}
	if v.metadata == nil || !v.isWellFormed(MaxDepth) {
		return Value{}, errMalformed
	}
	return v, nil
}

// trimmedMetadata returns nil unless the metadata is well formed.
func trimmedMetadata(metadata []byte) []byte {
	if len(metadata) == 0 || metadata[0]&15 != version || len(metadata) < 2+int(metadata[0]>>6) {
		return nil
	}
	width, _, text := dictionary(metadata)
	if text > len(metadata) {
		return nil
	}
	end := 0
	for at := 1 + width; at < text; at += width {
		next := unsigned(metadata, at, width)
		if next < end || text+next > len(metadata) {
			return nil
		}
		end = next
	}
	return metadata[:text+end]
}

func (v Value) isWellFormed(depth int) bool {
	if len(v.data) == 0 || depth < 0 {
		return false
	}
	switch kind := v.Kind(); {
	case kind >= Object:
		return v.isWellFormedContainer(depth)
	case v.data[0]&3 == shortString:
	case kind > UUID || len(v.data) <= widths[kind]:
		return false
	case kind >= Decimal4 && kind <= Decimal16:
		unscaled, _ := v.Decimal()
		return v.data[1] <= types.MaxPrecision && unscaled.Fits(types.MaxPrecision)
	}
	return v.size() <= len(v.data)
}

func (v Value) isWellFormedContainer(depth int) bool {
	largeBit := byte(16)
	if v.Kind() == Object {
		largeBit = 64
	}
	if len(v.data) < 2+3*vector.Bit(v.data[0]&largeBit != 0) {
		return false
	}
	c := v.Container()
	if c.values > len(v.data) || c.values+c.offset(c.Len) > len(v.data) {
		return false
	}
	_, keys, _ := dictionary(v.metadata)
	c.data = c.data[:v.size()]
	room := c.offset(c.Len) // Values that shared their bytes could make a small variant take for ever.
	for i := range c.Len {
		hasKey := c.idWidth == 0 || unsigned(c.data, c.ids+i*c.idWidth, c.idWidth) < keys
		if !hasKey || c.offset(i) > c.offset(c.Len) || !c.At(i).isWellFormed(depth-1) {
			return false
		}
		if room -= c.At(i).size(); room < 0 {
			return false
		}
	}
	return true
}
