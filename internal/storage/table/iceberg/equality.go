package iceberg

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/parquet"
)

// deletedKeys has the rows of all the equality delete files that compare the same fields, so a data file is probed once.
type deletedKeys struct {
	// fields are the columns that are read, and paths lead to the keys in them.
	fields []iceberg.NestedField
	known  parquet.Known
	paths  [][]int
	table  *hashtable.Table
	// numbers has, by the path of each delete file, the table's numbers for its keys.
	numbers map[string]*roaring.Bitmap
}

func (d *deletes) newKeys(file iceberg.DataFile) (*deletedKeys, error) {
	ids := file.EqualityFieldIDs()
	// A delete still holds after its column has been dropped.
	schema, _, ok := lo.FindLastIndexOf(append(d.head.Schemas(), d.schema), func(s *iceberg.Schema) bool {
		return lo.Every(s.FieldIDs(), ids)
	})
	if !ok || len(ids) == 0 {
		return nil, corrupt(file.FilePath(), fmt.Errorf("it compares the fields %v, which the table never had", ids))
	}
	pruned, err := iceberg.PruneColumns(schema, lo.Keyify(ids), true)
	if err != nil {
		return nil, corrupt(file.FilePath(), err)
	}
	stored, err := storedFields(pruned.Fields())
	if err == nil {
		err = checkDefaults(pruned, stored)
	}
	if err != nil {
		return nil, err
	}
	keys := &deletedKeys{fields: pruned.Fields(), numbers: map[string]*roaring.Bitmap{}}
	keys.known.Fields = types.PlainFields(stored)
	keys.known.Mapping = parquet.Mapping{Stored: stored, ByID: true, Aliases: d.aliases}
	var keyTypes []types.Type
	for _, id := range ids {
		path, field := pathTo(stored, id)
		if path == nil || !field.Type.Groupable() {
			return nil, unsupported("%s deletes rows by the field %d, which cannot be compared", file.FilePath(), id)
		}
		keys.paths, keyTypes = append(keys.paths, path), append(keyTypes, field.Type.Plain())
	}
	keys.table = hashtable.New(keyTypes)
	return keys, nil
}

// of returns the keys of a batch. A field of a null struct is null.
func (k *deletedKeys) of(arena *vector.Arena, b *vector.Batch) []*vector.Vector {
	arena.Reset()
	return lo.Map(k.paths, func(path []int, _ int) *vector.Vector {
		v := arena.Flatten(b.Columns[path[0]])
		for _, position := range path[1:] {
			v = v.Children[position].WithNulls(arena, v.Nulls)
		}
		return v
	})
}

func (d *deletes) readKeys(files []iceberg.DataFile) (*deletedKeys, error) {
	keys, err := d.newKeys(files[0])
	if err != nil {
		return nil, err
	}
	var arena vector.Arena
	held := d.env.Reserve("the keys of Iceberg's equality deletes")
	for _, file := range files {
		own := roaring.New()
		keys.numbers[file.FilePath()] = own
		err := d.read(file, keys.known, func(b *vector.Batch) error {
			columns, numbers := keys.of(&arena, b), arena.Indices(b.Rows)
			before := keys.table.Size()
			keys.table.Insert(columns, numbers)
			for _, number := range numbers {
				own.Add(uint32(number))
			}
			return held.Grow(max(keys.table.Size()-before, 0))
		})
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// addEqual adds the rows of a data file that equal a row of one of the delete files.
func (d *deletes) addEqual(deleted *roaring64.Bitmap, e *entry, keys *deletedKeys, files []iceberg.DataFile) error {
	applying := roaring.FastOr(lo.Map(files, func(f iceberg.DataFile, _ int) *roaring.Bitmap {
		return keys.numbers[f.FilePath()]
	})...)
	known := keys.known
	known.Missing = func(_, column int) *vector.Vector { return e.missing(keys.fields[column], known.Fields[column].Type) }
	var arena vector.Arena
	var position uint64
	finder := keys.table.NewFinder()
	return d.read(e.task.File, known, func(b *vector.Batch) error {
		columns, numbers := keys.of(&arena, b), arena.Indices(b.Rows)
		finder.Find(columns, numbers)
		for _, number := range numbers {
			if number != hashtable.Absent && applying.Contains(uint32(number)) {
				deleted.Add(position)
			}
			position++
		}
		return nil
	})
}
