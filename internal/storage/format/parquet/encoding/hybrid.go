// Package encoding implements Parquet's encodings of levels and values.
package encoding

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// ErrShort says that a page holds fewer values than it should.
var ErrShort = errors.New("a page ends before its values do")

// Small is a level or a dictionary code.
type Small interface{ uint8 | int32 }

// Hybrid decodes the mix of repeated and bit-packed runs that Parquet calls RLE.
type Hybrid[T Small] struct {
	data   []byte
	width  uint
	left   int // in the current run
	value  T
	packed []byte // nil in a repeated run; it reaches to the end of the data
	bit    uint
}

// Reset starts on data, whose values have width bits, at most 32.
func (h *Hybrid[T]) Reset(data []byte, width int) { *h = Hybrid[T]{data: data, width: uint(width)} }

// nextRun starts a run that is not empty, unless the data has ended.
func (h *Hybrid[T]) nextRun() bool { return h.left > 0 || h.readHeaders() }

func (h *Hybrid[T]) readHeaders() bool {
	for h.left == 0 {
		header, size := binary.Uvarint(h.data)
		if size <= 0 || header > math.MaxUint32 {
			return false
		}
		data, count := h.data[size:], int(header>>1)
		if header&1 == 1 {
			size = count * int(h.width)
			h.packed, h.bit, h.left = data, 0, 8*count
			if size > len(data) { // Some writers cut the last run short.
				size, h.left = len(data), 8*len(data)/int(h.width)
			}
		} else {
			if size = int(h.width+7) / 8; size > len(data) {
				return false
			}
			h.packed, h.value, h.left = nil, T(load(data)&h.mask()), count
		}
		h.data = data[size:]
	}
	return true
}

func (h *Hybrid[T]) mask() uint64 { return 1<<(h.width&63) - 1 }

// shortRun is how many values readShortRuns writes for each run.
const shortRun = 16

// readShortRuns reads repeated runs for as long as they are short, and returns how many values they have. It may spoil
// the rest of out.
func (h *Hybrid[T]) readShortRuns(out []T) (done int) {
	data, mask, size := h.data, h.mask(), 1+(h.width+7)/8
	for len(data) >= 8 && len(out)-done >= shortRun {
		run := binary.LittleEndian.Uint64(data)
		if run&1 == 1 || byte(run) > 2*shortRun {
			break
		}
		value := T(run >> 8 & mask)
		four, block := [4]T{value, value, value, value}, (*[shortRun]T)(out[done:])
		*(*[4]T)(block[:]), *(*[4]T)(block[4:]), *(*[4]T)(block[8:]), *(*[4]T)(block[12:]) = four, four, four, four
		data, done = data[size:], done+int(byte(run)>>1)
	}
	h.data = data
	return done
}

// SkipRun passes over the next n values if they lie in one repeated run of value, and reports whether it did.
func (h *Hybrid[T]) SkipRun(value T, n int) bool {
	if !h.nextRun() || h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}

// Read fills out, and returns how many values there were for it.
func (h *Hybrid[T]) Read(out []T) int {
	done := 0
	for done < len(out) && h.nextRun() {
		part := out[done:min(len(out), done+h.left)]
		if h.packed == nil {
			Fill(part, h.value)
		} else {
			h.readPacked(part)
		}
		h.left -= len(part)
		done += len(part)
		if h.left == 0 {
			done += h.readShortRuns(out[done:])
		}
	}
	return done
}

// Pick passes over n values, sets out to those at the given positions, which ascend, and reports whether there were n.
func (h *Hybrid[T]) Pick(out []T, positions []int32, n int) bool {
	mask := h.mask()
	for done, next := 0, 0; done < n; {
		if !h.nextRun() {
			return false
		}
		size := min(h.left, n-done)
		for ; next < len(positions) && int(positions[next]) < done+size; next++ {
			out[next] = h.value
			if h.packed != nil {
				bit := h.bit + uint(int(positions[next])-done)*h.width
				out[next] = T(load(h.packed[bit>>3:]) >> (bit & 7) & mask)
			}
		}
		h.bit, h.left, done = h.bit+uint(size)*h.width, h.left-size, done+size
	}
	return true
}

func (h *Hybrid[T]) readPacked(out []T) {
	done := 0
	for done < len(out) && (h.bit+uint(done)*h.width)%8 != 0 {
		done++
	}
	unpack(out[:done], h.packed, h.bit, h.width)
	groups := h.packed[(h.bit+uint(done)*h.width)/8:]
	switch rest := any(out[done:]).(type) {
	case []int32:
		done += unpackGroups(rest, groups, h.width)
	case []uint8:
		if h.width == 1 {
			done += unpackBits(rest, groups)
		}
	}
	unpack(out[done:], h.packed, h.bit+uint(done)*h.width, h.width)
	h.bit += uint(len(out)) * h.width
}

