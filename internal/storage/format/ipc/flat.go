package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/gleed/gleed/internal/base/errs"
)

// The slots of the tables in Arrow's Message.fbs, File.fbs and Schema.fbs, whose accessors arrow-go keeps private.
const (
	messageVersion, messageKind, messageHeader, messageBodySize               = 0, 1, 2, 3
	footerVersion, footerSchema, footerDictionaries, footerBatches            = 0, 1, 2, 3
	schemaEndianness, schemaFields, schemaMetadata                            = 0, 1, 2
	fieldName, fieldKind, fieldType                                           = 0, 2, 3
	fieldEncoding, fieldChildren, fieldMetadata                               = 4, 5, 6
	batchRows, batchNodes, batchBuffers, batchCompression, batchVariadicCount = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData, dictionaryIsDelta                           = 0, 1, 2
	encodingID, compressionCodec, pairKey, pairValue                          = 0, 0, 0, 1
	// typeDetail is a timestamp's zone, or a union's codes.
	typeDetail = 1
)

const kindTimestamp, kindUnion = 10, 14

var errMalformed = errors.New("it is corrupt")

// guard turns into *err, when deferred, the panic of an offset that points outside its buffer.
func guard(err *error) {
	switch value := recover().(type) {
	case nil:
	case *errs.Error:
		*err = value
	default:
		*err = fmt.Errorf("%w: %v", errMalformed, value)
	}
}

// flat is a table in a FlatBuffer. Its methods need a guard.
type flat struct{ flatbuffers.Table }

func rootOf(encoded []byte) flat {
	return flat{flatbuffers.Table{Bytes: slices.Clip(encoded), Pos: flatbuffers.GetUOffsetT(encoded)}}
}

func entryOf(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (f flat) place(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(f.Offset(entryOf(slot)))
}

func (f flat) has(slot int) bool    { return f.place(slot) != 0 }
func (f flat) byte(slot int) byte   { return f.GetByteSlot(entryOf(slot), 0) }
func (f flat) short(slot int) int16 { return f.GetInt16Slot(entryOf(slot), 0) }
func (f flat) long(slot int) int64  { return f.GetInt64Slot(entryOf(slot), 0) }

func (f flat) table(slot int) flat {
	if !f.has(slot) {
		panic("a table is missing")
	}
	return f.follow(f.Pos + f.place(slot))
}

func (f flat) follow(at flatbuffers.UOffsetT) flat {
	return flat{flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(at)}}
}

// vector returns the bytes of a vector whose elements have a width.
func (f flat) vector(slot, width int) []byte {
	if !f.has(slot) {
		return nil
	}
	return slices.Clip(f.Bytes[f.Vector(f.place(slot)):][:f.VectorLen(f.place(slot))*width])
}

// tables yields the elements of a vector of tables.
func (f flat) tables(slot int) func(func(flat) bool) {
	return func(yield func(flat) bool) {
		for at := 0; at < len(f.vector(slot, flatbuffers.SizeUOffsetT)); at += flatbuffers.SizeUOffsetT {
			if !yield(f.follow(f.Vector(f.place(slot)) + flatbuffers.UOffsetT(at))) {
				return
			}
		}
	}
}

// copyInto adds f, with the whole buffer that it is in, to another FlatBuffer.
func (f flat) copyInto(b *flatbuffers.Builder) flatbuffers.UOffsetT {
	b.Prep(flatbuffers.SizeInt64, len(f.Bytes))
	return b.CreateByteVector(f.Bytes) - flatbuffers.SizeUOffsetT - f.Pos
}

// longAt returns the ith 64-bit number.
func longAt(encoded []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(encoded[8*i:])) }
