package iceberg

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// entry implements versioned.Entry.
type entry struct {
	lister *lister
	task   table.FileScanTask
	// identical has, by their ids, the values of the fields by which the file is partitioned as they are.
	identical map[int]*vector.Vector
	metrics   func() metrics
}

// metrics has maps by field id, which iceberg-go copies each time that it is asked.
type metrics struct {
	low, high map[int][]byte
	nulls     map[int]int64
}

func metricsOf(file iceberg.DataFile) metrics {
	return metrics{file.LowerBoundValues(), file.UpperBoundValues(), file.NullValueCounts()}
}

func (e *entry) Rows() int64 { return e.task.File.Count() }

func (e *entry) Bounds(column int) versioned.Bounds {
	m, own, t := e.metrics(), e.lister.fields[column], e.lister.stored[column].Type
	return versioned.Bounds{
		Low: boundOf(m.low[own.ID], own.Type, t), High: boundOf(m.high[own.ID], own.Type, t),
		Nulls: lo.ValueOr(m.nulls, own.ID, -1),
	}
}

func deleteFilesOf(task *table.FileScanTask) []iceberg.DataFile {
	return slices.Concat(task.DeleteFiles, task.EqualityDeleteFiles, task.DeletionVectorFiles)
}

func (e *entry) HasDeletions() bool { return len(deleteFilesOf(&e.task)) > 0 }

func (e *entry) Deleted() (*roaring64.Bitmap, error) { return e.lister.deletes.positions(e) }

func (e *entry) Missing(column int) *vector.Vector {
	return e.missing(e.lister.fields[column], e.lister.stored[column].Type)
}

func (e *entry) missing(f iceberg.NestedField, t types.Type) *vector.Vector {
	v, isKey := e.identical[f.ID]
	if !isKey {
		v, _ = initialDefault(f, t) // The listing has checked it.
	}
	if v == nil || v.IsNull(0) {
		return nil
	}
	return v
}

func (e *entry) Partition() (string, bool) {
	p := e.lister.current
	if p == nil || int(e.task.File.SpecID()) != p.spec.ID() {
		return "", false
	}
	partition := e.task.File.Partition()
	keys, err := lo.MapErr(p.fields, func(f iceberg.PartitionField, i int) (*vector.Vector, error) {
		return vectorOf(partition[f.FieldID], p.keys[i].Type)
	})
	if err != nil {
		return "", false
	}
	return p.folderOf(keys), true
}
