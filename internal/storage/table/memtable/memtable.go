// Package memtable holds the sources that are not files: rows in memory, and ranges of numbers.
package memtable

import (
	"cmp"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Rows is a source of frozen batches.
type Rows struct {
	schema []types.Field
	// declared returns the schema as it was given, less the promises that the rows break.
	declared   func() []types.Field
	morsels    [][]*vector.Batch
	count      int64
	sizes      []int64  // of each column
	statistics sync.Map // by column
	// Advice is repeated in the profile of each action that reads the rows.
	Advice []string
}

// New returns a source of the batches, which may be of any size. The schema may have NOT NULLs.
func New(schema []types.Field, batches []*vector.Batch) *Rows {
	r := &Rows{schema: types.PlainFields(schema), morsels: vector.Divide(batches, datasource.MorselRows)}
	r.sizes = make([]int64, len(schema))
	r.declared = sync.OnceValue(func() []types.Field {
		return lo.Map(schema, func(f types.Field, c int) types.Field {
			return lo.Reduce(batches, func(f types.Field, b *vector.Batch, _ int) types.Field {
				return keptBy(b.Columns[c], nil, f)
			}, f)
		})
	})
	for _, b := range batches {
		r.count += int64(b.Rows)
		for c, column := range b.Columns {
			r.sizes[c] += column.Size()
		}
	}
	return r
}

// Load reads all of a source, within the memory limit.
func Load(env *runenv.Env, source datasource.Source) (*Rows, error) {
	table, err := source.Open(env)
	if err != nil {
		return nil, err
	}
	scan, err := table.Scan(lo.Range(len(table.Schema())), nil)
	if err != nil {
		return nil, err
	}
	var batches []*vector.Batch
	memory, read := env.Reserve("sending the rows of "+source.String()+" to a cluster"), scan.NewReader()
	for morsel := 0; morsel < scan.Morsels() && err == nil; morsel++ {
		err = read(morsel, func(b *vector.Batch) error {
			batches = append(batches, b.Freeze())
			return cmp.Or(env.Err(), memory.Grow(b.Size()))
		})
	}
	return New(table.Schema(), batches), err
}

// Contents returns the schema, and the rows in runs of a moderate size.
func (r *Rows) Contents() ([]types.Field, [][]*vector.Batch) { return r.schema, r.morsels }

func (*Rows) String() string { return "LocalTableScan" }

// Open implements datasource.Source.
func (r *Rows) Open(env *runenv.Env) (datasource.Table, error) {
	for _, advice := range r.Advice {
		env.Advise(advice)
	}
	return r.In(env), nil
}

// In is Open that cannot fail.
func (r *Rows) In(env *runenv.Env) datasource.Table { return &rowsScan{Rows: r, env: env} }

// rowsScan is both the table and, once it has its columns, a scan of it.
type rowsScan struct {
	*Rows
	env     *runenv.Env
	columns []int
}

func (s *rowsScan) Schema() []types.Field { return s.schema }

func (s *rowsScan) Estimate(columns []int) (rows, bytes int64) {
	for _, c := range columns {
		bytes += s.sizes[c]
	}
	return s.count, bytes
}

func (s *rowsScan) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	return &rowsScan{s.Rows, s.env, columns}, nil
}

func (s *rowsScan) Morsels() int { return len(s.morsels) }

func (s *rowsScan) NewReader() datasource.Reader {
	return func(morsel int, emit expr.Emit) error {
		for _, b := range s.morsels[morsel] {
			if err := datasource.EmitInPieces(s.env, b.Pick(s.columns), emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// Statistics implements datasource.Statistician.
func (r *Rows) Statistics(column int) datasource.Statistics {
	if known, ok := r.statistics.Load(column); ok {
		return known.(datasource.Statistics)
	}
	parts := lo.Map(slices.Concat(r.morsels...), func(b *vector.Batch, _ int) *vector.Vector { return b.Columns[column] })
	sampled := datasource.Sample(parts, r.count)
	r.statistics.Store(column, sampled)
	return sampled
}

// Declared implements datasource.Declarer.
func (r *Rows) Declared() []types.Field { return r.declared() }

// keptBy returns f with NotNull only where v has no nulls. Rows that are marked as absent do not count.
func keptBy(v *vector.Vector, absent []bool, f types.Field) types.Field {
	if !f.NotNull && !f.Type.IsConstrained() {
		return f
	}
	v = (*vector.Arena)(nil).Flatten(v)
	for row, isNull := range v.Nulls {
		f.NotNull = f.NotNull && (!isNull || absent != nil && absent[row])
	}
	children, absentWithin := v.Children, []bool(nil)
	switch f.Type.Kind {
	case types.KindMap:
		children = children[0].Children
	case types.KindStruct:
		absentWithin = v.Nulls
	}
	f.Type.Fields = lo.Map(f.Type.Fields, func(part types.Field, i int) types.Field {
		return keptBy(children[i], absentWithin, part)
	})
	return f
}

// AsPresent returns a schema that promises no nulls anywhere, so that New keeps just the promises that hold.
func AsPresent(schema []types.Field) []types.Field {
	return lo.Map(schema, func(f types.Field, _ int) types.Field {
		f.NotNull, f.Type.Fields = true, AsPresent(f.Type.Fields)
		return f
	})
}
