package memtable

import (
	"math"
	"math/bits"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// maxRangeMorsels keeps morsel numbers small for a range of any length.
const maxRangeMorsels = 1 << 24

// numbers is a range, and a scan of it.
type numbers struct {
	env                *runenv.Env
	start, step, count int64
	partitions         int64
	morselsEach        int64 // partition
	wanted             bool
}

// Range returns a table of the bigint column "id", divided evenly into partitions.
func Range(env *runenv.Env, start, end, step, partitions int64) (datasource.Table, error) {
	if step == 0 || partitions < 1 || partitions > maxRangeMorsels {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "a range needs a step other than 0 and 1 to %d partitions, not %d and %d", maxRangeMorsels, step, partitions)
	}
	var count uint64
	if step > 0 && start < end {
		count = (uint64(end-start)-1)/uint64(step) + 1
	} else if step < 0 && start > end {
		count = (uint64(start-end)-1)/uint64(-step) + 1
	}
	if count > math.MaxInt64 {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "a range holds at most %d rows", int64(math.MaxInt64))
	}
	each := min(int64(count)/partitions/(4*datasource.MorselRows)+1, maxRangeMorsels/partitions)
	return &numbers{env: env, start: start, step: step, count: int64(count), partitions: partitions, morselsEach: each}, nil
}

func (*numbers) Schema() []types.Field { return []types.Field{{Name: "id", Type: types.Long}} }

func (r *numbers) Estimate([]int) (rows, bytes int64) {
	return r.count, min(r.count, math.MaxInt64/8) * 8
}

// Statistics implements datasource.Statistician.
func (r *numbers) Statistics(int) datasource.Statistics {
	first, last := float64(r.start), float64(r.start+(r.count-1)*r.step)
	return datasource.Statistics{Low: min(first, last), High: max(first, last), HasRange: r.count > 0, Distinct: float64(r.count)}
}

func (r *numbers) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	scan := *r
	scan.wanted = len(columns) > 0
	return &scan, nil
}

func (r *numbers) Partitions() int { return int(r.partitions) }

func (r *numbers) Morsels() int { return int(r.partitions * r.morselsEach) }

func (r *numbers) firstRow(morsel int) int64 {
	hi, lo := bits.Mul64(uint64(r.count), uint64(morsel))
	row, _ := bits.Div64(hi, lo, uint64(r.Morsels()))
	return int64(row)
}

func (r *numbers) NewReader() datasource.Reader {
	var arena vector.Arena
	return func(morsel int, emit expr.Emit) error {
		for row, end := r.firstRow(morsel), r.firstRow(morsel+1); row < end; {
			b := &vector.Batch{Rows: int(min(int64(r.env.BatchRows), end-row))}
			if b.Partition = morsel / int(r.morselsEach); r.wanted {
				arena.Reset()
				b.Columns = []*vector.Vector{arena.New(types.Long, b.Rows)}
				for i, ids := 0, vector.Values[int64](b.Columns[0]); i < len(ids); i++ {
					ids[i] = r.start + (row+int64(i))*r.step
				}
			}
			row += int64(b.Rows)
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}
}

// Declared implements datasource.Declarer.
func (*numbers) Declared() []types.Field {
	return []types.Field{{Name: "id", Type: types.Long, NotNull: true}}
}
