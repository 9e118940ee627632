package versioned

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Effect is what a plan does with a row.
type Effect int32

// The effects. Those from Delete on write no row.
const (
	Insert Effect = iota
	Update
	Delete
	// Keep is for a row that was matched, which may not happen twice, but stays as it is.
	Keep
)

var changeTypeField = types.Field{Name: "_change_type", Type: types.String}

// NewRows returns the sink of rows to add. They have the table's columns, and then the layout's keys.
func (m *Mutation) NewRows() datasource.Sink { return &sink{Mutation: m} }

// Effects returns the sink of a plan that changes rows. After the table's columns and the layout's keys, each has an Effect as an
// int and, unless that is Insert, the Target's FileColumn and RowColumn.
func (m *Mutation) Effects() datasource.Sink { return &sink{Mutation: m, hasEffects: true} }

type sink struct {
	*Mutation
	hasEffects, isCopy bool
	// isGrouped is set if the rows of a partition come together without a sort.
	isGrouped bool
	// changeType is set for a copy that goes only to the change feed.
	changeType string
}

func (s *sink) String() string { return "table [" + s.layout.Folder.Location() + "]" }

func (s *sink) Begin(env *runenv.Env, _ []types.Field) (_ datasource.Write, err error) {
	w := &write{sink: s, columns: lo.Range(len(s.layout.Stored)), keys: lo.RangeFrom(len(s.layout.Stored), len(s.layout.Keys))}
	if s.changeType == "" {
		w.data, err = s.newFileWriter(env, "", s.layout.Stored)
	}
	if err == nil && s.layout.ChangeFolder != "" && (s.hasEffects || s.changeType != "") {
		w.feed, err = s.newFileWriter(env, s.layout.ChangeFolder, append(slices.Clip(s.layout.Stored), changeTypeField))
	}
	return w, err
}

type write struct {
	*sink
	columns, keys []int
	data, feed    *fileWriter // either may be nil
	last          vector.Origin
}

// SortedBy implements datasource.Sorted.
func (w *write) SortedBy() []int {
	if w.isGrouped || len(w.keys) == 0 {
		return nil
	}
	return w.keys
}

func (w *write) Append(b *vector.Batch) error {
	switch {
	case w.hasEffects:
		return w.apply(b)
	case w.changeType != "":
		return w.addToFeed(b, vector.OfStrings(w.changeType).Repeat(0, b.Rows))
	case w.startsFile(b.Origin):
		w.data.endFile()
	}
	if !w.isCopy {
		w.Inserted += int64(b.Rows)
	}
	w.last = b.Origin
	return w.data.add(b, b.Pick(w.keys).Columns)
}

// startsFile gives each partition of a plan a file. A rewritten file that is not tiny stays one, with the range that it had.
func (w *write) startsFile(origin vector.Origin) bool {
	const tinyBytes = 1 << 20
	if w.isCopy {
		return !w.Compacts && origin.File != w.last.File && w.data.pending > tinyBytes
	}
	return len(w.keys) == 0 && origin.Partition > w.last.Partition
}

func (w *write) addToFeed(b *vector.Batch, changeTypes *vector.Vector) error {
	rows := b.Pick(w.columns)
	rows.Columns = append(rows.Columns, changeTypes.Freeze())
	return w.feed.add(rows, b.Pick(w.keys).Columns)
}

var feedNames = vector.OfStrings("insert", "update_postimage").Freeze()

// apply notes the rows that go, and writes those that come.
func (w *write) apply(b *vector.Batch) error {
	first := len(w.columns) + len(w.keys)
	effects, files := vector.Read[int32](b.Columns[first]), vector.Read[int32](b.Columns[first+1])
	positions := vector.Read[int64](b.Columns[first+2])
	var written, writtenEffects []int32
	for row := range b.Rows {
		effect := Effect(effects.At(row))
		if effect < Delete {
			written, writtenEffects = append(written, int32(row)), append(writtenEffects, int32(effect))
		}
		if effect == Insert {
			w.Inserted++
		} else if err := w.touch(files.At(row), uint64(positions.At(row)), effect); err != nil {
			return err
		}
	}
	if len(written) == 0 {
		return nil
	}
	if len(written) < b.Rows {
		b = (*vector.Arena)(nil).TakeBatch(b, written).Freeze()
	}
	if w.feed != nil {
		if err := w.addToFeed(b, (*vector.Arena)(nil).Take(feedNames, writtenEffects)); err != nil {
			return err
		}
	}
	return w.data.add(b, b.Pick(w.keys).Columns)
}

func (m *Mutation) touch(file int32, position uint64, effect Effect) error {
	t := m.touched[file]
	if t == nil {
		t = &touchedFile{roaring64.New(), roaring64.New(), roaring64.New()}
		m.touched[file] = t
	}
	if !t.matched.CheckedAdd(position) {
		return errs.New("MERGE_CARDINALITY_VIOLATION", "several source rows match one row of %s, so it is not clear which "+
			"applies: remove the duplicates from the source, or narrow the condition", m.listing.Folder.Location())
	}
	switch effect {
	case Update:
		t.updated.Add(position)
		m.Updated++
	case Delete:
		t.deleted.Add(position)
		m.Deleted++
	}
	return nil
}

func (w *write) Commit() error {
	for writer, files := range map[*fileWriter]*[]NewFile{w.data: &w.Added, w.feed: &w.ChangeData} {
		if writer == nil {
			continue
		}
		written, err := writer.finish()
		if err != nil {
			return err
		}
		*files = append(*files, written...)
	}
	return nil
}

func (w *write) Abort() {
	for _, writer := range lo.Compact([]*fileWriter{w.data, w.feed}) {
		writer.write.Abort()
	}
}
