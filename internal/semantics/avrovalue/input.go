package avrovalue

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/settings"
)

// maxEmptyItems is how many items that take no bytes the arrays of one value may have. Nothing else bounds their count.
const maxEmptyItems = 1 << 20

// ErrShort says that the data ends within a value.
var ErrShort = errors.New("the data ends within a value")

// Input is a position in encoded values. After its first error it has no bytes left, and gives zeros.
type Input struct {
	// Room is the most bytes that one value may take once it is decoded.
	Room int64

	data       []byte
	at         int
	err        error
	grown      int64 // the bytes that the present value takes in vectors, without the text that is in data
	emptyItems int64
}

// Reset starts on other data.
func (in *Input) Reset(data []byte) { *in = Input{Room: in.Room, data: data} }

// Err returns the first error.
func (in *Input) Err() error { return in.err }

// Left returns the number of bytes that are not read yet.
func (in *Input) Left() int { return len(in.data) - in.at }

func (in *Input) fail(err error) {
	if in.err == nil {
		in.err, in.at = err, len(in.data)
	}
}

func (in *Input) failf(format string, args ...any) { in.fail(fmt.Errorf(format, args...)) }

// Long reads a zigzag varint.
func (in *Input) Long() int64 {
	var bits uint64
	for i, b := range in.data[in.at:] {
		if i == binary.MaxVarintLen64-1 && b > 1 {
			in.fail(errors.New("a number has more than 64 bits"))
			return 0
		}
		bits |= uint64(b&0x7f) << (7 * uint(i) & 63)
		if b < 0x80 {
			in.at += i + 1
			return int64(bits>>1) ^ -int64(bits&1)
		}
	}
	in.fail(ErrShort)
	return 0
}

func (in *Input) int() int32 {
	x := in.Long()
	if x != int64(int32(x)) {
		in.failf("%d is too large for an int", x)
	}
	return int32(x)
}

// index reads the position of a branch or a symbol. It returns -1 after an error.
func (in *Input) index(count int, of string) int {
	index := in.Long()
	if uint64(index) >= uint64(count) {
		in.failf("%s has no choice number %d", of, index)
	}
	if in.err != nil {
		return -1
	}
	return int(index)
}

// Fixed returns the next bytes without a copy.
func (in *Input) Fixed(size int64) []byte {
	if size < 0 {
		in.failf("a length is %d", size)
		return nil
	}
	if size > int64(in.Left()) {
		in.fail(ErrShort)
		return nil
	}
	in.at += int(size)
	return in.data[in.at-int(size) : in.at]
}

// Bytes reads a length, and returns so many bytes without a copy.
func (in *Input) Bytes() []byte { return in.Fixed(in.Long()) }

func (in *Input) float() float32 {
	if b := in.Fixed(4); b != nil {
		return math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
	return 0
}

func (in *Input) double() float64 {
	if b := in.Fixed(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Items starts the next block of an array or a map, and returns how many items it has: 0 at the end.
// areEmpty says that they take no bytes.
func (in *Input) Items(areEmpty bool) int64 {
	count := in.Long()
	if count < 0 {
		count = -count
		in.Long() // the size in bytes
	}
	switch {
	case count < 0 || areEmpty && count > maxEmptyItems-in.emptyItems:
		in.failf("a value has more than %d items that take no bytes", maxEmptyItems)
	case areEmpty:
		in.emptyItems += count
	case count > int64(in.Left()):
		in.fail(ErrShort)
	}
	if in.err != nil {
		return 0
	}
	return count
}

// grow counts bytes that are about to be added to vectors, and reports whether there is room for them.
func (in *Input) grow(bytes int64) bool {
	if in.grown += bytes; in.grown > in.Room {
		in.fail(errs.New(memory.ErrorClass, "an Avro value needs more than the %s that it may take under %s",
			memory.Format(in.Room), settings.MemoryLimit))
	}
	return in.err == nil
}
