package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

func wantPhrase(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func TestNestingLimit(t *testing.T) {
	_, err := parseSchema(slices.Repeat([]meta.Element{{Children: 1}}, 1000))
	wantPhrase(t, err, "nested more than 200")
}

func TestColumnLimit(t *testing.T) {
	_, err := parseSchema(append([]meta.Element{{Children: maxFields + 1}}, slices.Repeat([]meta.Element{{Physical: new(meta.Int32)}}, maxFields+1)...))
	wantPhrase(t, err, "limit of 131072 columns")
}

func TestPageLimit(t *testing.T) {
	page := meta.Append([]byte(magic), &meta.PageHeader{Size: encoding.MaxPageBytes + 1, Data: &meta.DataHeader{Entries: 1}})
	var pages pageReader
	pages.open(bytes.NewReader(page), &meta.Chunk{DataOffset: int64(len(magic)), Size: 1 << 40}, int64(len(page)))
	if _, err := pages.header(); !errors.Is(err, encoding.ErrPageSize) {
		t.Errorf("got %v", err)
	}
}

func TestFooterLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	file, err := os.Create(path)
	if err == nil {
		_, err = file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, maxFooterBytes+1), magic...), 2*maxFooterBytes)
	}
	listed, listErr := store.List(runenv.Default(), nil, path)
	if err = errors.Join(err, file.Close(), listErr); err != nil {
		t.Fatal(err)
	}
	_, err = newFooterReader(runenv.Default()).read(0, listed[0])
	wantPhrase(t, err, "limit of 256 MiB")

	// In Thrift's compact form, field 2 is a long list of structs, each of which has only an empty name.
	const elements = 10_000_000
	encoded := append(binary.AppendUvarint([]byte{0x29, 0xfc}, elements), bytes.Repeat([]byte{0x48, 0, 0}, elements)...)
	var footer meta.Footer
	_, err = meta.Decode(encoded, &footer)
	if wantPhrase(t, err, "limit of 1 GiB"); len(footer.Schema) > 0 {
		t.Errorf("%d elements were decoded first", len(footer.Schema))
	}
}
