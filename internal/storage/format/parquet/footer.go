package parquet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 4 + len(magic)
	maxFooterBytes = 256 << 20
	footerGuess    = 64 << 10
	// decodedChunkBytes is about what a column chunk's entry takes in memory.
	decodedChunkBytes = 320
)

var (
	errEncrypted  = errors.New("encrypted Parquet is not supported")
	errFooterSize = errors.New("its footer is larger than the limit of 256 MiB")
)

// file is a Parquet file whose footer was read and checked.
type file struct {
	store.File
	*layout
	number       int // among the table's files
	groups       []rowGroup
	totals       []leafTotal
	columnOrders []meta.ColumnOrder
	dataEnd      int64
	// positions has, for each column of the table, its place in columns, or -1.
	positions []int
}

// layout is a schema with all that the footer's properties say about it. Files that agree on both share one.
type layout struct {
	schema
	stored []types.Field
}

// footerReader reads the footers of one table. It is safe for concurrent use.
type footerReader struct {
	env     *runenv.Env
	gate    *format.Gate
	memory  *memory.Reservation // for the row groups that are kept
	offered atomic.Int64        // the size of all the row groups so far
	layouts sync.Map            // a digest to a func() (*layout, error)
	// adapt, if set, edits the columns of each layout.
	adapt func(columns []*node) error
}

func newFooterReader(env *runenv.Env) *footerReader {
	return &footerReader{env: env, gate: format.NewGate(env, "a Parquet footer"), memory: env.Reserve("Parquet footers")}
}

// read takes the position of the file among those of the table.
func (r *footerReader) read(position int, listed store.File) (*file, error) {
	pass := r.gate.Enter(position)
	defer pass.Leave()
	encoded, err := readFooter(listed, pass)
	if err != nil {
		return nil, err
	}
	var footer meta.Footer
	if _, err := meta.Decode(encoded, &footer); err != nil {
		return nil, err
	}
	dataEnd := listed.Size - int64(trailerBytes+len(encoded))
	f := &file{File: listed, number: position, columnOrders: footer.ColumnOrders, dataEnd: dataEnd}
	if f.layout, err = r.layoutOf(&footer); err != nil {
		return nil, err
	}
	f.totals = make([]leafTotal, len(f.leaves))
	keep := r.mayKeep(int64(len(encoded) + decodedChunkBytes*len(f.leaves)*len(footer.RowGroups)))
	for _, group := range footer.RowGroups {
		if err := cmp.Or(r.env.Err(), f.addGroup(group, keep)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (r *footerReader) mayKeep(bytes int64) bool {
	if r.offered.Add(bytes) > format.Share(r.env)/2 {
		return false
	}
	r.memory.Force(bytes)
	return true
}

func (r *footerReader) layoutOf(footer *meta.Footer) (*layout, error) {
	elements, properties := footer.Schema, footer.Properties
	digest := sha256.Sum256(meta.Append(nil, &meta.Footer{Schema: elements, Properties: properties}))
	parse, _ := r.layouts.LoadOrStore(digest, sync.OnceValues(func() (*layout, error) {
		s, err := parseSchema(elements)
		if err != nil {
			return nil, err
		}
		restoreSparkTypes(s.columns, properties)
		if r.adapt != nil {
			if err := r.adapt(s.columns); err != nil {
				return nil, err
			}
		}
		return &layout{s, s.fields()}, s.rebaseLegacyTimes(properties, r.env.Zone)
	}))
	return parse.(func() (*layout, error))()
}

// readFooter returns a file's footer as it is stored.
func readFooter(listed store.File, pass *format.Pass) ([]byte, error) {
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
	footer := store.Span{Offset: listed.Size - int64(trailerBytes) - size, Size: size}
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(trailer[4:]) != magic:
		return nil, errors.New("it is not a Parquet file, or it is truncated: it does not end in " + magic)
	case footer.Offset < int64(len(magic)):
		return nil, errors.New("its footer is said to be longer than the file")
	case size > maxFooterBytes:
		return nil, errFooterSize
	}
	if err := pass.Hold(size); err != nil {
		return nil, err
	}
	return readSpan(in, footer)
}
