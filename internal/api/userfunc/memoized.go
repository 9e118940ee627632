package userfunc

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// callsPerRound is how many stretches of calls each goroutine gets before the results go in the memo. Others who want one of
// them wait that long, and a failed action loses that many.
const callsPerRound = 8

// memoized is one worker's calls through a memo.
type memoized struct {
	*caller
	call  calling
	scope string
}

func newMemoized(c *caller, call calling, args []expr.Expr, result types.Type) *memoized {
	argumentTypes := lo.Map(args, func(arg expr.Expr, _ int) types.Type { return arg.Type() })
	return &memoized{c, call, fmt.Sprint(argumentTypes, result, c.env.Zone)}
}

// question is one of the distinct arguments in a batch, with its answer once it has one.
type question struct {
	key memoKey
	// row is the first that has these arguments.
	row     int32
	entry   *memoEntry
	failure error
}

func (m *memoized) compute(c *expr.Context, args []*vector.Vector) (outcome, error) {
	distinct, ofRow := m.questionsOf(args, c.Rows)
	called := 0
	for open := distinct; len(open) > 0; {
		inFlight, own, err := m.askAll(c, args, open)
		called += own
		if err == nil {
			// Waiting comes last, so that nobody waits while others wait for them.
			open, err = m.await(inFlight)
		}
		if err != nil {
			return outcome{}, err
		}
	}
	m.stats.MemoHits.Add(int64(c.Rows - called))
	result := outcome{values: c.Arena.New(c.Type, 0)}
	for row, q := range ofRow {
		if q.failure == nil {
			result.values.AppendRow(q.entry.value, 0)
			continue
		}
		result.values.AppendNull()
		result.set(c.Rows, row, q.failure)
	}
	return result, nil
}

func (m *memoized) questionsOf(args []*vector.Vector, rows int) (distinct, ofRow []*question) {
	known := map[string]*question{}
	ofRow = make([]*question, rows)
	var key []byte
	for row := range rows {
		key = key[:0]
		for _, arg := range args {
			key = appendKey(key, arg, row)
		}
		q := known[string(key)]
		if q == nil {
			q = &question{key: memoKey{m.scope, string(key)}, row: int32(row)}
			known[q.key.arguments] = q
			distinct = append(distinct, q)
		}
		ofRow[row] = q
	}
	return distinct, ofRow
}

// askAll calls the function for the questions that the memo does not have. It returns the others, and how many it called for.
func (m *memoized) askAll(c *expr.Context, args []*vector.Vector, open []*question) (others []*question, called int, err error) {
	for len(open) > 0 && err == nil {
		var own []*question
		landed := make(chan struct{})
		for size := m.roundRows(); len(open) > 0 && len(own) < size; open = open[1:] {
			var isOwn bool
			if open[0].entry, isOwn = m.memo.find(open[0].key, landed); isOwn {
				own = append(own, open[0])
			} else {
				others = append(others, open[0])
			}
		}
		if own != nil {
			called += len(own)
			err = m.answer(c, args, own, landed)
		}
	}
	return others, called, err
}

func (m *memoized) roundRows() int {
	rows := callsPerRound * m.width * int(max(m.stretch.Load(), 1))
	if _, isBatch := m.body.(*batchBody); isBatch {
		rows *= min(m.rowsPerCall(m.env), m.env.BatchRows)
	}
	return rows
}

// answer makes the calls for entries that it owns, and settles them however that ends.
func (m *memoized) answer(c *expr.Context, args []*vector.Vector, own []*question, landed chan struct{}) error {
	defer m.memo.settle(lo.Map(own, func(q *question, _ int) *memoEntry { return q.entry }), landed)
	answers, err := m.call.onRows(c, args, lo.Map(own, func(q *question, _ int) int32 { return q.row }))
	if err != nil {
		return err
	}
	for i, q := range own {
		if q.failure = answers.of(i); q.failure == nil {
			value := vector.New(c.Type, 0) // A copy, since a slice would keep the whole batch alive.
			value.AppendRow(answers.values, i)
			q.entry.value = value.Freeze()
		}
	}
	return nil
}

// await waits for the calls that others make, and returns the questions whose call failed. Those are asked again.
func (m *memoized) await(questions []*question) (unanswered []*question, err error) {
	for _, q := range questions {
		if err := m.awaitLanding(q.entry); err != nil {
			return nil, err
		}
		if q.entry.value == nil {
			unanswered = append(unanswered, q)
		}
	}
	return unanswered, nil
}

func (m *memoized) awaitLanding(entry *memoEntry) error {
	select {
	case <-entry.landed:
		return nil
	default:
	}
	defer m.countWait(time.Now())
	select {
	case <-entry.landed:
		return nil
	case <-m.env.Ctx.Done():
		return m.env.Err()
	}
}
