package avrovalue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// decode appends one row to v, even if the input fails.
type decode func(in *Input, v *vector.Vector)

// Decoder reads values that were written with one schema as values of another, by Avro's rules of schema resolution.
// It is safe for concurrent use.
type Decoder struct {
	// Type is that of the vectors that it appends to.
	Type   types.Type
	decode decode
	weight int64
}

// NewDecoder returns a decoder of whole values.
func NewDecoder(writer, reader *Schema) (*Decoder, error) {
	read, err := decoding(writer, reader)
	return newDecoder(reader.Type, read, err)
}

// NewFieldsDecoder returns a decoder of structs with just the fields at some positions of the reader's record.
func NewFieldsDecoder(writer, reader *Schema, positions []int) (*Decoder, error) {
	fields := make([]types.Field, len(positions))
	for i, position := range positions {
		fields[i] = reader.Type.Fields[position]
	}
	read, err := decodingRecord(writer, reader, positions)
	return newDecoder(types.Struct(fields...), read, err)
}

func newDecoder(t types.Type, read decode, err error) (*Decoder, error) {
	if err != nil {
		return nil, errs.New("AVRO_INCOMPATIBLE_READ_TYPE", "the data does not fit the Avro schema to read it with: %w", err)
	}
	return &Decoder{Type: t, decode: read, weight: weightOf(t)}, nil
}

// Decode appends a row to v, which is arbitrary if the input fails. It returns about how many bytes the row takes.
func (d *Decoder) Decode(in *Input, v *vector.Vector) int64 {
	start := in.at
	in.grown, in.emptyItems = d.weight, 0
	d.decode(in, v)
	return in.grown + int64(in.at-start)
}

// weightOf returns the bytes that any row takes in a vector, even a null.
func weightOf(t types.Type) int64 {
	const nullMark, offset = 1, 4
	if t.Kind != types.KindStruct {
		return nullMark + int64(max(t.Width(), offset))
	}
	weight := int64(nullMark)
	for _, f := range t.Fields {
		weight += weightOf(f.Type)
	}
	return weight
}

func mismatch(writer, reader *Schema) error {
	return fmt.Errorf("%s cannot be read as %s", writer, reader)
}

func decoding(writer, reader *Schema) (decode, error) {
	switch {
	case writer.kind() == atype.Union:
		return decodingFromUnion(writer, reader)
	case writer.kind() == atype.Null && reader.isNullable():
		return func(_ *Input, v *vector.Vector) { v.AppendNull() }, nil
	case reader.kind() == atype.Union:
		return decodingIntoUnion(writer, reader)
	case writer.kind() != reader.kind() && !isPromotable(writer, reader):
		return nil, mismatch(writer, reader)
	case reader.kind() == atype.Record:
		return decodingStruct(writer, reader)
	case reader.kind() == atype.Array || reader.kind() == atype.Map:
		return decodingList(writer, reader)
	}
	return decodingLeaf(writer, reader)
}

var promotions = map[string][]string{
	atype.Int: {atype.Long, atype.Float, atype.Double}, atype.Long: {atype.Float, atype.Double}, atype.Float: {atype.Double},
	atype.String: {atype.Bytes}, atype.Bytes: {atype.String},
}

func isPromotable(writer, reader *Schema) bool {
	return slices.Contains(promotions[writer.kind()], reader.kind())
}

// decodingFromUnion lets a branch that the reader has no place for fail only when a value takes it.
func decodingFromUnion(writer, reader *Schema) (decode, error) {
	branches, failures := make([]decode, len(writer.children)), 0
	for i, branch := range writer.children {
		var err error
		if branches[i], err = decoding(branch, reader); err == nil {
			continue
		}
		if failures++; failures == len(branches) {
			return nil, mismatch(writer, reader)
		}
		branches[i] = func(in *Input, v *vector.Vector) {
			in.fail(err)
			v.AppendNull()
		}
	}
	return func(in *Input, v *vector.Vector) {
		if branch := in.index(len(branches), "a union"); branch >= 0 {
			branches[branch](in, v)
		} else {
			v.AppendNull()
		}
	}, nil
}

func decodingIntoUnion(writer, reader *Schema) (decode, error) {
	if sole := reader.soleMember(); sole >= 0 {
		member := *reader.children[sole]
		member.Type = reader.Type
		return decoding(writer, &member)
	}
	members := reader.members()
	for _, suits := range []func(writer, reader *Schema) bool{isSame, isRenamed, isPromotable} {
		chosen := slices.IndexFunc(members, func(branch int) bool { return suits(writer, reader.children[branch]) })
		if chosen < 0 {
			continue
		}
		read, err := decoding(writer, reader.children[members[chosen]])
		return func(in *Input, v *vector.Vector) {
			for i, child := range v.Children {
				if i == chosen {
					read(in, child)
				} else {
					child.AppendNull()
				}
			}
			v.EndRow()
		}, err
	}
	return nil, mismatch(writer, reader)
}

func isSame(writer, reader *Schema) bool {
	return writer.kind() == reader.kind() && writer.name == reader.name
}

func isRenamed(writer, reader *Schema) bool {
	short := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	isWriters := func(name string) bool { return short(name) == short(writer.name) }
	return writer.kind() == reader.kind() && (isWriters(reader.name) || slices.ContainsFunc(reader.node.Aliases, isWriters))
}

func decodingList(writer, reader *Schema) (decode, error) {
	read, err := decoding(writer.children[0], reader.children[0])
	isEmpty, weight := writer.children[0].isEmpty, weightOf(reader.Type.Elem())
	if reader.kind() == atype.Map {
		readValue := read
		isEmpty, read = false, func(in *Input, entries *vector.Vector) {
			entries.Children[0].AppendBytes(in.Bytes())
			readValue(in, entries.Children[1])
			entries.EndRow()
		}
	}
	return func(in *Input, v *vector.Vector) {
		for count := in.Items(isEmpty); count > 0 && in.grow(count*weight); count = in.Items(isEmpty) {
			for ; count > 0 && in.err == nil; count-- {
				read(in, v.Children[0])
			}
		}
		v.EndList()
	}, err
}
