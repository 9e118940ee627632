package avrovalue

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"github.com/twmb/avro"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// fieldStep reads or skips one of the writer's fields, or supplies a default.
type fieldStep struct {
	decode decode
	child  int // -1 to skip
}

func decodingStruct(writer, reader *Schema) (decode, error) {
	return decodingRecord(writer, reader, lo.Range(len(reader.children)))
}

func decodingRecord(writer, reader *Schema, positions []int) (decode, error) {
	sources := sourcesOf(writer, reader)
	steps := make([]fieldStep, len(writer.children))
	for child, position := range positions {
		var err error
		step := fieldStep{child: child}
		if source := sources[position]; source >= 0 {
			step.decode, err = decoding(writer.children[source], reader.children[position])
			steps[source] = step
		} else {
			step.decode, err = defaulting(reader, position)
			steps = append(steps, step)
		}
		if err != nil {
			return nil, fmt.Errorf("field `%s`: %w", reader.node.Fields[position].Name, err)
		}
	}
	for i, field := range writer.children {
		if steps[i].decode == nil && !field.isEmpty {
			steps[i] = fieldStep{decode: skipping(field), child: -1}
		}
	}
	steps = slices.DeleteFunc(steps, func(step fieldStep) bool { return step.decode == nil })
	return func(in *Input, v *vector.Vector) {
		for _, step := range steps {
			if step.child >= 0 {
				step.decode(in, v.Children[step.child])
			} else {
				step.decode(in, nil)
			}
		}
		v.EndRow()
	}, nil
}

// sourcesOf returns, for each of the reader's fields, the writer's field with its name or else an alias, or -1.
func sourcesOf(writer, reader *Schema) []int {
	free := make(map[string]int, len(writer.children))
	for i, f := range writer.node.Fields {
		free[f.Name] = i
	}
	sources := slices.Repeat([]int{-1}, len(reader.children))
	claim := func(position int, name string) {
		if source, isFree := free[name]; isFree && sources[position] < 0 {
			sources[position] = source
			delete(free, name)
		}
	}
	for position, f := range reader.node.Fields {
		claim(position, f.Name)
	}
	for position, f := range reader.node.Fields {
		for _, alias := range f.Aliases {
			claim(position, alias)
		}
	}
	return sources
}

// defaulting returns what appends the default of a record's field.
func defaulting(record *Schema, position int) (decode, error) {
	if !record.node.Fields[position].HasDefault {
		return nil, errors.New("the data lacks it, and it has no default")
	}
	// The library fills in the defaults of a record that it encodes.
	only := *record.node
	only.Fields = []avro.SchemaField{only.Fields[position]}
	schema, err := only.Schema()
	if err != nil {
		return nil, err
	}
	encoded, err := schema.Encode(map[string]any{})
	if err != nil {
		return nil, err
	}
	field := record.children[position]
	read, err := decoding(field, field)
	if err != nil {
		return nil, err
	}
	value, source := vector.New(field.Type, 0), Input{Room: math.MaxInt32, data: encoded}
	read(&source, value)
	size := value.Freeze().Size()
	return func(in *Input, v *vector.Vector) {
		in.grow(size)
		v.AppendRow(value, 0)
	}, source.err
}
