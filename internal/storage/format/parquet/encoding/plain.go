package encoding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// MaxPageBytes limits a page, once it is decompressed and decoded.
const MaxPageBytes = 1 << 30

// ErrPageSize says that a page passes MaxPageBytes.
var ErrPageSize = errors.New("a page is larger than the limit of 1 GiB")

// Layout is what it takes to decode a column's values.
type Layout struct {
	Physical meta.Physical
	Width    int // of one PLAIN value; 0 for byte arrays, and 1 for booleans
}

// ToPlain decodes a page of at most limit values to the PLAIN encoding, except that a boolean takes a byte.
// The result is data itself, or else is in *buffer.
func (l Layout) ToPlain(buffer *[]byte, data []byte, encoding meta.Encoding, limit int) ([]byte, error) {
	if limit*l.Width > MaxPageBytes {
		return nil, ErrPageSize
	}
	out := (*buffer)[:0]
	var err error
	switch isBoolean := l.Physical == meta.Boolean; {
	case encoding == meta.Plain && !isBoolean, len(data) == 0:
		return data, nil
	case encoding == meta.Plain:
		out = append(out, make([]byte, min(limit, 8*len(data)))...)
		unpack(out, data, 0, 1)
	case encoding == meta.RLE && isBoolean:
		out, err = appendBooleanRuns(out, data, limit)
	case encoding == meta.DeltaBinaryPacked && (l.Physical == meta.Int32 || l.Physical == meta.Int64):
		out, _, err = appendDeltas(out, data, l.Width, limit)
	case encoding == meta.DeltaLengthByteArray && l.Physical == meta.ByteArray:
		out, err = l.appendSuffixes(out, data, nil, limit)
	case encoding == meta.DeltaByteArray && l.Physical >= meta.ByteArray:
		var prefixes []byte
		if prefixes, data, err = appendDeltas(nil, data, 4, limit); err == nil {
			out, err = l.appendSuffixes(out, data, prefixes, limit)
		}
	case encoding == meta.ByteStreamSplit && l.Width > 0 && !isBoolean:
		out, err = appendInterleaved(out, data, l.Width)
	default:
		err = fmt.Errorf("encoding %d is not supported for physical type %d", encoding, l.Physical)
	}
	*buffer = out
	return out, err
}

func appendBooleanRuns(out, data []byte, limit int) ([]byte, error) {
	runs, _, err := CutPrefixed(data)
	var decoder Hybrid[uint8]
	decoder.Reset(runs, 1)
	var block [1024]uint8
	for len(out) < limit {
		n := decoder.Read(block[:])
		if n == 0 {
			break
		}
		for _, value := range block[:n] {
			out = append(out, value&1)
		}
	}
	return out, err
}

// appendInterleaved undoes BYTE_STREAM_SPLIT.
func appendInterleaved(out, data []byte, width int) ([]byte, error) {
	if len(data)%width != 0 {
		return nil, ErrShort
	}
	n := len(data) / width
	out = slices.Grow(out, len(data))[:len(data)]
	for stream := range width {
		for i, b := range data[stream*n : (stream+1)*n] {
			out[i*width+stream] = b
		}
	}
	return out, nil
}

// appendSuffixes decodes DELTA_LENGTH_BYTE_ARRAY. prefixes, if there are any, say in four bytes each how much of the
// previous value comes first.
func (l Layout) appendSuffixes(out, data, prefixes []byte, limit int) ([]byte, error) {
	lengths, data, err := appendDeltas(nil, data, 4, limit)
	if err != nil {
		return nil, err
	}
	if prefixes != nil && len(prefixes) != len(lengths) {
		return nil, errDelta
	}
	var previous []byte
	for at := 0; at < len(lengths); at += 4 {
		shared, length := 0, int(binary.LittleEndian.Uint32(lengths[at:]))
		if prefixes != nil {
			shared = int(binary.LittleEndian.Uint32(prefixes[at:]))
		}
		switch {
		case shared > len(previous) || length > len(data) || l.Width > 0 && shared+length != l.Width:
			return nil, errDelta
		case len(out)+shared+length > MaxPageBytes:
			return nil, ErrPageSize
		case l.Width == 0:
			out = binary.LittleEndian.AppendUint32(out, uint32(shared+length))
		}
		start := len(out)
		out = append(append(out, previous[:shared]...), data[:length]...)
		previous, data = out[start:], data[length:]
	}
	return out, nil
}

// AppendByteArrays adds len(ends) PLAIN byte arrays to text, and notes where each one ends.
func AppendByteArrays(text []byte, ends []int32, data []byte) (extended, rest []byte, err error) {
	used, at := len(text), 0
	text = text[:cap(text)]
	for i := range ends {
		if at+4+simd.ShortMove <= len(data) && used+simd.ShortMove <= len(text) {
			head := (*[4 + simd.ShortMove]byte)(data[at:])
			if length := int(binary.LittleEndian.Uint32(head[:])); length <= simd.ShortMove {
				simd.Move(text[used:], head[4:])
				at, used = at+4+length, used+length
				ends[i] = int32(used)
				continue
			}
		}
		value, _, err := CutPrefixed(data[at:])
		if err != nil {
			return nil, nil, err
		}
		text = append(slices.Grow(text[:used], len(value)+simd.ShortMove), value...)
		at, used, text = at+4+len(value), len(text), text[:cap(text)]
		ends[i] = int32(used)
	}
	return text[:used], data[at:], nil
}

// PickByteArrays passes over n PLAIN byte arrays, and appends those at the given positions, which ascend, as they are.
func PickByteArrays(out, data []byte, positions []int32, n int) (extended, rest []byte, err error) {
	at := 0
	for i := range int32(n) {
		if at+4 > len(data) {
			return nil, nil, ErrShort
		}
		end := at + 4 + int(binary.LittleEndian.Uint32(data[at:]))
		if end > len(data) {
			return nil, nil, ErrShort
		}
		if len(positions) > 0 && positions[0] == i {
			out, positions = append(out, data[at:end]...), positions[1:]
		}
		at = end
	}
	return out, data[at:], nil
}

// AppendPrefixed adds the PLAIN encoding of the byte arrays that lie in text between offsets.
func AppendPrefixed(out, text []byte, offsets []int32) []byte {
	at, start := len(out), int(offsets[0])
	size := 4*(len(offsets)-1) + int(offsets[len(offsets)-1]) - start
	out = slices.Grow(out, size+simd.ShortMove)[:at+size+simd.ShortMove]
	for _, end := range offsets[1:] {
		length := int(end) - start
		head := (*[4 + simd.ShortMove]byte)(out[at:])
		binary.LittleEndian.PutUint32(head[:], uint32(length))
		if length <= simd.ShortMove && start+simd.ShortMove <= len(text) {
			simd.Move(head[4:], text[start:])
		} else {
			copy(out[at+4:], text[start:end])
		}
		at, start = at+4+length, int(end)
	}
	return out[:at]
}
