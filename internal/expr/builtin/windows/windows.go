// Package windows holds the functions that only work over a window.
package windows

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return kit.Functions(rankings, neighbours) }

const runningRows = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"

// place is where a run of peers stands in its partition.
type place struct {
	before, through int32 // the rows before the run, and up to its end
	run, rows       int32 // its number from 1, and the partition's size
}

var rankings = []kit.Entry{
	{Usage: "row_number()", Doc: "Numbers the rows of a partition from 1.", Bind: func(expr.Binder, []expr.Expr) (expr.Expr, error) {
		call := byRow("row_number", func(row, _ int32) int32 { return row + 1 })
		call.(*expr.Call).Impl.(*expr.WindowFunction).Ranks = expr.RanksRows
		return call, nil
	}},
	{Usage: "ntile([n])", Doc: "Divides a partition into n buckets, the first ones a row larger, and returns the row's, from 1.",
		Params: kit.Params{kit.Int}, Defaults: []*expr.Literal{expr.Int(1)}, Bind: bindNtile},
	ranking("rank", "Returns 1 more than the number of rows that come before the row and its ties.", types.Int,
		func(p place) int32 { return p.before + 1 }),
	ranking("dense_rank", "Is `rank` without gaps after ties.", types.Int, func(p place) int32 { return p.run }),
	ranking("percent_rank", "Returns the rank as a fraction from 0 to 1.", types.Double,
		func(p place) float64 { return float64(p.before) / float64(max(p.rows-1, 1)) }),
	ranking("cume_dist", "Returns the fraction of rows that come before the row or tie with it.", types.Double,
		func(p place) float64 { return float64(p.through) / float64(p.rows) }),
}

func newCall(name string, result types.Type, impl *expr.WindowFunction, args ...expr.Expr) expr.Expr {
	return expr.NewCall(&expr.Op{Name: name, Result: result, Impl: impl}, args...)
}

var ranks = map[string]expr.Ranking{"rank": expr.RanksRows, "dense_rank": expr.RanksValues}

func ranking[T int32 | float64](name, doc string, result types.Type, value func(place) T) kit.Entry {
	impl := &expr.WindowFunction{FrameText: runningRows, Reach: &expr.Reach{Peers: true}, Ranks: ranks[name]}
	impl.Compute = func(w *expr.Window, _ []*vector.Vector) (*vector.Vector, []int32) {
		out := vector.New(result, w.Rows)
		values, partitions, run := vector.Values[T](out), w.Partitions, w.RunsBefore
		for r, start := range w.Peers[:len(w.Peers)-1] {
			if run++; start == partitions[1] {
				partitions, run = partitions[1:], 1
			}
			first, end := partitions[0]-w.RowsBefore, w.Peers[r+1]
			shared := value(place{
				before: start - first - w.TiesBefore, through: end - first + w.TiesAfter,
				run: run, rows: partitions[1] - first + w.RowsAfter,
			})
			for row := start; row < end; row++ {
				values[row] = shared
			}
		}
		return out, nil
	}
	entry := kit.Entry{Usage: name + "()", Doc: doc, Display: kit.UpperCase}
	if name == "cume_dist" {
		entry.Display, impl.FrameText = nil, ""
	} else {
		// As in Spark, any arguments are ignored: the window has the order.
		entry.Params, entry.Optional, entry.Variadic = kit.Params{kit.Any}, 1, true
	}
	entry.Bind = func(expr.Binder, []expr.Expr) (expr.Expr, error) { return newCall(name, result, impl), nil }
	return entry
}

// byRow returns a call whose value depends on a row's position, from 0, and on its partition's size.
func byRow(name string, value func(row, rows int32) int32, args ...expr.Expr) expr.Expr {
	impl := &expr.WindowFunction{FrameText: runningRows, Reach: &expr.Reach{}}
	impl.Compute = func(w *expr.Window, _ []*vector.Vector) (*vector.Vector, []int32) {
		out := vector.New(types.Int, w.Rows)
		for p, first := range w.Partitions[:len(w.Partitions)-1] {
			values := vector.Values[int32](out)[first:w.Partitions[p+1]]
			for row := range values {
				values[row] = value(w.RowsBefore+int32(row), w.RowsBefore+int32(len(values))+w.RowsAfter)
			}
		}
		return out, nil
	}
	return newCall(name, types.Int, impl, args...)
}

func positive(b expr.Binder, e expr.Expr) (int32, error) {
	n, ok := kit.ConstantInt(b, e)
	if !ok || n < 1 {
		return 0, kit.Mismatch(b, "the number must be a constant above 0")
	}
	return int32(n), nil
}

func bindNtile(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	buckets, err := positive(b, args[0])
	return byRow("ntile", func(row, rows int32) int32 {
		size, larger := rows/buckets, rows%buckets
		if row < larger*(size+1) {
			return row/(size+1) + 1
		}
		return (row-larger)/size + 1
	}, args...), err
}
