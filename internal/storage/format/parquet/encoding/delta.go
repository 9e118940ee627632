package encoding

import (
	"encoding/binary"
	"errors"
)

var errDelta = errors.New("a delta-encoded page is malformed")

// maxBlock is far above the 128 to 2048 values that writers put in a block.
const maxBlock = 1 << 20

// varints reads from data until a number is malformed.
type varints struct {
	data   []byte
	failed bool
}

func (v *varints) unsigned() uint64 {
	x, size := binary.Uvarint(v.data)
	v.failed = v.failed || size <= 0
	v.data = v.data[max(size, 0):]
	return x
}

func (v *varints) signed() uint64 {
	x := v.unsigned()
	return x>>1 ^ -(x & 1)
}

// appendDeltas decodes at most limit DELTA_BINARY_PACKED integers, to width bytes each.
func appendDeltas(out, data []byte, width, limit int) (extended, rest []byte, err error) {
	in := varints{data: data}
	block, miniblocks, left, value := in.unsigned(), in.unsigned(), in.unsigned(), in.signed()
	if in.failed || block == 0 || block > maxBlock || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0 ||
		left > uint64(min(limit, MaxPageBytes/width)) {
		return nil, nil, errDelta
	}
	if left == 0 {
		return out, in.data, nil
	}
	out = binary.LittleEndian.AppendUint64(out, value)[:len(out)+width]
	for left--; left > 0; {
		least := in.signed()
		if in.failed || miniblocks > uint64(len(in.data)) {
			return nil, nil, errDelta
		}
		widths := in.data[:miniblocks]
		in.data = in.data[miniblocks:]
		for _, bits := range widths {
			n := min(left, block/miniblocks)
			if n == 0 {
				break // The widths of unused miniblocks are arbitrary.
			}
			if bits > 64 || (n*uint64(bits)+7)/8 > uint64(len(in.data)) {
				return nil, nil, errDelta
			}
			for i := range n {
				value += least + bitsAt(in.data, i*uint64(bits), uint64(bits))
				out = binary.LittleEndian.AppendUint64(out, value)[:len(out)+width]
			}
			in.data = in.data[min(int(block/miniblocks/8)*int(bits), len(in.data)):]
			left -= n
		}
	}
	return out, in.data, nil
}

// bitsAt reads up to 64 bits from a bit position.
func bitsAt(data []byte, bit, width uint64) uint64 {
	word := load(data[bit>>3:]) >> (bit & 7)
	if bit&7+width > 64 {
		word |= uint64(data[bit>>3+8]) << (64 - bit&7)
	}
	return word & (1<<width - 1)
}