// bytesOfBits has, for each byte, a byte for each of its bits.
var bytesOfBits = func() (table [256][8]uint8) {
	for packed := range table {
		for bit := range table[packed] {
			table[packed][bit] = uint8(packed >> bit & 1)
		}
	}
	return table
}()

// unpackBits unpacks whole bytes of one-bit values, and returns how many values those are.
func unpackBits(out []uint8, data []byte) int {
	if len(out) < 8 {
		return 0
	}
	groups := unsafe.Slice((*[8]uint8)(out), len(out)/8)
	for i, packed := range data[:len(groups)] {
		groups[i] = bytesOfBits[packed]
	}
	return 8 * len(groups)
}

// Fill sets every element of out to value.
func Fill[T Small](out []T, value T) {
	head := min(len(out), 32)
	for i := range out[:head] {
		out[i] = value
	}
	for done := head; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}

// load reads up to eight bytes, least significant first.
func load(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:])
}

// unpack reads values from a bit position on. One load yields at least 57 bits, and so several values.
func unpack[T Small](out []T, data []byte, bit, width uint) {
	width &= 63
	mask, last := uint64(1)<<width-1, len(data)-8
	switch {
	case width <= 14:
		for ; len(out) >= 4 && int(bit>>3) <= last; out = out[4:] {
			word := binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7)
			out[0] = T(word & mask)
			word >>= width
			out[1] = T(word & mask)
			word >>= width
			out[2], out[3] = T(word&mask), T(word>>width&mask)
			bit += 4 * width
		}
	case width <= 28:
		for ; len(out) >= 2 && int(bit>>3) <= last; out = out[2:] {
			word := binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7)
			out[0], out[1] = T(word&mask), T(word>>width&mask)
			bit += 2 * width
		}
	}
	for i := range out {
		out[i] = T(load(data[bit>>3:]) >> (bit & 7) & mask)
		bit += width
	}
}

// minRun is the length from which a repeated run is worth interrupting a packed one.
const minRun = 24

// AppendHybrid encodes values of width bits.
func AppendHybrid[T Small](out []byte, values []T, width int) []byte {
	pending := 0 // values before i that await packing, in whole groups of eight
	for i := 0; i+minRun <= len(values); {
		end := i + 1
		if values[i] == values[i+minRun-1] {
			for end < len(values) && values[end] == values[i] {
				end++
			}
		}
		if end-i < minRun {
			i += 8
			continue
		}
		out = AppendRun(appendPacked(out, values[pending:i], uint(width)), values[i], end-i, width)
		i, pending = end, end
	}
	return appendPacked(out, values[pending:], uint(width))
}

// AppendRun encodes a value n times.
func AppendRun[T Small](out []byte, value T, n, width int) []byte {
	out = binary.AppendUvarint(out, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(out, uint32(value))[:len(out)+(width+7)/8]
}

func appendPacked[T Small](out []byte, values []T, width uint) []byte {
	if len(values) == 0 {
		return out
	}
	groups := (len(values) + 7) / 8
	return AppendBits(binary.AppendUvarint(out, uint64(groups)<<1|1), values, width)
}

// AppendBits packs values of width bits, and pads them to a multiple of eight values.
func AppendBits[T Small](out []byte, values []T, width uint) []byte {
	start, size := len(out), (len(values)+7)/8*int(width)
	out = append(out, make([]byte, size+4)...)
	packed := out[start:]
	var word uint64
	var bits uint
	for _, value := range values {
		word |= uint64(value) << (bits & 63)
		if bits += width; bits >= 32 {
			binary.LittleEndian.PutUint32(packed, uint32(word))
			packed, word, bits = packed[4:], word>>32, bits-32
		}
	}
	binary.LittleEndian.PutUint32(packed, uint32(word))
	return out[:start+size]
}

// RepackLevels turns n levels in the obsolete BIT_PACKED encoding, which puts high bits first, into the hybrid one.
func RepackLevels(data []byte, n, width int) (hybrid, rest []byte, err error) {
	size := (n*width + 7) / 8
	if size > len(data) {
		return nil, nil, ErrShort
	}
	levels := make([]uint8, n)
	for bit := range n * width {
		levels[bit/width] = levels[bit/width]<<1 | data[bit/8]>>(7-bit%8)&1
	}
	return AppendHybrid(nil, levels, width), data[size:], nil
}

// CutPrefixed splits data after a part that starts with its length, in four bytes.
func CutPrefixed(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, ErrShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
