package json

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	s := &scan{table: t, tally: t.NewTally(t.env, len(t.morsels))}
	s.decoded = slices.Compact(slices.Sorted(slices.Values(columns)))
	if t.Mode != textfile.FailFast {
		s.decoded = lo.Range(len(t.fields)) // Which rows are malformed must not depend on the query.
	}
	for _, column := range columns {
		position, _ := slices.BinarySearch(s.decoded, column)
		s.wanted = append(s.wanted, position)
	}
	for _, column := range s.decoded {
		s.row = append(s.row, t.fields[column])
	}
	return s, nil
}

type scan struct {
	*table
	decoded []int         // positions in the table
	row     []types.Field // those columns
	wanted  []int         // positions in row
	tally   *textfile.Tally
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	w := &worker{scan: s, decoder: decoder{times: s.NewTimes(s.env)}, root: newStructTarget(s.keyed.Fields, s.decoded, "")}
	return w.read
}

// worker reads morsels.
type worker struct {
	*scan
	decoder
	root   *target
	arena  vector.Arena
	faults textfile.Faults
}

func (w *worker) read(index int, emit expr.Emit) error {
	m := w.morsels[index]
	w.faults = textfile.Faults{}
	defer func() { w.tally.Add(index, w.faults) }()
	err := w.open(m.file, m.chunk)
	for more := true; more && err == nil; {
		if more, err = w.fill(); err == nil && w.root.out.Len > 0 {
			batch := &vector.Batch{Columns: w.root.out.Children, Rows: w.root.out.Len, Origin: vector.Origin{Partition: m.partition, File: m.file.Listed.Path}}
			if err := emit(batch.Pick(w.wanted)); err != nil {
				return err
			}
		}
	}
	// A stray quote or bracket makes nonsense of the chunks after it, so the error to report may be an earlier one.
	for chunk := 0; err != nil && m.file.multiline && chunk < m.chunk && w.env.Err() == nil; chunk++ {
		if earlier := w.check(m.file, chunk); earlier != nil {
			return earlier
		}
	}
	return err
}

// fill makes a batch, and reports whether the chunk may have more.
func (w *worker) fill() (bool, error) {
	const valueBytes = 9
	w.arena.Reset()
	out := w.arena.New(types.Struct(w.row...), 0)
	w.root.bind(out)
	for w.padding = 0; out.Len < w.env.BatchRows && w.padding < vector.MaxBatchBytes/valueBytes; {
		if !w.next() {
			return false, nil
		}
		row, isRow := out.Len, w.peek(w.at) == '{'
		if w.misfit.target = nil; isRow {
			w.at = w.object(w.root, w.at)
		} else {
			w.at = w.skip(w.at)
		}
		if !isRow || w.err != nil || w.misfit.target != nil {
			if err := w.malformed(row, isRow); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// malformed deals with the current record, which was to be the given row, as the parse mode says.
func (w *worker) malformed(row int, isRow bool) error {
	out, isPartial := w.root.out, isRow && w.err == nil
	if w.faults.Rows++; w.faults.Rows == 1 {
		switch {
		case w.err != nil:
			w.faults.First = w.fault()
		case isRow:
			w.faults.First = w.faultAt(w.misfit.from, w.describe(w.misfit))
		default:
			w.faults.First = w.faultAt(w.start, errNoObject)
		}
	}
	if w.Mode == textfile.FailFast {
		return w.faults.First()
	}
	if w.err != nil && w.canResume() {
		w.resume()
	}
	if w.err != nil {
		return w.fault()()
	}
	if w.Mode == textfile.DropMalformed || !isPartial {
		truncate(out, row)
	}
	if w.Mode == textfile.DropMalformed {
		return nil
	}
	if !isPartial {
		w.padding += w.root.width
		out.AppendNull()
	}
	if i := textfile.CorruptPosition(w.row); i >= 0 && w.row[i].Type.Kind == types.KindString {
		truncate(out.Children[i], row)
		out.Children[i].AppendBytes(w.data[w.start:w.at])
	}
	return nil
}
