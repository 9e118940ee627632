package analyze

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/estimate"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

// recursions is the state of the recursive CTEs in a plan.
type recursions struct {
	byNode map[*unresolved.Recursive]*recursion
	// open has those whose second part is being analyzed.
	open map[*unresolved.RecursionRef]*recursion
	// roundReads counts the reads of their last rounds.
	roundReads int
}

// recursion computes the rows of a recursive CTE a round at a time, for as long as its readers want more.
type recursion struct {
	env          *runenv.Env
	engine       Engine
	name         string
	schema       []types.Field
	maxLevel     int
	first        *Relation
	next         func(level int) (*Relation, error)
	last         lastRound
	dependencies []dependency

	mutex   sync.Mutex
	batches []*vector.Batch
	rows    int64
	level   int // of the next round
}

// lastRound is a table whose rows change between the runs of a plan.
type lastRound struct{ datasource.Table }

func (a *analyzer) recursive(n *unresolved.Recursive) (*scope, error) {
	if a.byNode[n] == nil {
		outer, known := a.surroundings, len(a.dependencies)
		a.outer, a.outermost = nil, 0
		r, err := a.newRecursion(n)
		a.surroundings = outer
		if err != nil {
			return nil, err
		}
		r.dependencies = a.dependenciesSince(known)
		a.byNode = lo.Assign(a.byNode, map[*unresolved.Recursive]*recursion{n: r})
	}
	r := a.byNode[n]
	a.dependencies = append(a.dependencies, r.dependencies...)
	table := recursionTable{recursion: r, wanted: math.MaxInt64, allowed: int64(a.env.RecursionRows)}
	if a.allRows {
		table.allowed = -1
	}
	return scanOf("UnionLoop "+r.name, table), nil
}

func (a *analyzer) newRecursion(n *unresolved.Recursive) (*recursion, error) {
	anchor, err := a.relation(n.Left)
	if err == nil && n.Columns != nil {
		anchor, err = toDF(&unresolved.ToDF{Names: n.Columns}, anchor)
	}
	if err != nil {
		return nil, err
	}
	r := &recursion{
		env: a.action, engine: a.engine, name: n.Self.Name, schema: anchor.schema(), first: anchor.relation(),
		maxLevel: lo.FromPtrOr(n.MaxLevel, a.env.RecursionLevels),
	}
	r.last.Table = memtable.New(r.schema, nil).In(r.env)
	step, err := a.nextRound(n, r)
	if err != nil {
		return nil, err
	}
	r.next = func(int) (*Relation, error) { return step, nil }
	if logical.TraitsUnder(step.Plan)&(expr.Nondeterministic|expr.User) == expr.Nondeterministic {
		// As in Spark, a seed gives other numbers in each round.
		later := *a
		r.next = func(level int) (*Relation, error) {
			values := later.env.Values
			values.SeedShift = int64(level - 1)
			later.env = later.action.Under(values)
			return later.nextRound(n, r)
		}
	}
	return r, nil
}

// nextRound analyzes the second part of a recursive CTE, whose columns must fit those of the first.
func (a *analyzer) nextRound(n *unresolved.Recursive, r *recursion) (*Relation, error) {
	open, reads, definitions := a.open, a.roundReads, a.definitions
	defer func() { a.open, a.roundReads, a.definitions = open, reads, definitions }()
	a.open, a.definitions = lo.Assign(open, map[*unresolved.RecursionRef]*recursion{n.Self: r}), maps.Clone(definitions)
	step, err := a.relation(n.Right)
	if err != nil {
		return nil, err
	}
	if len(step.attributes) != len(r.schema) {
		return nil, errs.New("NUM_COLUMNS_MISMATCH", "the two parts of `%s` have %d and %d columns",
			r.name, len(r.schema), len(step.attributes))
	}
	b, attributes := a.newBlock(step, "", 0), slices.Clone(step.attributes)
	for i, f := range r.schema {
		column := attributes[i].column
		if common, ok := coerce.Common(f.Type, column.Of, a.env.ANSI); !ok || !common.Equal(f.Type) {
			return nil, errs.New("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
				"`%s` is %s in the first rows of `%s`, which cannot hold "+
					"the %s of the next ones: cast it there", f.Name, f.Type.SQL(), r.name, column.Of.SQL())
		}
		value, err := cast.To(a.env, column, f.Type)
		if err != nil {
			return nil, err
		}
		attributes[i] = newAttribute(f.Name, b.column(f.Name, value))
	}
	return step.replacing(b.flush(), attributes).relation(), nil
}

