package wire

import (
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

func TestABatchOver256MiBIsDecoded(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves much data")
	}
	const size = 257 << 20
	column := &vector.Vector{Type: types.Binary, Len: 1, Data: make([]byte, size), Offsets: []int32{0, size}}
	env, b := runenv.Default(), &vector.Batch{Columns: []*vector.Vector{column}, Rows: 1}
	stream, err := Encode(env, Numbered([]types.Type{types.Binary}), b)
	if err != nil {
		t.Fatal(err)
	}
	batches, err := Decode(env, stream)
	if err != nil || len(batches) != 1 || len(batches[0].Columns[0].Bytes(0)) != size {
		t.Errorf("got %d batches and %v", len(batches), err)
	}
}
