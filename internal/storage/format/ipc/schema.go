package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

const maxDepth = 64

// field is a column, or a part of one, with what it takes to find its arrays.
type field struct {
	// declared may be an extension type, and stored is not.
	declared, stored arrow.DataType
	// children are a nested type's. The one child of a dictionary type stands for its values.
	children   []*field
	dictionary int64
}

// readSchema has arrow-go decode a schema, once it is known to take bounded time and memory.
func readSchema(encoded flat) (*arrow.Schema, []*field, error) {
	if encoded.short(schemaEndianness) != 0 {
		return nil, nil, errors.New("big-endian Arrow data is not supported")
	}
	// Tables can be shared, so a small buffer can spell a vast schema.
	left := allowance(1<<20 + 4*len(encoded.Bytes))
	if err := left.spend(encoded, schemaFields, schemaMetadata, 0); err != nil {
		return nil, nil, err
	}
	b := flatbuffers.NewBuilder(len(encoded.Bytes))
	header := encoded.copyInto(b)
	b.StartObject(messageHeader + 1)
	b.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.Finish(b.EndObject())
	framed := binary.LittleEndian.AppendUint32(nil, uint32(len(b.FinishedBytes())))
	stream, err := ipc.NewReader(bytes.NewReader(append(framed, b.FinishedBytes()...)))
	if err != nil {
		return nil, nil, err
	}
	defer stream.Release()
	return stream.Schema(), fieldsOf(stream.Schema().Fields(), encoded, schemaFields), nil
}

// allowance is how many more bytes a schema may take.
type allowance int

func (left *allowance) spend(parent flat, childrenSlot, metadataSlot, depth int) error {
	const tableBytes = 16
	if depth > maxDepth {
		return fmt.Errorf("its types are nested deeper than the limit of %d", maxDepth)
	}
	for pair := range parent.tables(metadataSlot) {
		*left -= allowance(tableBytes + len(pair.vector(pairKey, 1)) + len(pair.vector(pairValue, 1)))
	}
	for child := range parent.tables(childrenSlot) {
		*left -= allowance(tableBytes + len(child.vector(fieldName, 1)))
		if kind := child.byte(fieldKind); kind == kindTimestamp || kind == kindUnion {
			*left -= allowance(len(child.table(fieldType).vector(typeDetail, 1)))
		}
		if err := left.spend(child, fieldChildren, fieldMetadata, depth+1); err != nil {
			return err
		}
	}
	if *left < 0 {
		return fmt.Errorf("%w: its schema is larger than the bytes that hold it", errMalformed)
	}
	return nil
}

func fieldsOf(decoded []arrow.Field, parent flat, slot int) (fields []*field) {
	for encoded := range parent.tables(slot) {
		fields = append(fields, fieldOf(decoded[len(fields)].Type, encoded))
	}
	return fields
}

func fieldOf(dt arrow.DataType, encoded flat) *field {
	f := &field{declared: dt, stored: dt}
	switch dt := dt.(type) {
	case arrow.ExtensionType:
		f = fieldOf(dt.StorageType(), encoded)
		f.declared = dt
	case *arrow.DictionaryType:
		f.children, f.dictionary = []*field{fieldOf(dt.ValueType, encoded)}, encoded.table(fieldEncoding).long(encodingID)
	case arrow.NestedType:
		f.children = fieldsOf(dt.Fields(), encoded, fieldChildren)
	}
	return f
}
