package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// reuse has what is analyzed once, and read at each use.
type reuse struct {
	uses    map[unresolved.Node]int
	counted map[unresolved.Node]bool
	tables  map[*unresolved.Read]datasource.Table
	// unfilled has the relations that are to be cached, and are not yet.
	unfilled map[unresolved.Node]*Relation
	// checked has those from the cache that are known not to be stale.
	checked map[*Relation]bool
	// dependencies has those of all the nodes so far, in order.
	dependencies []dependency
}

func newReuse() reuse {
	return reuse{
		uses: map[unresolved.Node]int{}, counted: map[unresolved.Node]bool{}, tables: map[*unresolved.Read]datasource.Table{},
		unfilled: map[unresolved.Node]*Relation{}, checked: map[*Relation]bool{},
	}
}

func (a *analyzer) isShared(n unresolved.Node) bool {
	if _, isRecursive := n.(*unresolved.Recursive); isRecursive {
		return false // Its uses share its rows, and each may want fewer than all.
	}
	return a.uses[n] > 1 && (len(n.Inputs()) > 0 || isSinglePass(n))
}

// read opens a source once, so that all its uses see the same files.
func (a *analyzer) read(n *unresolved.Read) (*scope, error) {
	if a.tables[n] == nil {
		table, err := n.Source.Open(a.action)
		if err != nil {
			return nil, err
		}
		a.tables[n] = table
	}
	s := scanOf(n.Source.String(), a.tables[n])
	scan := s.node.(*logical.Scan)
	scan.Files, _ = n.Source.(datasource.Files)
	scan.SinglePass = isSinglePass(n)
	if scan.Files != nil && scan.Declared != nil {
		a.declareLengths(s, scan.Declared())
	}
	return s, nil
}

func isSinglePass(n unresolved.Node) bool {
	read, ok := n.(*unresolved.Read)
	if ok {
		_, ok = read.Source.(datasource.SinglePass)
	}
	return ok
}

// definition is a node that is used several times.
type definition struct {
	scope        *scope
	subplan      *logical.Subplan
	columns      []*expr.Column
	dependencies []dependency
}

// shared returns a reference to the one analysis of n. A correlated node may mean something else at each use.
func (a *analyzer) shared(n unresolved.Node) (*scope, error) {
	d := a.definitions[n]
	if d == nil {
		before, known := a.outermost, len(a.dependencies)
		a.outermost = len(a.outer)
		s, err := a.afresh(n)
		isCorrelated := a.outermost < len(a.outer)
		a.outermost = min(a.outermost, before)
		if err != nil || isCorrelated {
			return s, err
		}
		d = &definition{s, logical.NewSubplan(s.node), s.reachableColumns(), a.dependenciesSince(known)}
		a.definitions[n] = d
	}
	a.dependencies = append(a.dependencies, d.dependencies...)
	reference := d.subplan.Refer(d.columns)
	s := standingFor(n, d.scope, reference)
	s.renaming, s.below = reference.Renaming(), d.scope.below
	renew := func(old *attribute, _ int) *attribute { return s.renew(old, s.renaming[old.column]) }
	s.attributes, s.hidden = lo.Map(d.scope.attributes, renew), lo.Map(d.scope.hidden, renew)
	if d.scope.regroup != nil {
		s.regroup = func(more []unresolved.Expr) (*scope, []expr.Expr, error) {
			own, err := a.afresh(n)
			if err != nil {
				return nil, nil, err
			}
			return own.regroup(more)
		}
	}
	return s, nil
}

// cached reads an entry in place of the relation.
func (a *analyzer) cached(n unresolved.Node, entry CacheEntry) (*scope, error) {
	r, err := a.cachedRelation(n, entry)
	if err != nil {
		return nil, err
	}
	for _, d := range r.dependencies {
		if d.seenBy != nil {
			d.seenBy = a.names
		}
		a.dependencies = append(a.dependencies, d)
	}
	scan := scanOf("InMemoryTableScan", entry.Table(r)).node.(*logical.Scan)
	scan.Declared = func() []types.Field { return plan.Fields(r.Describe()) }
	s := standingFor(n, r.scope, scan)
	s.attributes = lo.Map(r.scope.attributes, func(old *attribute, i int) *attribute { return s.renew(old, scan.Columns[i]) })
	if have := logical.PartitioningOf(r.Plan, 0); have.Groups(r.Columns) {
		keys := lo.Map(have.Keys, func(key *expr.Column, _ int) *expr.Column {
			return scan.Columns[slices.Index(r.Columns, key)]
		})
		scan.Partitioning = logical.Partitioning{Keys: keys, Count: have.Count}
	}
	return s, nil
}

// cachedRelation returns the relation that filled an entry or, if none has or that is stale, one that can.
func (a *analyzer) cachedRelation(n unresolved.Node, entry CacheEntry) (*Relation, error) {
	if r := a.unfilled[n]; r != nil {
		return r, nil
	}
	if r := entry.Filled(); r != nil {
		if a.checked[r] || !slices.ContainsFunc(r.dependencies, a.hasChanged) {
			a.checked[r] = true
			return r, nil
		}
		entry.Forget()
		delete(a.counted, n)
		if err := a.countUses(n); err != nil {
			return nil, err
		}
	}
	known := len(a.dependencies)
	analyzed, err := a.afresh(n)
	if err != nil {
		return nil, err
	}
	r := analyzed.relation()
	r.dependencies = a.dependenciesSince(known)
	a.unfilled[n] = r
	return r, nil
}

// standingFor returns the scope of a node that has n's rows in new columns, which bound references still reach.
func standingFor(n unresolved.Node, original *scope, node logical.Node) *scope {
	return &scope{node: node, source: n, inputs: []*scope{original}, hint: original.hint, renewed: map[*attribute]*attribute{}}
}

// renew returns an attribute of the original scope as s has it.
func (s *scope) renew(old *attribute, column *expr.Column) *attribute {
	a := &attribute{name: old.name, qualifier: old.qualifier, column: column, origin: s.renewed[old.origin]}
	if a.origin == nil {
		a.origin, a.details = a, old.origin.details
		s.renewed[old.origin] = a
	}
	return a
}

// reachableColumns returns the columns that names can reach from above s, the dropped ones among them.
func (s *scope) reachableColumns() []*expr.Column {
	var columns []*expr.Column
	var above []*attribute
	for ; s != nil; s = s.below {
		if s.renaming != nil {
			return lo.Uniq(append(columns, s.node.Output()...))
		}
		// A chain of steps that each add a column shares one list.
		if n := len(s.attributes); n > 0 && (n > len(above) || &s.attributes[0] != &above[0]) {
			columns, above = append(columns, s.columns()...), s.attributes
		}
		columns = append(columns, columnsOf(s.hidden)...)
	}
	return lo.Uniq(columns)
}

// findDropped finds a column that a projection below s has left out.
func (s *scope) findDropped(name *unresolved.Name) (*attribute, []string, error) {
	if s.below == nil {
		return nil, nil, nil
	}
	found, rest, err := s.below.find(name)
	if found == nil && err == nil {
		found, rest, err = s.below.findDropped(name)
	}
	if found != nil && s.renaming != nil {
		found = found.holding(s.renaming[found.column])
	}
	return found, rest, err
}
