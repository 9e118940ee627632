package eval

import (
	"math"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Nobody knows how large a value is before it has been computed, so a program takes a batch in steps, and sizes each by
// the last. A step of built-ins that turns out too large is given up, and done again in smaller ones. A user or
// nondeterministic function must not be called again, so a program with one starts small.

const (
	// stepBatches is how many batches' bytes a step may use, for its results and what leads to them.
	stepBatches = 4
	// stepGrowth keeps a few small rows from vouching for many.
	stepGrowth = 4
	// unknownRowBytes is what a row is taken to need before any has been computed, where a step cannot be given up.
	unknownRowBytes = 128 << 10
	// leastValueBytes is what one value may take under any limit.
	leastValueBytes = 32 << 20
	// mostValueBytes is within the reach of a vector's offsets.
	mostValueBytes = math.MaxInt32 - 1
)

// pace is the size of a program's steps.
type pace struct {
	// fixedRowBytes is the least that a row needs. unbounded is set if it may need any amount more.
	fixedRowBytes int64
	unbounded     bool
	// unrepeatable is set if the program has a function that must be called only once for a row, and called once it
	// has been in this step.
	unrepeatable, called bool

	rows, mostRows int // of the next step, and of any; 0 before the first
	claimed        int64
	// returned is the bytes that users' code has returned in this step, which need not come from the arena.
	returned int64
}

// expect notes a call that the program makes.
func (p *pace) expect(call *expr.Call) {
	p.fixedRowBytes += int64(call.Result.Width())
	p.unbounded = p.unbounded || call.Result.IsUnbounded()
	p.unrepeatable = p.unrepeatable || call.Traits&(expr.User|expr.Nondeterministic) != 0
}

// Feeds says that the results are the arguments of a call, which the visitor of Each makes in the program's arena.
func (p *Program) Feeds(call *expr.Call) {
	p.pace.expect(call)
	for _, arg := range call.Args {
		if literal, ok := arg.(*expr.Literal); ok {
			p.pace.fixedRowBytes += literal.Value.Size()
		}
	}
}

func (p *Program) stepBytes() int64 { return stepBatches * p.env.BatchBytes }

// valueBytes is the most that one column of a step may take, if the step cannot be made smaller.
func (p *Program) valueBytes() int64 {
	return min(max(p.env.MemoryLimit/2, leastValueBytes), mostValueBytes)
}

func (p *Program) startPace() {
	p.pace.mostRows = int(max(1, p.stepBytes()/max(p.pace.fixedRowBytes, 1)))
	p.pace.rows = p.pace.mostRows
	if p.pace.unbounded && p.pace.unrepeatable {
		careful := max(1, p.env.MemoryLimit/int64(8*p.env.Threads)/unknownRowBytes)
		p.pace.mostRows = min(p.pace.mostRows, int(8*careful)) // Rows may turn large at any point.
		p.pace.rows = min(p.pace.mostRows, int(careful))
	}
}

// Each evaluates the expressions for some rows of b at a time, so that large values do not pile up. The results are
// borrowed until visit returns.
func (p *Program) Each(b *vector.Batch, visit func(rows *vector.Batch, results []*vector.Vector) error) error {
	return inSteps(p, b, p.Eval, func(_ int, rows *vector.Batch, results []*vector.Vector) error { return visit(rows, results) })
}

// EachSelection is Each for Select. It also tells where in b the rows start.
func (p *Program) EachSelection(b *vector.Batch, visit func(first int, rows *vector.Batch, selected []int32) error) error {
	return inSteps(p, b, p.Select, visit)
}

func inSteps[R any](
	p *Program, b *vector.Batch, compute func(*vector.Batch) (R, error),
	visit func(first int, rows *vector.Batch, result R) error,
) error {
	if p.pace.rows == 0 {
		p.startPace()
	}
	for first := 0; first < b.Rows; {
		rows := b
		if p.pace.rows < b.Rows {
			rows = b.Slice(first, min(first+p.pace.rows, b.Rows))
		} else if first > 0 {
			rows = b.Slice(first, b.Rows)
		}
		result, fits, err := tryStep(p, rows, compute)
		if err != nil {
			return err
		}
		if !fits {
			p.pace.rows = max(1, rows.Rows/(2*stepGrowth))
			continue
		}
		if err := visit(first, rows, result); err != nil {
			return err
		}
		if err := p.learn(rows.Rows); err != nil {
			return err
		}
		first += rows.Rows
	}
	return nil
}

// tryStep reports false if the rows must be computed fewer at a time.
func tryStep[R any](p *Program, rows *vector.Batch, compute func(*vector.Batch) (R, error)) (result R, fits bool, err error) {
	p.pace.called, p.pace.returned = false, 0
	if rows.Rows > 1 {
		p.arena.Limit(2 * p.stepBytes())
	} else {
		p.arena.Limit(p.valueBytes())
	}
	defer p.arena.Limit(noLimit)
	wanted := catchOversized(func() { result, err = compute(rows) })
	if wanted == 0 {
		return result, true, err
	}
	p.arena.Drop()
	if rows.Rows == 1 || p.pace.called {
		err = p.tooLarge(wanted)
	}
	return result, false, err
}

const noLimit = 1 << 62

func (p *Program) tooLarge(wanted vector.Oversized) error {
	if p.valueBytes() == mostValueBytes {
		return errs.New("EXCEED_LIMIT_LENGTH", "the result of a function is over 2 GiB")
	}
	return memory.TooLarge("the result of a function", 2*int64(wanted), p.env.MemoryLimit)
}

func catchOversized(compute func()) (wanted vector.Oversized) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case vector.Oversized:
			wanted = cause
		default:
			panic(cause)
		}
	}()
	compute()
	return 0
}

// commit precedes a call that must not be repeated. The step can then no longer be given up.
func (p *Program) commit(arena *vector.Arena) {
	if p.pace.rows > 0 {
		p.pace.called = true
		p.arena.Limit(p.valueBytes())
		arena.LimitLike(&p.arena)
	}
}

// learn sizes the next step by one of so many rows.
func (p *Program) learn(rows int) error {
	used := p.arena.Lent() + p.pace.returned
	fitting := int64(rows) * p.stepBytes() / max(used, 1)
	p.pace.rows = int(max(1, min(fitting, int64(p.pace.mostRows), int64(max(stepGrowth*rows, p.pace.rows)))))
	if used > 2*p.stepBytes() {
		p.arena.Drop()
	}
	more := max(used-p.pace.claimed, 0)
	p.pace.claimed += more
	return p.env.Claim(more)
}
