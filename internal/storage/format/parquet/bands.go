package parquet

import (
	"io"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/storage/format"
)

// band is some neighbouring columns of a morsel, in a temporary file.
type band struct {
	types  []types.Type
	blocks []spill.Place // that have not been read back
	rest   *vector.Batch // of the last that has
}

// readInBands reads a morsel that has too many columns to hold a page of each. It copies as many as there is room for
// at a time to a temporary file, in short blocks, and joins those into rows. The first band is open already.
func (s *scanner) readInBands(in io.ReaderAt, m morsel, emit expr.Emit) error {
	blocks := spill.NewFile(s.env)
	defer s.env.CleanUp(func() { _ = blocks.Close() }) // Nobody will read it.
	var bands []*band
	for left := s.distinct; ; {
		b, err := s.copyBand(m, blocks)
		if err != nil {
			return err
		}
		bands, left = append(bands, b), left[len(s.opened):]
		s.readers, s.arena = nil, vector.Arena{}
		clear(s.leaves)
		if len(left) == 0 {
			break
		}
		if err := s.open(in, m, left); err != nil {
			return s.file.Failed(err)
		}
	}
	if err := s.pass.Hold(s.blockBytes()); err != nil {
		return err
	}
	for left := int(m.to - m.from); left > 0; {
		batch, err := joinBands(bands, blocks)
		if err == nil {
			err = format.EmitInPieces(s.env, batch, emit)
		}
		if err != nil {
			return err
		}
		left -= batch.Rows
	}
	return nil
}

// blockBytes is the size of one block of each band together.
func (s *scanner) blockBytes() int64 { return format.Share(s.env) / 4 }

func (s *scanner) copyBand(m morsel, blocks *spill.File) (*band, error) {
	b := &band{types: lo.Map(s.opened, func(column, _ int) types.Type { return s.fields[column].Type })}
	var encoder spill.Encoder
	bytes := s.blockBytes() * int64(len(s.opened)) / int64(len(s.distinct))
	return b, s.emitOpened(m, []rowRange{{m.from, m.to}}, bytes, func(batch *vector.Batch) error {
		place, err := blocks.Write(encoder.Encode(batch))
		b.blocks = append(b.blocks, place)
		return err
	})
}

// joinBands returns the next rows, as far as the shortest of the bands' blocks goes.
func joinBands(bands []*band, blocks *spill.File) (_ *vector.Batch, err error) {
	for _, b := range bands {
		if b.rest == nil || b.rest.Rows == 0 {
			if b.rest, err = blocks.Read(b.blocks[0], b.types); err != nil {
				return nil, err
			}
			b.blocks = b.blocks[1:]
		}
	}
	joined := &vector.Batch{Rows: lo.Min(lo.Map(bands, func(b *band, _ int) int { return b.rest.Rows }))}
	for _, b := range bands {
		joined.Columns = append(joined.Columns, b.rest.Slice(0, joined.Rows).Columns...)
		b.rest = b.rest.Slice(joined.Rows, b.rest.Rows)
	}
	return joined, nil
}
