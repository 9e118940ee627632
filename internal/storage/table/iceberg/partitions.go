package iceberg

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// plainTransforms has the transforms without a width, by their names in SQL.
var plainTransforms = map[string]iceberg.Transform{
	"": iceberg.IdentityTransform{}, "void": iceberg.VoidTransform{}, "years": iceberg.YearTransform{},
	"months": iceberg.MonthTransform{}, "days": iceberg.DayTransform{}, "hours": iceberg.HourTransform{},
}

func transformsOf(spec iceberg.PartitionSpec, schema *iceberg.Schema) (items []versioned.Transform) {
	for _, f := range spec.Fields() {
		column, isThere := schema.FindColumnName(f.SourceID())
		item := versioned.Transform{Column: column, Function: f.Transform.String()}
		switch t := f.Transform.(type) {
		case iceberg.BucketTransform:
			item.Function, item.Width = "bucket", t.NumBuckets
		case iceberg.TruncateTransform:
			item.Function, item.Width = "truncate", t.Width
		}
		isOwn := func(_ string, t iceberg.Transform) bool { return t.Equals(f.Transform) }
		if name, ok := lo.FindKeyBy(plainTransforms, isOwn); ok {
			item.Function = name
		}
		if isThere {
			items = append(items, item)
		}
	}
	return items
}

// newSpec returns the spec of PARTITIONED BY, whose fields get the ids after the last one.
func newSpec(items []versioned.Transform, schema *iceberg.Schema, lastID int) (*iceberg.PartitionSpec, error) {
	fields := make([]iceberg.PartitionField, len(items))
	for i, item := range items {
		transform := plainTransforms[item.Function]
		switch {
		case item.Function == "bucket" && item.Width > 0:
			transform = iceberg.BucketTransform{NumBuckets: item.Width}
		case item.Function == "truncate" && item.Width > 0:
			transform = iceberg.TruncateTransform{Width: item.Width}
		}
		source, isThere := schema.FindFieldByName(item.Column)
		if _, isPrimitive := source.Type.(iceberg.PrimitiveType); !isThere || !isPrimitive || transform == nil ||
			!transform.CanTransform(source.Type) {
			return nil, errs.New("INVALID_PARTITION_TRANSFORM", "an Iceberg table cannot be partitioned by %s", item)
		}
		f := iceberg.PartitionField{SourceIDs: []int{source.ID}, FieldID: lastID + 1 + i, Transform: transform}
		var err error
		if f.Name, err = iceberg.GeneratePartitionFieldName(schema, f); err != nil {
			return nil, invalid(err)
		}
		fields[i] = f
	}
	return new(iceberg.NewPartitionSpec(fields...)), nil
}

// checkDroppable fails if a field, or one within it, has ever partitioned the table. Other engines could not read it then.
func checkDroppable(metadata table.Metadata, dropped iceberg.NestedField) error {
	return eachField([]iceberg.NestedField{dropped}, func(f iceberg.NestedField) error {
		uses := func(spec iceberg.PartitionSpec) bool { return len(spec.FieldsBySourceID(f.ID)) > 0 }
		if slices.ContainsFunc(metadata.PartitionSpecs(), uses) {
			return unsupported("`%s` cannot be dropped, as the table is or was partitioned by it", f.Name)
		}
		return nil
	})
}

// partitioning is a spec as the writer needs it. It leaves out the void fields, which are always null.
type partitioning struct {
	spec   iceberg.PartitionSpec
	fields []iceberg.PartitionField
	keys   []versioned.Key
	// results has Iceberg's types of the keys.
	results []iceberg.Type
}

func newPartitioning(spec iceberg.PartitionSpec, schema *iceberg.Schema, stored []types.Field) (*partitioning, error) {
	p := &partitioning{spec: spec}
	for _, f := range spec.Fields() {
		if f.Transform.Equals(iceberg.VoidTransform{}) {
			continue
		}
		path, source := pathTo(stored, f.SourceID())
		own, _ := schema.FindTypeByID(f.SourceID())
		key, isKnown := keyOf(f.Transform, source.Type)
		if path == nil || !isKnown || !f.Transform.CanTransform(own) {
			return nil, unsupported("the partition `%s` has the transform %s, which cannot be written", f.Name, f.Transform)
		}
		key.Path = path
		p.fields, p.keys, p.results = append(p.fields, f), append(p.keys, key), append(p.results, f.Transform.ResultType(own))
	}
	// iceberg-go gives all decimals one name in a manifest's schema.
	if lo.CountBy(p.keys, func(k versioned.Key) bool { return k.Type.Kind == types.KindDecimal }) > 1 {
		return nil, unsupported("a table that is partitioned by two decimals cannot be written: bucket one of them")
	}
	return p, nil
}

// maxFolderName is well below what file systems allow.
const maxFolderName = 160

// folderOf gives each partition a folder of its own, which Iceberg's usual names do not quite do.
func (p *partitioning) folderOf(keys []*vector.Vector) string {
	folders := []string{dataFolder}
	for i, f := range p.fields {
		text := "null"
		if value := literalAt(keys[i], 0); value != nil {
			text = url.QueryEscape(f.Transform.ToHumanStrType(p.results[i], value.Any()))
			if text == "null" {
				text = "%6Eull"
			}
		}
		name := url.QueryEscape(f.Name) + "=" + text
		if len(name) > maxFolderName {
			name = fmt.Sprintf("%s-%x", name[:maxFolderName/2], sha256.Sum256([]byte(name)))
		}
		folders = append(folders, name)
	}
	return strings.Join(folders, "/")
}

// values returns a file's partition by the ids of its fields.
func (p *partitioning) values(keys []*vector.Vector) map[int]any {
	values := map[int]any{}
	for _, f := range p.spec.Fields() {
		values[f.FieldID] = nil
	}
	for i, f := range p.fields {
		if value := literalAt(keys[i], 0); value != nil {
			values[f.FieldID] = value.Any()
		}
	}
	return values
}
