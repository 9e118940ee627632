package translate

import (
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// uploads is a server that only takes artifacts.
type uploads struct {
	Server
	streams [][]byte
}

func (u *uploads) Upload(_ string, data []byte) error {
	u.streams = append(u.streams, data)
	return nil
}

// repeated returns rows that share one long entry of a dictionary whose others are short.
func repeated(rows, length int) *vector.Batch {
	dict := &vector.Vector{Type: types.String, Offsets: []int32{0}}
	dict.AppendBytes([]byte(strings.Repeat("x", length)))
	for range 1000 {
		dict.AppendBytes([]byte("y"))
	}
	codes := &vector.Vector{Type: types.String, Len: rows, Data: make([]byte, 4*rows), Dict: dict.Freeze()}
	return &vector.Batch{Columns: []*vector.Vector{codes}, Rows: rows}
}

var oneString = wire.Numbered([]types.Type{types.String})

func TestRowsAreCutByTheirSizeOnTheWire(t *testing.T) {
	const rows = 3000
	env, server := runenv.Default(), new(uploads)
	s := &step{translator: &translator{env: env, server: server}}
	if r := s.send(oneString, []*vector.Batch{repeated(rows/2, 10_000), repeated(rows/2, 10_000)}); r.LocalRelation != nil {
		t.Fatalf("%d bytes are inside the plan", len(r.LocalRelation.Data))
	}
	sent := 0
	for _, stream := range server.streams {
		if len(stream) > pieceBytes*9/8 {
			t.Errorf("a piece has %d bytes", len(stream))
		}
		for _, b := range must(wire.Decode(env, stream)) {
			sent += b.Rows
		}
	}
	if sent != rows {
		t.Errorf("%d rows were sent", sent)
	}
}

func TestManySmallFramesDoNotFillAPlan(t *testing.T) {
	s := &step{translator: &translator{env: runenv.Default(), server: new(uploads)}}
	inlined := 0
	for range 40 {
		inlined += len(s.send(oneString, []*vector.Batch{repeated(900, 1000)}).GetLocalRelation().GetData())
	}
	if inlined == 0 || inlined > maxInlinedBytes {
		t.Errorf("%d bytes are inside the plan", inlined)
	}
}

func TestTheLimitOnLocalRowsCountsTheirFullSize(t *testing.T) {
	if _, size := cutIntoPieces([]*vector.Batch{repeated(10_000, 1<<20)}); size <= maxLocalBytes {
		t.Errorf("10,000 rows of 1 MiB are taken for %d bytes", size)
	}
}
