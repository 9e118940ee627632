package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	magic        = "ARROW1"
	paddedMagic  = magic + "\x00\x00"
	continuation = math.MaxUint32
	prefixBytes  = 8
	// blockBytes is the size of an entry in a footer's lists.
	blockBytes       = 24
	maxMetadataBytes = 256 << 20
)

var errTruncated = errors.New("it is truncated")

// file is an Arrow file or stream whose messages have been found.
type file struct {
	store.File
	schema  *arrow.Schema
	fields  []*field
	columns []types.Field
	batches []block
	// hasFooter lets a read go straight to its buffers. A stream is gone through to find them, in whole blocks.
	hasFooter bool
	// rows is exact for a stream, and a guess for a file of many small batches.
	rows int64
	// positions has, for each column of the table, its place in columns, or -1.
	positions []int
}

// block is where a message lies.
type block struct {
	offset, metadataSize, bodySize int64
	// dictionaries are those in force there, by id.
	dictionaries map[int64]*dictionary
	// plainRows is the length of a batch that is known not to be compressed, and otherwise 0.
	plainRows int
}

func (b block) end() int64 { return b.offset + b.metadataSize + b.bodySize }

// dictionary is the message that sets some values, and the deltas that add to them. Deltas change no code's meaning,
// so a batch can be read with those that come after it.
type dictionary struct{ parts []block }

// message is the metadata at a block.
type message struct {
	flat
	block
}

func (m message) kind() ipc.MessageType { return ipc.MessageType(m.byte(messageKind)) }

// batch returns the table that lists the arrays of a record batch or a dictionary.
func (m message) batch() flat {
	if m.kind() == ipc.MessageDictionaryBatch {
		return m.table(messageHeader).table(dictionaryData)
	}
	return m.table(messageHeader)
}

func (m message) rows() (int, error) {
	rows := m.batch().long(batchRows)
	if rows < 0 || rows > math.MaxInt32 {
		return 0, fmt.Errorf("a batch is said to have %d rows, and the limit is %d", rows, math.MaxInt32)
	}
	return int(rows), nil
}

func index(env *runenv.Env, listed store.File) (_ *file, err error) {
	defer guard(&err)
	in, err := listed.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	f := &file{File: listed}
	if err := store.Prefetch(in, store.Span{Size: prefixBytes}); err != nil {
		return nil, err
	}
	head, err := f.read(in, 0, min(prefixBytes, f.Size))
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(string(head), magic):
		f.hasFooter = true
		return f, f.indexFooter(in)
	case strings.HasPrefix(string(head), "FEA1"):
		return nil, errors.New("it is Feather version 1, which is not Arrow IPC: save it again as version 2")
	}
	return f, f.indexStream(env)
}

func (f *file) read(in io.ReaderAt, offset, size int64) ([]byte, error) {
	switch {
	case offset < 0 || size < 0:
		return nil, errMalformed
	case size > f.Size-offset:
		return nil, errTruncated
	case size > maxMetadataBytes:
		return nil, errors.New("its metadata is larger than the limit of 256 MiB")
	}
	data := make([]byte, size)
	_, err := in.ReadAt(data, offset)
	return data, err
}

// prefixOf returns the sizes of the prefix that starts a message, and of the metadata after it. Before Arrow 0.15, the
// prefix had no continuation mark.
func prefixOf(head []byte) (prefix, metadata int64) {
	if first := binary.LittleEndian.Uint32(head); first != continuation {
		return prefixBytes / 2, int64(first)
	}
	return prefixBytes, int64(binary.LittleEndian.Uint32(head[prefixBytes/2:]))
}

