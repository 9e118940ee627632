package iceberg

import (
	"errors"
	"fmt"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

// deletes turns the three kinds of delete file into positions. It reads each file once, when it is first needed.
type deletes struct {
	*lister
	// byPosition and puffins are by the path of the delete file, and byEquality by the ids of the fields that are compared.
	byPosition map[string]func() (map[string]*roaring64.Bitmap, error)
	puffins    map[string]func() ([]byte, error)
	byEquality map[string]func() (*deletedKeys, error)
}

func newDeletes(l *lister, tasks []table.FileScanTask) *deletes {
	d := &deletes{
		lister: l, byPosition: map[string]func() (map[string]*roaring64.Bitmap, error){},
		puffins: map[string]func() ([]byte, error){}, byEquality: map[string]func() (*deletedKeys, error){},
	}
	equalities := map[string]iceberg.DataFile{}
	for _, task := range tasks {
		for _, file := range task.DeleteFiles {
			d.byPosition[file.FilePath()] = sync.OnceValues(func() (map[string]*roaring64.Bitmap, error) {
				return d.readPositions(file)
			})
		}
		for _, file := range task.DeletionVectorFiles {
			d.puffins[file.FilePath()] = sync.OnceValues(func() ([]byte, error) {
				return l.head.Folder.Read(l.head.name(file.FilePath()))
			})
		}
		for _, file := range task.EqualityDeleteFiles {
			equalities[file.FilePath()] = file
		}
	}
	for ids, files := range lo.GroupBy(lo.Values(equalities), comparedIDs) {
		d.byEquality[ids] = sync.OnceValues(func() (*deletedKeys, error) { return d.readKeys(files) })
	}
	return d
}

func comparedIDs(file iceberg.DataFile) string { return fmt.Sprint(file.EqualityFieldIDs()) }

func (d *deletes) positions(e *entry) (*roaring64.Bitmap, error) {
	deleted := roaring64.New()
	for _, file := range e.task.DeleteFiles {
		byFile, err := d.byPosition[file.FilePath()]()
		if err != nil {
			return nil, err
		}
		if some := byFile[e.task.File.FilePath()]; some != nil {
			deleted.Or(some)
		}
	}
	for _, file := range e.task.DeletionVectorFiles {
		if err := d.addVector(deleted, file); err != nil {
			return nil, err
		}
	}
	for ids, files := range lo.GroupBy(e.task.EqualityDeleteFiles, comparedIDs) {
		keys, err := d.byEquality[ids]()
		if err == nil {
			err = d.addEqual(deleted, e, keys, files)
		}
		if err != nil {
			return nil, err
		}
	}
	if rows := uint64(e.Rows()); !deleted.IsEmpty() && deleted.Maximum() >= rows {
		return nil, corrupt(e.task.File.FilePath(), fmt.Errorf("it has %d rows, but row %d is deleted", rows, deleted.Maximum()))
	}
	return deleted, nil
}

// positionFields are the columns of a position delete file.
var positionFields = []types.Field{
	{Name: "file_path", Type: types.String}, {Name: "pos", Type: types.Long},
}

func (d *deletes) readPositions(file iceberg.DataFile) (map[string]*roaring64.Bitmap, error) {
	byFile := map[string]*roaring64.Bitmap{}
	var arena vector.Arena
	known := parquet.Known{Fields: positionFields}
	return byFile, d.read(file, known, func(b *vector.Batch) error {
		arena.Reset()
		paths, positions := b.Columns[0], arena.Flatten(b.Columns[1])
		for row, position := range vector.Values[int64](positions)[:b.Rows] {
			if paths.IsNull(row) || positions.IsNull(row) {
				return corrupt(file.FilePath(), errors.New("a row lacks its file_path or pos"))
			}
			texts, at := paths.Resolve(row)
			deleted := byFile[texts.Str(at)]
			if deleted == nil {
				deleted = roaring64.New()
				byFile[string(texts.Bytes(at))] = deleted
			}
			deleted.Add(uint64(position))
		}
		return nil
	})
}

func (d *deletes) addVector(deleted *roaring64.Bitmap, file iceberg.DataFile) error {
	puffin, err := d.puffins[file.FilePath()]()
	if err != nil {
		return err
	}
	start, size := lo.FromPtrOr(file.ContentOffset(), -1), lo.FromPtrOr(file.ContentSizeInBytes(), -1)
	if start < 0 || size < 0 || size > int64(len(puffin))-start {
		return corrupt(file.FilePath(), errors.New("a deletion vector lies outside it"))
	}
	bitmap, err := dv.DeserializeDV(puffin[start:start+size], file.Count())
	if err != nil {
		return corrupt(file.FilePath(), err)
	}
	for position := range bitmap.Positions() {
		deleted.Add(position)
	}
	return nil
}

// read emits all the known columns of a Parquet file, in order.
func (d *deletes) read(file iceberg.DataFile, known parquet.Known, emit expr.Emit) error {
	listed, err := d.head.Folder.File(d.head.name(file.FilePath()), file.FileSizeBytes())
	if err != nil {
		return err
	}
	rows, err := parquet.OpenKnown(d.env, []store.File{listed}, known)
	if err != nil {
		return err
	}
	scan, err := rows.Scan(lo.Range(len(known.Fields)), nil)
	if err != nil {
		return err
	}
	read := scan.NewReader()
	for morsel := 0; morsel < scan.Morsels() && err == nil; morsel++ {
		if err = d.env.Err(); err == nil {
			err = read(morsel, emit)
		}
	}
	return err
}
