package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// rowGroup is a row group's entry in the footer. With many columns and groups, the entries would not all fit in memory.
type rowGroup struct {
	rows, compressedBytes int64
	place                 store.Span
	kept                  *meta.RowGroup // nil if it is read again when it is needed
}

// leafTotal sums the chunks of a leaf.
type leafTotal struct{ entries, bytes int64 }

// addGroup checks and notes the next row group.
func (f *file) addGroup(encoded meta.Encoded, keep bool) error {
	group, err := f.decodeGroup(encoded.Bytes)
	if err != nil {
		return fmt.Errorf("row group %d: %w", len(f.groups), err)
	}
	g := rowGroup{rows: group.Rows, place: store.Span{Offset: f.dataEnd + int64(encoded.Offset), Size: int64(len(encoded.Bytes))}}
	for i, column := range group.Columns {
		g.compressedBytes += column.Chunk.CompressedSize
		f.totals[i].entries += column.Chunk.Entries
		f.totals[i].bytes += column.Chunk.Size
	}
	if keep {
		g.kept = group
	}
	f.groups = append(f.groups, g)
	return nil
}

// loadGroup returns a row group's chunks.
func (f *file) loadGroup(g *rowGroup) (*meta.RowGroup, error) {
	if g.kept != nil {
		return g.kept, nil
	}
	in, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	encoded, err := readSpan(in, g.place)
	if err != nil {
		return nil, err
	}
	return f.decodeGroup(encoded)
}

func readSpan(in io.ReaderAt, span store.Span) ([]byte, error) {
	data := make([]byte, span.Size)
	_, err := in.ReadAt(data, span.Offset)
	return data, err
}

func (f *file) decodeGroup(encoded []byte) (*meta.RowGroup, error) {
	group := new(meta.RowGroup)
	if _, err := meta.Decode(encoded, group); err != nil {
		return nil, err
	}
	return group, f.check(group)
}

func (f *file) check(group *meta.RowGroup) error {
	if len(group.Columns) != len(f.leaves) || group.Rows < 0 {
		return errors.New("it does not fit the schema")
	}
	for i, column := range group.Columns {
		switch chunk, leaf := column.Chunk, f.leaves[i]; {
		case column.Encrypted != nil:
			return errEncrypted
		case column.OtherFile != "":
			return errors.New("its data is in another file, which is not supported")
		case chunk == nil || chunk.Physical != leaf.Physical:
			return fmt.Errorf("the chunk of %q does not fit the schema", leaf.Name)
		case chunk.Entries < group.Rows || leaf.rep == 0 && chunk.Entries != group.Rows:
			return fmt.Errorf("%q has %d values for %d rows", leaf.Name, chunk.Entries, group.Rows)
		case group.Rows > 0 && (startOf(chunk) < int64(len(magic)) || startOf(chunk) >= f.dataEnd ||
			chunk.Size < 0 || chunk.CompressedSize < 0):
			return fmt.Errorf("the chunk of %q lies outside the file", leaf.Name)
		}
	}
	return nil
}

func startOf(chunk *meta.Chunk) int64 {
	if chunk.DictionaryOffset > 0 && chunk.DictionaryOffset < chunk.DataOffset {
		return chunk.DictionaryOffset
	}
	return chunk.DataOffset
}
