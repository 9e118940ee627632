package ipc

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// indexFooter finds the messages of a file by the lists in its footer.
func (f *file) indexFooter(in io.ReaderAt) error {
	const trailerBytes = int64(4 + len(magic))
	trailer, err := f.read(in, max(f.Size-trailerBytes, 0), trailerBytes)
	if err != nil {
		return err
	}
	if string(trailer[4:]) != magic {
		return fmt.Errorf("%w: it does not end in %s", errTruncated, magic)
	}
	size := int64(binary.LittleEndian.Uint32(trailer))
	dataEnd := f.Size - trailerBytes - size
	encoded, err := f.read(in, dataEnd, size)
	if err != nil {
		return err
	}
	footer := rootOf(encoded)
	if f.schema, f.fields, err = readSchema(footer.table(footerSchema)); err != nil {
		return err
	}
	dictionaryBlocks, batches := blocksOf(footer, footerDictionaries), blocksOf(footer, footerBatches)
	if err := f.checkAllListed(in, slices.Concat(dictionaryBlocks, batches), dataEnd); err != nil {
		return err
	}
	dictionaries := map[int64]*dictionary{}
	for _, b := range dictionaryBlocks {
		m, err := f.messageAt(in, b, ipc.MessageDictionaryBatch)
		if err != nil {
			return err
		}
		m.dictionaries = dictionaries
		after, err := m.define()
		if err != nil {
			return err
		}
		maps.Copy(dictionaries, after) // In a file, each is in force everywhere.
	}
	return f.addBatches(in, batches, dictionaries)
}

// checkAllListed fails if a batch follows those of the footer, whose count of them nothing else would contradict.
func (f *file) checkAllListed(in io.ReaderAt, blocks []block, dataEnd int64) error {
	offset := int64(len(paddedMagic))
	for _, b := range blocks {
		offset = max(offset, b.end())
	}
	for offset < dataEnd-prefixBytes {
		m, err := f.next(in, offset)
		if err != nil {
			break // Writers differ in what else they put there.
		}
		if m.kind() == ipc.MessageRecordBatch {
			return fmt.Errorf("%w: its footer leaves out the batch at byte %d", errMalformed, offset)
		}
		offset = m.end()
	}
	return nil
}

// addBatches looks only at the first batch and at those worth splitting, since in a bucket each look is a request.
func (f *file) addBatches(in io.ReaderAt, blocks []block, dictionaries map[int64]*dictionary) error {
	for i, b := range blocks {
		if b.dictionaries = dictionaries; i > 0 && b.bodySize < splitBytes {
			f.batches, f.rows = append(f.batches, b), f.rows+f.rows/int64(i)
			continue
		}
		m, err := f.messageAt(in, b, ipc.MessageRecordBatch)
		if err == nil {
			err = f.add(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func blocksOf(footer flat, slot int) []block {
	encoded := footer.vector(slot, blockBytes)
	blocks := make([]block, len(encoded)/blockBytes)
	for i := range blocks {
		entry := encoded[i*blockBytes:]
		blocks[i] = block{offset: longAt(entry, 0), metadataSize: int64(int32(longAt(entry, 1))), bodySize: longAt(entry, 2)}
	}
	return blocks
}
