package arrowconv

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// importRows is the most rows of a table that one task reads.
const importRows = 1 << 16

const byValueAdvice = "Arrow data was converted value by value, because " + settings.ArrowEnabled + " is false."

// ToTable returns frozen batches as a table with a chunk for each.
func ToTable(env *runenv.Env, schema []types.Field, batches []*vector.Batch) (arrow.Table, error) {
	fields := arrowFields(schema, env.Zone)
	chunks := make([][]arrow.Array, len(fields))
	exporters := make([]func(*vector.Vector) (arrow.Array, error), len(fields))
	for c := range fields {
		chunks[c] = make([]arrow.Array, len(batches))
		isEncoded := len(batches) > 0 && !slices.ContainsFunc(batches, func(b *vector.Batch) bool { return b.Columns[c].Dict == nil })
		if isEncoded && env.ArrowDictionaries && schema[c].Type.Kind != types.KindVariant {
			dt := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: fields[c].Type}
			fields[c].Type, exporters[c] = dt, dictionaryExporter(dt)
			continue
		}
		exporters[c] = func(v *vector.Vector) (_ arrow.Array, err error) {
			if v, err = byValue(env, v); err != nil {
				return nil, err
			}
			return toArray(v, fields[c].Type)
		}
	}
	err := env.Each(len(batches), func(b int) (err error) {
		for c, v := range batches[b].Columns {
			if chunks[c][b], err = exporters[c](v); err != nil {
				return govalue.InColumn(fields[c].Name, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rows := 0
	for _, b := range batches {
		rows += b.Rows
	}
	columns := make([]arrow.Column, len(fields))
	for c, field := range fields {
		columns[c] = *arrow.NewColumn(field, arrow.NewChunked(field.Type, chunks[c]))
	}
	return array.NewTable(arrow.NewSchema(fields, nil), columns, int64(rows)), nil
}

// dictionaryExporter converts each dictionary once, however many vectors share it.
func dictionaryExporter(dt *arrow.DictionaryType) func(*vector.Vector) (arrow.Array, error) {
	var exported sync.Map
	return func(v *vector.Vector) (arrow.Array, error) {
		values, ok := exported.Load(v.Dict)
		if !ok {
			values, _ = exported.LoadOrStore(v.Dict, export(v.Dict, dt.ValueType))
		}
		return exportCodes(v, dt, values.(*array.Data)), nil
	}
}

// byValue returns v or, with Arrow conversion off, a copy made a value at a time.
func byValue(env *runenv.Env, v *vector.Vector) (*vector.Vector, error) {
	if env.ArrowEnabled {
		return v, nil
	}
	env.Advise(byValueAdvice)
	// Go's values would lose the order of a map's entries, the types within a variant, and the range of an interval.
	if v.Type.Orderable() && !v.Type.Contains(types.KindDayTime) {
		return govalue.ThroughValues(v, env.Zone)
	}
	out := vector.New(v.Type, 0)
	for i := range v.Len {
		out.AppendRow(v, i)
	}
	return out, nil
}

// ToRecord returns b, which it freezes, as a record batch without dictionaries.
func ToRecord(env *runenv.Env, schema []types.Field, b *vector.Batch) (arrow.RecordBatch, error) {
	return RecordOf(Schema(schema, env.Zone), b)
}

// RecordOf is ToRecord for a caller that has the result of Schema at hand.
func RecordOf(schema *arrow.Schema, b *vector.Batch) (_ arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, len(b.Columns))
	for c, v := range b.Columns {
		if columns[c], err = toArray(v, schema.Field(c).Type); err != nil {
			return nil, govalue.InColumn(schema.Field(c).Name, err)
		}
	}
	return array.NewRecordBatch(schema, columns, int64(b.Rows)), nil
}

// FromTable returns a table's rows as frozen batches, which stay valid when it is released.
func FromTable(env *runenv.Env, table arrow.Table) (_ []types.Field, _ []*vector.Batch, err error) {
	defer errs.Recover(&err)
	if table == nil {
		return nil, nil, errs.New("", "the Arrow table is nil")
	}
	fields, err := Fields(env, table.Schema())
	if err != nil {
		return nil, nil, err
	}
	if len(fields) == 0 && table.NumRows() > 0 {
		return fields, []*vector.Batch{{Rows: int(table.NumRows())}}, nil
	}
	var records []arrow.RecordBatch
	reader := array.NewTableReader(table, importRows)
	defer reader.Release()
	for reader.Next() {
		if record := reader.RecordBatch(); record.NumRows() > 0 {
			record.Retain()
			defer record.Release()
			records = append(records, record)
		}
	}
	im, batches := new(Importer), make([]*vector.Batch, len(records))
	err = env.Each(len(records), func(i int) (err error) {
		batches[i], err = im.readRecord(records[i], fields, func(v *vector.Vector) (*vector.Vector, error) { return byValue(env, v) })
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return fields, batches, nil
}

// FromRecord returns a frozen batch of the columns that Fields gives, which stays valid when record is released.
func FromRecord(env *runenv.Env, record arrow.RecordBatch) (*vector.Batch, error) {
	fields, _, err := fieldsOf(env, record.Schema())
	if err != nil {
		return nil, err
	}
	return new(Importer).readRecord(record, fields, func(v *vector.Vector) (*vector.Vector, error) { return v, nil })
}

func (im *Importer) readRecord(record arrow.RecordBatch, fields []types.Field, finish func(*vector.Vector) (*vector.Vector, error)) (*vector.Batch, error) {
	b := &vector.Batch{Columns: make([]*vector.Vector, len(fields)), Rows: int(record.NumRows())}
	read := func(c int) (err error) {
		defer errs.Recover(&err)
		b.Columns[c], err = finish(im.read(record.Column(c), fields[c].Type).Slice(0, b.Rows))
		return err
	}
	for c, field := range fields {
		if err := read(c); err != nil {
			return nil, govalue.InColumn(field.Name, err)
		}
	}
	return b.Freeze(), nil
}