func (a *analyzer) lastRound(n *unresolved.RecursionRef) (*scope, error) {
	r := a.open[n]
	if r == nil {
		return nil, errs.New("INVALID_RECURSIVE_CTE", "`%s` can read itself only after its UNION ALL", n.Name)
	}
	a.roundReads++
	return scanOf("UnionLoopRef "+n.Name, &r.last), nil
}

// checkRecursionPlace takes a node that reads a last round, and refuses it if it would need to see all the rounds.
func checkRecursionPlace(n unresolved.Node, s *scope) error {
	_, isSort := n.(*unresolved.Sort)
	hasWindow := false
	unresolved.EachExpr(n, func(e unresolved.Expr) { hasWindow = hasWindow || contains[*unresolved.Over](e) })
	if isSort || hasWindow || s.regroup != nil {
		return misplacedRecursion("an aggregate, a window or a sort")
	}
	return nil
}

func misplacedRecursion(place string) error {
	return errs.New("INVALID_RECURSIVE_REFERENCE", "a recursive CTE cannot read itself under %s", place)
}

// contains reports whether e, or a part of it, is a T.
func contains[T unresolved.Expr](e unresolved.Expr) bool {
	_, found := e.(T)
	unresolved.EachChild(e, func(child unresolved.Expr) { found = found || contains[T](child) })
	return found
}

// extend computes rounds until there are the wanted rows, or no more come. It returns all the rows so far.
func (r *recursion) extend(wanted, allowed int64) (_ []*vector.Batch, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for round := r.first; r.rows < wanted; r.level++ {
		if r.level > 0 {
			if rows, _ := r.last.Estimate(nil); rows == 0 {
				break
			}
			if r.maxLevel >= 0 && r.level > r.maxLevel {
				return nil, errs.New("RECURSION_LEVEL_LIMIT_EXCEEDED",
					"`%s` still has rows after %d rounds: end it with a condition, "+
						"or raise MAX RECURSION LEVEL or %s", r.name, r.maxLevel, settings.RecursionLevelLimit)
			}
			if round, err = r.next(r.level); err != nil {
				return nil, err
			}
		}
		if err := r.run(round, wanted, allowed); err != nil {
			return nil, err
		}
	}
	return r.batches, r.checkRows(allowed)
}

func (r *recursion) run(round *Relation, wanted, allowed int64) error {
	if allowed >= 0 && wanted == math.MaxInt64 { // One round may be far too large.
		limited := *round
		limited.Plan = &logical.Limit{Input: round.Plan, Count: allowed + 1}
		round = &limited
	}
	batches, err := r.engine.Run(round)
	if err != nil {
		return err
	}
	r.last.Table = memtable.New(r.schema, batches).In(r.env)
	rows, _ := r.last.Estimate(nil)
	r.batches, r.rows = append(r.batches, batches...), r.rows+rows
	return r.checkRows(allowed)
}

func (r *recursion) checkRows(allowed int64) error {
	if allowed >= 0 && r.rows > allowed {
		return errs.New("RECURSION_ROW_LIMIT_EXCEEDED", "`%s` has more than %d rows: end it with a condition, "+
			"or read it with LIMIT, or raise %s", r.name, allowed, settings.RecursionRowLimit)
	}
	return nil
}

// recursionTable is a recursion as one reader sees it. A negative allowed is no limit.
type recursionTable struct {
	*recursion
	wanted, allowed int64
}

func (t recursionTable) Schema() []types.Field { return t.schema }

func (t recursionTable) Estimate(columns []int) (rows, bytes int64) {
	const rounds = 10
	rows = min(t.wanted, int64(min(rounds*estimate.New().Rows(t.first.Plan), 1e12)))
	return rows, rows * 8 * int64(len(columns))
}

func (t recursionTable) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	batches, err := t.extend(t.wanted, t.allowed)
	if err != nil {
		return nil, err
	}
	return memtable.New(t.schema, batches).In(t.env).Scan(columns, filters)
}

// IsExact implements datasource.Limiter.
func (recursionTable) IsExact(datasource.Filter) bool { return false }

// Limited implements datasource.Limiter.
func (t recursionTable) Limited(rows int64) datasource.Table {
	if rows < logical.Unlimited {
		t.wanted, t.allowed = min(t.wanted, rows), -1
	}
	return t
}