// messageAt reads the metadata at a block, which must be of a kind.
func (f *file) messageAt(in io.ReaderAt, b block, kind ipc.MessageType) (message, error) {
	encoded, err := f.read(in, b.offset, b.metadataSize)
	if err != nil {
		return message{}, err
	}
	prefix, _ := prefixOf(encoded)
	m := message{rootOf(encoded[prefix:]), b}
	if m.kind() != kind || m.long(messageBodySize) != b.bodySize {
		return m, fmt.Errorf("%w: the message at byte %d is not the one that is listed there", errMalformed, b.offset)
	}
	return m, f.check(m)
}

func (f *file) check(m message) error {
	switch version := ipc.MetadataVersion(m.short(messageVersion)); {
	case version < ipc.MetadataV4 || version > ipc.MetadataV5:
		return fmt.Errorf("Arrow's metadata version %s is not supported", version) //nolint:staticcheck // A name starts it.
	case m.bodySize < 0:
		return errMalformed
	case m.bodySize > f.Size-m.offset-m.metadataSize:
		return errTruncated
	}
	return nil
}

// next reads the message at an offset of a stream. It returns io.EOF for the mark that ends the stream and the file.
func (f *file) next(in io.ReaderAt, offset int64) (m message, err error) {
	defer guard(&err)
	head, err := f.read(in, offset, min(prefixBytes, f.Size-offset))
	if err != nil {
		return m, err
	}
	if len(head) < prefixBytes && string(head) != "\x00\x00\x00\x00" {
		return m, fmt.Errorf("%w, or its writer was not closed: the mark that ends a stream is missing", errTruncated)
	}
	prefix, size := prefixOf(head)
	switch {
	case size == 0 && offset+prefix == f.Size:
		return m, io.EOF
	case size == 0:
		return m, fmt.Errorf("more data follows the end of its stream, at byte %d", offset+prefix)
	}
	encoded, err := f.read(in, offset+prefix, size)
	if err != nil {
		return m, err
	}
	m.flat = rootOf(encoded)
	m.block = block{offset: offset, metadataSize: prefix + size, bodySize: m.long(messageBodySize)}
	return m, f.check(m)
}

// indexStream finds the messages of a stream by going from each to the next.
func (f *file) indexStream(env *runenv.Env) error {
	in, err := f.Open() // anew, so that it reads ahead
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	m, err := f.next(in, 0)
	if err == nil && m.kind() != ipc.MessageSchema || errors.Is(err, io.EOF) {
		err = errors.New("it does not start with a schema")
	}
	if err != nil {
		return fmt.Errorf("it is neither an Arrow file nor a whole Arrow stream: %w", err)
	}
	if f.schema, f.fields, err = readSchema(m.table(messageHeader)); err != nil {
		return err
	}
	var dictionaries map[int64]*dictionary
	for err == nil {
		if m, err = f.next(in, m.end()); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch m.dictionaries = dictionaries; m.kind() {
		case ipc.MessageDictionaryBatch:
			dictionaries, err = m.define()
		case ipc.MessageRecordBatch:
			err = f.add(m)
		default:
			err = fmt.Errorf("the message at byte %d is a %s, not a batch", m.offset, m.kind())
		}
		if err == nil {
			err = env.Err()
		}
	}
	return err
}

// define returns the dictionaries that are in force after m, which is one.
func (m message) define() (map[int64]*dictionary, error) {
	header := m.table(messageHeader)
	id := header.long(dictionaryID)
	if header.byte(dictionaryIsDelta) == 0 {
		after := map[int64]*dictionary{}
		maps.Copy(after, m.dictionaries)
		after[id] = &dictionary{[]block{m.block}}
		return after, nil
	}
	earlier := m.dictionaries[id]
	if earlier == nil {
		return nil, fmt.Errorf("%w: it adds to dictionary %d, which it lacks", errMalformed, id)
	}
	earlier.parts = append(earlier.parts, m.block)
	return m.dictionaries, nil
}

func (f *file) add(m message) error {
	rows, err := m.rows()
	if !m.isCompressed() {
		m.plainRows = rows
	}
	f.batches, f.rows = append(f.batches, m.block), f.rows+int64(rows)
	return err
}
