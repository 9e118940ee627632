package iceberg

import (
	"cmp"
	"slices"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// lister has what the entries of a listing share.
type lister struct {
	*snapshot
	fields  []iceberg.NestedField
	aliases map[int32][]string
	// identities has, for each spec, the ids of the partition fields that have a column's own value, by the column's id.
	identities map[int32]map[int]int
	// current is nil if Gleed cannot write by the table's present spec.
	current *partitioning
	deletes *deletes
}

func (s *snapshot) list() (*versioned.Listing, error) {
	if err := cmp.Or(s.head.checkNotEncrypted(), checkDefaults(s.schema, s.stored)); err != nil {
		return nil, err
	}
	tasks, err := s.plan(nil)
	if err != nil {
		return nil, err
	}
	// Manifests come newest first, and rows are expected in the order in which they were written.
	slices.SortStableFunc(tasks, func(a, b table.FileScanTask) int {
		return cmp.Compare(lo.FromPtr(a.DataSequenceNumber), lo.FromPtr(b.DataSequenceNumber))
	})
	l := s.newLister(tasks)
	listing := &versioned.Listing{
		Folder: s.head.Folder, Columns: s.definition.Columns,
		Mapping: parquet.Mapping{Stored: s.stored, ByID: true, Aliases: l.aliases},
	}
	if listing.Files, err = lo.MapErr(tasks, l.newFile); err != nil {
		return nil, err
	}
	l.addKeys(listing)
	listing.Plan = func(filters []datasource.Filter) (func(*versioned.File) bool, error) {
		isOnKey := func(f datasource.Filter, _ int) bool { return slices.Contains(listing.Keys, f.Column) }
		return s.partitionTest(lo.Reject(filters, isOnKey))
	}
	return listing, nil
}

func (s *snapshot) newLister(tasks []table.FileScanTask) *lister {
	l := &lister{snapshot: s, fields: s.schema.Fields(), identities: map[int32]map[int]int{}}
	if mapping := s.head.NameMapping(); mapping != nil {
		l.aliases = aliasesOf(mapping, map[int32][]string{})
	}
	for _, spec := range s.head.PartitionSpecs() {
		identities := map[int]int{}
		for _, f := range spec.Fields() {
			if f.Transform.Equals(iceberg.IdentityTransform{}) {
				identities[f.SourceID()] = f.FieldID
			}
		}
		l.identities[int32(spec.ID())] = identities
	}
	l.current, _ = newPartitioning(s.head.PartitionSpec(), s.schema, s.stored)
	l.deletes = newDeletes(l, tasks)
	return l
}

// checkDefaults fails if an initial default cannot be given to the files that lack its field.
func checkDefaults(schema *iceberg.Schema, stored []types.Field) error {
	columns := lo.KeyBy(stored, func(f types.Field) int { return int(f.ID) })
	return eachField(schema.Fields(), func(f iceberg.NestedField) error {
		column, isColumn := columns[f.ID]
		if f.InitialDefault != nil && !isColumn {
			return unsupported("the nested field `%s` has an initial default, which only a column may have here", f.Name)
		}
		_, err := initialDefault(f, column.Type.Plain())
		return err
	})
}

func (l *lister) newFile(task table.FileScanTask, _ int) (*versioned.File, error) {
	for _, file := range slices.Concat([]iceberg.DataFile{task.File}, task.DeleteFiles, task.EqualityDeleteFiles) {
		if format := file.FileFormat(); format != iceberg.ParquetFile {
			return nil, unsupported("%s is in the format %s, and only Parquet is read in Iceberg tables", file.FilePath(), format)
		}
		if len(file.KeyMetadata()) > 0 {
			return nil, unsupported("%s uses encryption, which is not supported", file.FilePath())
		}
	}
	e := &entry{lister: l, task: task, metrics: sync.OnceValue(func() metrics { return metricsOf(task.File) })}
	if identities := l.identities[task.File.SpecID()]; len(identities) > 0 {
		e.identical = make(map[int]*vector.Vector, len(identities))
		partition := task.File.Partition()
		for id, fieldID := range identities {
			path, field := pathTo(l.stored, id)
			value, isRecorded := partition[fieldID]
			if path == nil || !isRecorded {
				continue
			}
			v, err := vectorOf(value, field.Type)
			if err != nil {
				return nil, corrupt(l.head.File, err)
			}
			e.identical[id] = v
		}
	}
	return &versioned.File{Name: l.head.name(task.File.FilePath()), Size: task.File.FileSizeBytes(), Entry: e}, nil
}

// addKeys finds the columns by whose own value all the files are partitioned. Floats stay out, as writers may mix 0 and -0.
func (l *lister) addKeys(listing *versioned.Listing) {
	for column, f := range l.stored {
		valueIn := func(file *versioned.File) *vector.Vector { return file.Entry.(*entry).identical[int(f.ID)] }
		hasValue := func(file *versioned.File) bool { return valueIn(file) != nil }
		if len(listing.Files) == 0 || f.Type.IsFloating() || !lo.EveryBy(listing.Files, hasValue) {
			continue
		}
		values := vector.New(f.Type, 0)
		for _, file := range listing.Files {
			values.AppendRow(valueIn(file), 0)
		}
		listing.Keys, listing.Values = append(listing.Keys, column), append(listing.Values, values.Freeze())
	}
}

func byPath(tasks []table.FileScanTask) map[string]*table.FileScanTask {
	found := make(map[string]*table.FileScanTask, len(tasks))
	for i, task := range tasks {
		found[task.File.FilePath()] = &tasks[i]
	}
	return found
}

func taskOf(file *versioned.File) *table.FileScanTask { return &file.Entry.(*entry).task }
