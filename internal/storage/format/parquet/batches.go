package parquet

import (
	"cmp"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// emitOpened reads the opened columns in batches of about so many bytes.
func (s *scanner) emitOpened(m morsel, wanted []rowRange, bytes int64, emit expr.Emit) error {
	return s.eachBatch(m, wanted, bytes, func() (err error) {
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(s.opened)), Rows: s.rows}
		for i := range batch.Columns {
			if batch.Columns[i], err = s.decode(i, nil); err != nil {
				return err
			}
		}
		return emit(batch)
	})
}

// eachBatch cuts the wanted rows into batches, of which visit decodes what it likes.
func (s *scanner) eachBatch(m morsel, wanted []rowRange, bytes int64, visit func() error) error {
	s.decoded = resize(s.decoded, len(s.opened))
	next := m.from
	for _, r := range wanted {
		for _, i := range s.active {
			s.leaves[i].behind += r.from - next
		}
		for next = r.from; next < r.to; next += int64(s.rows) {
			s.firstRow = m.firstRow + next
			if err := s.startBatch(r.to-next, bytes); err != nil {
				return err
			}
			if err := visit(); err != nil {
				return err
			}
			if err := s.passUndecoded(); err != nil {
				return err
			}
		}
	}
	if next == m.group.rows {
		return s.file.Failed(s.checkExhausted())
	}
	return nil
}

func (s *scanner) startBatch(left, bytes int64) error {
	if err := s.env.Err(); err != nil {
		return err
	}
	fitting, err := s.fittingRows(bytes)
	s.rows = int(min(left, fitting))
	s.arena.Reset()
	clear(s.decoded)
	return s.file.Failed(err)
}

// passUndecoded moves the columns that nobody asked for past the batch. A nested one must be read for that.
func (s *scanner) passUndecoded() error {
	for i, column := range s.opened {
		switch position := s.file.positions[column]; {
		case s.decoded[i] || position < 0:
		case s.file.columns[position].children == nil:
			s.leaves[s.file.columns[position].leaf].behind += int64(s.rows)
		default:
			if _, err := s.decode(i, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) checkExhausted() error {
	for _, i := range s.active {
		if leaf := s.leaves[i]; leaf.chunkLeft+leaf.pageLeft > leaf.behind {
			return leaf.failed(errLevels)
		}
	}
	return nil
}

// fittingRows guesses how many of the next rows take so many bytes.
func (s *scanner) fittingRows(bytes int64) (_ int64, err error) {
	defer errs.Recover(&err)
	const leastValueBytes = 1 // for a column that the file lacks too
	rows, rowBytes := int64(s.env.BatchRows), 1+leastValueBytes*float64(len(s.opened))
	for _, i := range s.active {
		leaf, chunk := s.leaves[i], s.group.Columns[i].Chunk
		size := leaf.meanBytes()
		if !s.isLazy || leaf.values.isText && mayRepeatLongText(chunk) {
			if size, err = leaf.entryBytes(); err != nil {
				return 0, leaf.failed(err)
			}
		}
		rowBytes += float64(size) * float64(chunk.Entries) / float64(s.group.Rows)
		if leaf.values.isText && chunk.Size > format.Share(s.env) {
			rows = min(rows, max(leaf.pageLeft, 1)) // The values of the next page may be far longer.
		}
	}
	return min(rows, 1+int64(float64(bytes)/rowBytes)), nil
}

// mayRepeatLongText reports whether a chunk's dictionary may be so large that its writer gave it up. The batch in which it
// did has a copy of an entry for each row.
func mayRepeatLongText(chunk *meta.Chunk) bool {
	const largeDictionary = 512 << 10
	return chunk.Size >= largeDictionary && hasDictionary(chunk)
}

func hasDictionary(chunk *meta.Chunk) bool {
	return slices.Contains(chunk.Encodings, meta.RLEDictionary) || slices.Contains(chunk.Encodings, meta.PlainDictionary)
}

// decode implements datasource.Decode for the opened columns.
func (s *scanner) decode(i int, selected []int32) (*vector.Vector, error) {
	s.decoded[i] = true
	position, t := s.file.positions[s.opened[i]], s.fields[s.opened[i]].Type
	if s.isRowNumber(s.opened[i]) {
		return s.rowNumbers(selected), nil
	}
	if position < 0 {
		value := cmp.Or(s.missingValue(s.file, s.opened[i]), vector.Null(t, 1))
		return value.Repeat(0, cmp.Or(len(selected), s.rows)), nil
	}
	v, err := s.readColumn(s.file.columns[position], selected)
	if err != nil {
		return nil, s.file.Failed(err)
	}
	return fileschema.Convert(&s.arena, v, t), nil
}

func (s *scanner) readColumn(column *node, selected []int32) (v *vector.Vector, err error) {
	defer errs.Recover(&err)
	leaf := s.leaves[column.leaf]
	switch {
	case column.children == nil && selected == nil:
		v, err = leaf.readColumn(&s.arena, s.rows)
		return v, leaf.failed(err)
	case column.children == nil:
		v, err = leaf.readSelected(&s.arena, s.rows, selected)
		return v, leaf.failed(err)
	}
	v, err = s.assemble(column, s.rows)
	switch {
	case err != nil:
		return nil, err
	case v.Len != s.rows:
		return nil, leaf.failed(errLevels)
	case selected != nil:
		return s.arena.Take(v, selected), nil
	}
	return v, nil
}
