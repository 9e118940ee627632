package json

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	s := &scan{table: t, tally: t.NewTally(t.env, len(t.morsels)), gate: textfile.NewGate(t.env)}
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
	s.rowFields = countFields(s.row)
	s.textBytes = lo.SumBy(t.files, (*file).Size)
	return s, nil
}

func countFields(fields []types.Field) int {
	return lo.SumBy(fields, func(f types.Field) int { return 1 + countFields(f.Type.Fields) })
}

type scan struct {
	*table
	decoded   []int         // positions in the table
	row       []types.Field // those columns
	wanted    []int         // positions in row
	rowFields int           // at all levels
	textBytes int64         // of all the files
	tally     *textfile.Tally
	gate      *format.Gate
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	const bytesPerNull = 32 // with the room that a growing vector leaves
	maxPadding := int(min(maxNulls, format.Room(s.env)/bytesPerNull))
	w := &worker{scan: s, decoder: decoder{times: s.NewTimes(s.env), maxPadding: maxPadding}}
	return w.read
}

// worker reads morsels.
type worker struct {
	*scan
	decoder
	root   *target
	arena  vector.Arena
	faults textfile.Faults
	nulls  int64 // that the morsel has made beyond those in its text
}

func (w *worker) read(index int, emit expr.Emit) error {
	m := w.morsels[index]
	w.faults, w.nulls, w.padding = textfile.Faults{}, 0, 0
	defer func() { w.tally.Add(index, w.faults) }()
	w.window.Enter(w.gate, index)
	defer w.endMorsel()
	if err := w.prepare(); err != nil {
		return m.file.Listed.Failed(err)
	}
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

// prepare makes the targets, once there is room for them.
func (w *worker) prepare() error {
	err := w.window.HoldBeside(fieldBytes * int64(w.rowFields))
	if err == nil && w.root == nil {
		w.root = newStructTarget(w.keyed.Fields, w.decoded, "")
	}
	return err
}

func (w *worker) endMorsel() {
	if !w.leave() {
		w.root, w.arena, w.misfit = nil, vector.Arena{}, misfit{}
	}
}

// checkDensity refuses records that each have a few of very many keys, if making all their nulls would take minutes.
// It lets the first rows pass, which may be all that are wanted.
func (w *worker) checkDensity() error {
	const freeNulls, maxNullsPerByte, maxNullsInAll = 1 << 22, 256, 1 << 27
	perByte := w.nulls / int64(w.at+1)
	if w.nulls < freeNulls || perByte < maxNullsPerByte || perByte*w.textBytes < maxNullsInAll {
		return nil
	}
	return w.file.Listed.Failed(errs.New("EXCEED_LIMIT_LENGTH",
		"each record has few of the %d fields that are read, so they would make about %d million nulls: "+
			"select fewer columns or, %s",
		w.rowFields, perByte*w.textBytes/1e6, readAsMap))
}

// fill makes a batch, and reports whether the chunk may have more.
func (w *worker) fill() (bool, error) {
	const valueBytes = 9
	w.nulls += int64(w.padding)
	if err := cmp.Or(w.env.Err(), w.checkDensity()); err != nil {
		return false, err
	}
	w.arena.Reset()
	out := w.arena.New(types.Struct(w.row...), 0)
	w.root.bind(out)
	full := w.at + int(w.env.BatchBytesOf(w.rowFields))
	for w.padding = 0; out.Len < w.env.BatchRows && w.at+valueBytes*w.padding < full; {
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
