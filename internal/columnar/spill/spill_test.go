package spill

import (
	"errors"
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

func TestDamagedBlockIsAnError(t *testing.T) {
	f := NewFile(runenv.Default())
	defer func() { _ = f.Close() }()
	b := &vector.Batch{Columns: []*vector.Vector{vector.OfStrings("skipped", "a", "", "bcd").Slice(1, 4)}, Rows: 3}
	place, err := f.Write(new(Encoder).Encode(b))
	if err != nil {
		t.Fatal(err)
	}
	columnTypes := []types.Type{types.String}
	if read, err := f.Read(place, columnTypes); err != nil || read.Rows != 3 || read.Columns[0].Str(2) != "bcd" {
		t.Fatalf("got %v, %v", read, err)
	}
	if _, err := f.file.WriteAt([]byte{0xFF}, f.Size()-1); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Read(place, columnTypes); !errors.Is(err, errCorrupt) {
		t.Errorf("got %v", err)
	}
}
