package worker

import (
	"errors"
	"iter"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/embedded"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// runTable runs a table function over a partition. The embedded engine groups and sorts it, on disk if need be.
func runTable(env *runenv.Env, p pipe, job Job, f *userfunc.Function) (err error) {
	first, err := p.next(env)
	if first == nil {
		return err
	}
	embedded := embedded.New(new(memory.Budget))
	defer func() { err = errors.Join(err, embedded.Close()) }()
	rows := &unresolved.Read{Source: &partition{env: env, pipe: p, first: first}}
	column := func(position int) unresolved.Expr {
		return &unresolved.Name{Parts: []string{wire.ColumnName(position)}}
	}
	apply := &unresolved.Apply{Grouped: job.Function.Table != userfunc.MapKind}
	own, next := ownColumns{}, job.Keys
	for i, s := range job.Sides {
		side := unresolved.ApplySide{Input: rows, Keys: lo.Times(job.Keys, column)}
		if len(job.Sides) > 1 {
			embedded.Cache(rows, backend.MemoryAndDisk)
			side.Input = &unresolved.Where{Unary: unresolved.Unary{Input: rows}, Condition: unresolved.NewCall("=", column(len(first.Columns)-1), &unresolved.Literal{Value: expr.Int(int32(i)).Value})}
		}
		own, next = append(own, stretch{next, s.Names}), next+len(s.Names)
		for _, d := range s.Order {
			side.Order, next = append(side.Order, &unresolved.SortOrder{Input: column(next), Descending: d.Descending, NullsFirst: d.NullsFirst}), next+1
		}
		apply.Sides = append(apply.Sides, side)
	}
	apply.Function = own.around(userfunc.Table(f, job.Function.Schema, job.Function.Table))
	query, err := embedded.Prepare(env, apply, catalog.None())
	if err != nil {
		return err
	}
	return query.Run(func(b *vector.Batch) error { return p.emit(env, wire.Numbered(vector.Types(b.Columns)), b) })
}

// ownColumns has, for each side, the columns that the function is to see.
type ownColumns []stretch

type stretch struct {
	first int
	names []string
}

func (s stretch) of(columns []*vector.Vector) []*vector.Vector {
	return columns[s.first : s.first+len(s.names)]
}

func (own ownColumns) around(f *expr.TableFunction) *expr.TableFunction {
	return &expr.TableFunction{Name: f.Name, Bind: func(env *runenv.Env, inputs [][]types.Field, keys []types.Type) (*expr.BoundTableFunction, error) {
		inner, err := f.Bind(env, lo.Map(own, func(s stretch, side int) []types.Field {
			return lo.Map(s.names, func(name string, c int) types.Field {
				return types.Field{Name: name, Type: inputs[side][s.first+c].Type}
			})
		}), keys)
		switch {
		case err != nil:
			return nil, err
		case inner.NewApply != nil:
			newApply := func() (expr.Apply, error) {
				apply, err := inner.NewApply()
				return own.applying(apply), err
			}
			return &expr.BoundTableFunction{
				Schema: inner.Schema, Concurrency: inner.Concurrency, RowsPerCall: inner.RowsPerCall, NewApply: newApply,
			}, nil
		}
		return &expr.BoundTableFunction{Schema: inner.Schema, NewStream: func() (expr.Stream, error) {
			stream, err := inner.NewStream()
			return own[0].streaming(stream), err
		}}, nil
	}}
}

func (own ownColumns) applying(apply expr.Apply) expr.Apply {
	return func(inputs []*expr.Groups, emit expr.Emit) error {
		return apply(lo.Map(inputs, func(g *expr.Groups, side int) *expr.Groups {
			return &expr.Groups{Columns: own[side].of(g.Columns), Starts: g.Starts, Ends: g.Ends, Keys: g.Keys}
		}), emit)
	}
}

func (s stretch) streaming(stream expr.Stream) expr.Stream {
	return func(key []*vector.Vector, in iter.Seq[*vector.Batch], emit expr.Emit) error {
		return stream(key, func(yield func(*vector.Batch) bool) {
			in(func(b *vector.Batch) bool { return yield(&vector.Batch{Columns: s.of(b.Columns), Rows: b.Rows}) })
		}, emit)
	}
}

// partition is the job's input as a source of one morsel, which can be read once.
type partition struct {
	env     *runenv.Env
	pipe    pipe
	first   *vector.Batch
	columns []int
}

func (*partition) String() string                               { return "a partition" }
func (p *partition) Open(*runenv.Env) (datasource.Table, error) { return p, nil }
func (p *partition) Schema() []types.Field                      { return wire.Numbered(vector.Types(p.first.Columns)) }
func (p *partition) Estimate([]int) (rows, bytes int64)         { return int64(p.first.Rows), p.first.Size() }
func (*partition) Morsels() int                                 { return 1 }

func (p *partition) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	return &partition{p.env, p.pipe, p.first, columns}, nil
}

func (p *partition) NewReader() datasource.Reader {
	return func(_ int, emit expr.Emit) (err error) {
		for b := p.first; b != nil && err == nil; {
			if err = datasource.EmitInPieces(p.env, b.Pick(p.columns), emit); err == nil {
				b, err = p.pipe.next(p.env)
			}
		}
		return err
	}
}
