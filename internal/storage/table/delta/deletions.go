package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// deletionVector says where to find the positions of a file's deleted rows.
type deletionVector struct {
	Storage     string `json:"storageType"`
	PathOrData  string `json:"pathOrInlineDv"`
	Offset      *int64 `json:"offset,omitempty"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// The kinds of storage.
const inlineVector, relativeVector, absoluteVector = "i", "u", "p"

// deletionVectorAt reads a row of a checkpoint's column, whose fields are in the order of deletionVectorDDL.
func deletionVectorAt(v *vector.Vector, row int) *deletionVector {
	storage, pathOrData, offset, size, cardinality := v.Children[0], v.Children[1], v.Children[2], v.Children[3], v.Children[4]
	d := &deletionVector{storage.Str(row), pathOrData.Str(row), nil, size.Integer(row), cardinality.Integer(row)}
	if !offset.IsNull(row) {
		d.Offset = new(offset.Integer(row))
	}
	return d
}

// id is empty for a file without one.
func (d *deletionVector) id() string {
	switch {
	case d == nil:
		return ""
	case d.Offset == nil:
		return d.Storage + d.PathOrData
	}
	return d.Storage + d.PathOrData + "@" + strconv.FormatInt(*d.Offset, 10)
}

// vectorFile returns the name of the file that has a file's deletion vector, or "" if there is no such file.
func (t *table) vectorFile(f *fileAction) (string, error) {
	const uuidCharacters = 20
	switch d := f.deletions; {
	case d == nil || d.Storage == inlineVector:
		return "", nil
	case d.Storage == absoluteVector:
		return t.nameOf(d.PathOrData), nil
	case d.Storage == relativeVector && len(d.PathOrData) >= uuidCharacters:
		split := len(d.PathOrData) - uuidCharacters
		if id, err := uuid.FromBytes(decodeZ85(d.PathOrData[split:])); err == nil {
			return path.Join(d.PathOrData[:split], "deletion_vector_"+id.String()+".bin"), nil
		}
	}
	cause := fmt.Errorf("the log gives it the deletion vector %q, which is not valid", f.deletions.id())
	return "", t.damaged(t.nameOf(f.path), cause)
}

// deletedRows returns a new bitmap.
func (t *table) deletedRows(f *fileAction) (*roaring64.Bitmap, error) {
	d := f.deletions
	if d == nil {
		return roaring64.New(), nil
	}
	name, err := t.vectorFile(f)
	if err != nil {
		return nil, err
	}
	var data []byte
	if name == "" {
		name, data = t.nameOf(f.path), decodeZ85(d.PathOrData)
	} else if data, err = t.readVector(name, d); err != nil {
		return nil, err
	}
	rows, err := parseBitmap(data)
	if err == nil && rows.GetCardinality() != uint64(d.Cardinality) {
		err = fmt.Errorf("it has %d rows, and the log says %d", rows.GetCardinality(), d.Cardinality)
	}
	if err != nil {
		return nil, t.damaged(name, fmt.Errorf("a deletion vector is damaged: %w", err))
	}
	return rows, nil
}

// readVector returns the bitmap that lies between its size and its checksum.
func (t *table) readVector(name string, d *deletionVector) ([]byte, error) {
	const word = 4
	file, err := t.folder.Stat(name)
	if err != nil {
		return nil, err
	}
	offset := max(lo.FromPtr(d.Offset), 1) // The file starts with its version.
	if d.Size < 0 || d.Size > file.Size || offset > file.Size-d.Size-2*word {
		return nil, t.damaged(name, errors.New("it ends before a deletion vector does"))
	}
	in, err := file.Open()
	if err != nil {
		return nil, file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	framed := make([]byte, d.Size+2*word)
	if _, err := in.ReadAt(framed, offset); err != nil {
		return nil, file.Failed(err)
	}
	data := framed[word : word+d.Size]
	size, checksum := binary.BigEndian.Uint32(framed), binary.BigEndian.Uint32(framed[word+d.Size:])
	if int64(size) != d.Size || checksum != crc32.ChecksumIEEE(data) {
		return nil, t.damaged(name, errors.New("a deletion vector does not match its size or its checksum"))
	}
	return data, nil
}

func parseBitmap(data []byte) (*roaring64.Bitmap, error) {
	const magic, magicBytes, headerBytes = 1681511377, 4, 12
	if len(data) < headerBytes || binary.LittleEndian.Uint32(data) != magic {
		return nil, errors.New("it is not in the portable format of Roaring bitmaps")
	}
	// The library allocates by this number of buckets.
	if binary.LittleEndian.Uint64(data[magicBytes:]) > uint64(len(data)) {
		return nil, io.ErrUnexpectedEOF
	}
	rows := roaring64.New()
	_, err := rows.ReadFrom(bytes.NewReader(data[magicBytes:]))
	return rows, err
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 returns nil unless the text is valid. Five digits are four bytes. As in Rust's z85, which delta-kernel uses, the last
// group may start with a # for each byte that it lacks.
func decodeZ85(text string) (data []byte) {
	const groupDigits, groupBytes = 5, 4
	for ; len(text) >= groupDigits; text = text[groupDigits:] {
		digits := text[:groupDigits]
		if len(text) == groupDigits {
			digits = strings.TrimLeft(digits, "#")
		}
		size, value := len(digits)-(groupDigits-groupBytes), uint64(0)
		for _, character := range []byte(digits) {
			digit := strings.IndexByte(z85Digits, character)
			if digit < 0 {
				return nil
			}
			value = value*uint64(len(z85Digits)) + uint64(digit)
		}
		if size < 1 || value>>(8*size) != 0 {
			return nil
		}
		data = append(data, binary.BigEndian.AppendUint32(nil, uint32(value))[groupBytes-size:]...)
	}
	if text != "" {
		return nil
	}
	return data
}
