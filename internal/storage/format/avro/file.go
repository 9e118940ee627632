package avro

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/semantics/avrovalue"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	magic       = "Obj\x01"
	markerBytes = 16
	// A header is looked for in a file's first bytes, and then in more and more of them.
	usualHeaderBytes, maxHeaderBytes = 16 << 10, 16 << 20
	maxBlockBytes                    = 1 << 30

	leastMorselBytes, localMorselBytes, remoteMorselBytes = 1 << 10, 1 << 20, 4 << 20
)

// file is what a header says. The header and each block end with the sync marker.
type file struct {
	store.File
	layout        *layout
	codec         string
	marker        []byte
	firstMarker   int64
	estimatedRows int64
	hybridZone    *time.Location // set if its dates and times are of the hybrid calendar
}

func openFile(env *runenv.Env, listed store.File, layoutOf func(schema string) (*layout, error)) (*file, error) {
	in, err := listed.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	f := &file{File: listed}
	metadata, err := f.readHeader(in)
	if err != nil {
		return nil, err
	}
	if f.codec = cmp.Or(metadata["avro.codec"], nullCodec); !lo.HasKey(decompressors, f.codec) {
		return nil, unknownCodec(f.codec, "reads null, snappy, deflate, zstandard and bzip2")
	}
	if f.hybridZone, err = hybridZoneOf(metadata, env.Zone); err != nil {
		return nil, err
	}
	f.layout, err = layoutOf(metadata["avro.schema"])
	return f, err
}

func (f *file) readHeader(in io.ReaderAt) (map[string]string, error) {
	for size := int64(usualHeaderBytes); size <= maxHeaderBytes; size *= 4 {
		start := make([]byte, min(size, f.Size))
		if err := readAt(in, start, 0); err != nil {
			return nil, err
		}
		if !bytes.HasPrefix(start, []byte(magic)) {
			return nil, errors.New("it is not an Avro file, as it does not start with Obj and a 1")
		}
		switch metadata, err := f.parseHeader(start); {
		case err == nil:
			return metadata, nil
		case size >= f.Size || !errors.Is(err, avrovalue.ErrShort):
			return nil, fmt.Errorf("its header is damaged: %w", err)
		}
	}
	return nil, fmt.Errorf("its header is damaged, or larger than %d MiB", maxHeaderBytes>>20)
}

func (f *file) parseHeader(start []byte) (map[string]string, error) {
	var in avrovalue.Input
	in.Reset(start[len(magic):])
	metadata := map[string]string{}
	for count := in.Items(false); count > 0; count = in.Items(false) {
		for ; count > 0 && in.Err() == nil; count-- {
			key := string(in.Bytes())
			metadata[key] = string(in.Bytes())
		}
	}
	f.firstMarker = int64(len(start) - in.Left())
	f.marker = bytes.Clone(in.Fixed(markerBytes))
	if in.Err() != nil {
		return nil, in.Err()
	}
	// The other blocks are taken to be like the first.
	const usualRowBytes, maxRowsPerByte = 32, 100
	rest := f.Size - f.firstMarker - markerBytes
	f.estimatedRows = rest / usualRowBytes
	if rows, size := in.Long(), in.Long(); in.Err() == nil && rows > 0 && size >= 0 {
		f.estimatedRows = int64(float64(rest) * min(float64(rows)/(float64(size)+markerBytes), maxRowsPerByte))
	}
	return metadata, nil
}

// morselBytes returns the size of the ranges that the file is read in.
func (f *file) morselBytes(maxPartitionBytes int64) int64 {
	const varied = 8
	switch {
	case len(lo.Uniq(f.marker)) < varied:
		return f.Size // A marker that is not random, such as zeros, is likely to be in the data too.
	case f.Remote:
		return max(min(remoteMorselBytes, maxPartitionBytes), leastMorselBytes)
	}
	return max(min(localMorselBytes, maxPartitionBytes), leastMorselBytes)
}

// readAt fills the buffer. From an object store, it fetches just those bytes.
func readAt(in io.ReaderAt, buffer []byte, offset int64) error {
	if err := store.Prefetch(in, store.Span{Offset: offset, Size: int64(len(buffer))}); err != nil {
		return err
	}
	_, err := in.ReadAt(buffer, offset)
	return err
}
