package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 4 + len(magic)
	maxFooterBytes = 256 << 20
	footerGuess    = 64 << 10
)

var (
	errEncrypted  = errors.New("encrypted Parquet is not supported")
	errFooterSize = errors.New("its footer is larger than the limit of 256 MiB")
)

// file is a Parquet file whose footer was read and checked.
type file struct {
	store.File
	schema
	footer  meta.Footer
	dataEnd int64
	// positions has, for each column of the table, its place in columns, or -1.
	positions []int
}

func readFooter(listed store.File) (*file, error) {
	if listed.Size < int64(len(magic)+trailerBytes) {
		return nil, fmt.Errorf("it is not a Parquet file: it has only %d bytes", listed.Size)
	}
	in, err := listed.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	if err := store.Prefetch(in, store.Span{Offset: max(listed.Size-footerGuess, 0), Size: min(listed.Size, footerGuess)}); err != nil {
		return nil, err
	}
	var trailer [trailerBytes]byte
	if _, err := in.ReadAt(trailer[:], listed.Size-int64(trailerBytes)); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	f := &file{File: listed, dataEnd: listed.Size - int64(trailerBytes) - size}
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(trailer[4:]) != magic:
		return nil, errors.New("it is not a Parquet file, or it is truncated: it does not end in " + magic)
	case f.dataEnd < int64(len(magic)):
		return nil, errors.New("its footer is said to be longer than the file")
	case size > maxFooterBytes:
		return nil, errFooterSize
	}
	encoded := make([]byte, size)
	if _, err := in.ReadAt(encoded, f.dataEnd); err != nil {
		return nil, err
	}
	if _, err := meta.Decode(encoded, &f.footer); err != nil {
		return nil, err
	}
	if f.schema, err = parseSchema(f.footer.Schema); err != nil {
		return nil, err
	}
	restoreIntervals(f.columns, f.footer.Properties)
	for i := range f.footer.RowGroups {
		if err := f.check(&f.footer.RowGroups[i]); err != nil {
			return nil, fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return f, nil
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
		case group.Rows > 0 && (startOf(chunk) < int64(len(magic)) || startOf(chunk) >= f.dataEnd || chunk.Size < 0 || chunk.CompressedSize < 0):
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
