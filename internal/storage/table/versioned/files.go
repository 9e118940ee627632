package versioned

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	// fileBytes is the size in memory at which a file ends. A change to one row rewrites that much.
	fileBytes = 256 << 20
	// fileMark is in the name of each file that is written here, and tells it from those of a plain folder.
	fileMark = "-table"
)

// fileWriter writes rows to new files of a table. It is the store.Target of its own format.Write.
type fileWriter struct {
	layout *Layout
	write  *format.Write
	// within is the folder that the partitions' folders are in.
	within  string
	stored  []int // the columns of a batch that go in the files
	keysOf  map[string][]*vector.Vector
	folder  string
	pending int64 // bytes in the present file

	onCreate  func(name string)
	summaries []parquet.Summary
	written   []NewFile
}

// newFileWriter takes the stored fields of its batches' columns.
func (m *Mutation) newFileWriter(env *runenv.Env, within string, fields []types.Field) (*fileWriter, error) {
	w := &fileWriter{layout: m.layout, within: within, keysOf: map[string][]*vector.Vector{}, onCreate: m.noteCreated}
	w.stored = lo.Range(len(fields))
	if m.layout.OmitsKeys {
		w.stored = lo.Without(w.stored, lo.Map(m.layout.Keys, func(k Key, _ int) int { return k.Path[0] })...)
	}
	fields = lo.Map(w.stored, func(column, _ int) types.Field { return fields[column] })
	report := func(s parquet.Summary) { w.summaries = append(w.summaries, s) }
	writer, err := parquet.NewSummarizingWriter(env, cmp.Or(m.options.Compression, m.layout.Compression), fields, report)
	if err != nil {
		return nil, err
	}
	save, err := format.NewSave(env, m.layout.Folder.Location(), format.Options{MaxRecordsPerFile: m.options.MaxRecordsPerFile})
	if err != nil {
		return nil, err
	}
	w.write, err = format.Begin(env, save, w, markedWriter{writer, writer.(format.Indexed)}, nil)
	return w, err
}

type markedWriter struct {
	format.Writer
	format.Indexed
}

func (w markedWriter) Extension() string { return fileMark + w.Writer.Extension() }

// add takes frozen rows in which those of a partition come together, and their keys.
func (w *fileWriter) add(b *vector.Batch, keys []*vector.Vector) error {
	data := b.Pick(w.stored)
	for from := 0; from < b.Rows; {
		to := from + sort.Search(b.Rows-from, func(i int) bool {
			return slices.ContainsFunc(keys, func(v *vector.Vector) bool { return vector.Compare(v, from, v, from+i) != 0 })
		})
		w.enter(copyRow(keys, from))
		run := data.Slice(from, to)
		w.pending += run.FlatSize()
		if err := w.write.AppendTo(w.folder, run); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// copyRow returns values that keep no batch in memory.
func copyRow(columns []*vector.Vector, row int) []*vector.Vector {
	return lo.Map(columns, func(v *vector.Vector, _ int) *vector.Vector { return expr.NewLiteral(v.Slice(row, row+1)).Value })
}

// enter prepares for rows of a partition.
func (w *fileWriter) enter(keys []*vector.Vector) {
	folder := path.Join(w.within, w.layout.FolderOf(keys))
	if folder != w.folder || w.pending >= fileBytes {
		w.endFile()
	}
	w.folder, w.keysOf[path.Clean(folder)] = folder, keys
}

func (w *fileWriter) endFile() {
	w.write.EndFile()
	w.pending = 0
}

// finish returns the files once they are stored.
func (w *fileWriter) finish() ([]NewFile, error) {
	err := w.write.CommitRows(nil)
	return w.written, err
}

func (w *fileWriter) Create(name string) (store.Part, error) {
	w.onCreate(name)
	return w.layout.Folder.Create(name)
}

func (w *fileWriter) Commit(names, _ []string, _ store.Presence) error {
	for i, name := range names {
		w.written = append(w.written, NewFile{Name: name, Keys: w.keysOf[path.Dir(name)], Summary: w.summaries[i]})
	}
	return nil
}

func (*fileWriter) Stat() (store.Presence, error)  { return store.Absent, nil }
func (*fileWriter) Walk() iter.Seq2[string, error] { return func(func(string, error) bool) {} }
func (*fileWriter) Begin(store.Presence) error     { return nil }
func (*fileWriter) Abort()                         {}

// checkVacant keeps a new table out of a folder that has other files, which VACUUM would one day delete. What an unfinished
// creation has written does not count.
func checkVacant(folder *store.Folder) error {
	entries, err := folder.Walk("")
	for _, entry := range entries {
		isHidden := strings.HasPrefix(entry.Name, ".") || strings.HasPrefix(entry.Name, "_")
		if !isHidden && !strings.HasPrefix(entry.Name, "metadata/") && !strings.Contains(path.Base(entry.Name), fileMark+".") {
			return errs.New("LOCATION_ALREADY_EXISTS", "%s is no table of this format, but has files such as %s: "+
				"write the table to an empty folder", folder.Location(), entry.Name)
		}
	}
	return err
}
