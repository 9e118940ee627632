package optimize

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// maxExhaustive is the most relations for which every order is tried.
const maxExhaustive = 12

// What a row costs a join, as compared with a row of its result.
const (
	probeCost = 0.5
	buildCost = 3
	pairCost  = 0.25 // in a nested loop
)

// search finds a cheap order for a join graph. Any two trees may be joined, so plans can be bushy.
type search struct {
	pass
	// relations has the largest tables first, and the attached relations last.
	relations []*relation
	owners    map[*expr.Column]relationSet
	attached  relationSet
	// needs has what must come before each attached relation.
	needs   []relationSet
	classes []*class
	edges   []edge
	rows    map[relationSet]float64
}

// tree is an order for some of the relations.
type tree struct {
	set relationSet
	// keyed is the relations that share a class with one of the set. linked adds those that share any term.
	keyed, linked relationSet
	rows, cost    float64
	left, right   *tree
}

func newSearch(p pass, g *joinGraph) *search {
	plain, attached := lo.FilterReject(g.relations, func(r *relation, _ int) bool { return r.attach == nil })
	slices.SortStableFunc(plain, func(a, b *relation) int {
		return cmp.Compare(p.sizes.Largest(b.node), p.sizes.Largest(a.node))
	})
	s := &search{
		pass: p, relations: append(plain, attached...), owners: map[*expr.Column]relationSet{},
		needs: make([]relationSet, len(g.relations)), rows: map[relationSet]float64{},
	}
	for i, r := range s.relations {
		for _, c := range r.node.Output() {
			s.owners[c] = 1 << i
		}
		if r.attach != nil {
			s.attached |= 1 << i
			s.owners[r.attach.Marker] = 1 << i
			logical.EachExpr(r.attach, func(e expr.Expr) { s.needs[i] |= s.setOf(e) &^ (1 << i) })
		}
	}
	s.addTerms(g.terms)
	s.addRisky(g.risky)
	for i, e := range s.edges {
		s.edges[i].share = estimate.Selectivity([]expr.Expr{e.term}, s.column)
	}
	return s
}

func (s *search) column(c *expr.Column) *estimate.Column {
	if s.owners[c] == 0 {
		return nil // It is a lambda's parameter.
	}
	return s.sizes.Column(s.relations[s.owners[c].last()].node, c)
}

// rowsOf guesses the size of the join of some relations, which does not depend on their order.
func (s *search) rowsOf(set relationSet) float64 {
	if set == 0 {
		return 1
	}
	if rows, ok := s.rows[set]; ok {
		return rows
	}
	r, last := s.relations[set.last()], relationSet(1)<<set.last()
	rows := s.rowsOf(set &^ last)
	if r.attach != nil {
		rows *= r.growth
	} else {
		var keys []estimate.Key
		for _, c := range s.classes {
			if c.in&last != 0 && c.in&set != last {
				keys = append(keys, estimate.Key{Left: s.column(s.firstIn(c, set)), Right: s.column(s.firstIn(c, last))})
			}
		}
		rows *= s.sizes.Rows(r.node) * estimate.Matching(keys)
	}
	for _, e := range s.edges {
		if set.has(e.needs) && e.needs&last != 0 {
			rows *= e.share
		}
	}
	s.rows[set] = min(rows, estimate.MostRows)
	return s.rows[set]
}

func (s *search) leaf(i int) *tree {
	t := &tree{set: 1 << i, rows: s.sizes.Rows(s.relations[i].node), linked: s.needs[i]}
	for _, c := range s.classes {
		if c.in.has(t.set) {
			t.keyed |= c.in
		}
	}
	for _, e := range s.edges {
		if e.needs.has(t.set) {
			t.linked |= e.needs
		}
	}
	t.linked |= t.keyed
	return t
}

func (s *search) isLoneAttached(t *tree) bool { return t.left == nil && s.attached.has(t.set) }

// link is how two trees are related.
type link uint8

const (
	forbidden link = iota
	unrelated
	byTerm
	byKey
)

// linkOf takes an attached relation only as b.
func (s *search) linkOf(a, b *tree) link {
	switch {
	case s.isLoneAttached(a):
		return forbidden
	case s.isLoneAttached(b):
		if a.set.has(s.needs[b.set.last()]) {
			return byKey
		}
		return forbidden
	case a.keyed&b.set != 0:
		return byKey
	case a.linked&b.set == 0:
		return unrelated
	}
	found := unrelated
	for _, e := range s.edges {
		if e.isKey(a.set, b.set) {
			return byKey
		}
		if (a.set | b.set).has(e.needs) && !a.set.has(e.needs) && !b.set.has(e.needs) {
			found = byTerm
		}
	}
	return found
}

// join returns the join of two trees, with the side to build on the right.
func (s *search) join(a, b *tree) (tree, link) {
	if s.isLoneAttached(a) || a.rows < b.rows && !s.isLoneAttached(b) {
		a, b = b, a
	}
	how := s.linkOf(a, b)
	switch {
	case how == forbidden:
		return tree{}, how
	case how == byTerm && b.left == nil && logical.HasAtMostOneRow(s.relations[b.set.last()].node):
		how = byKey // It is only a filter.
	}
	t := tree{set: a.set | b.set, keyed: a.keyed | b.keyed, linked: a.linked | b.linked, left: a, right: b}
	t.rows = max(s.rowsOf(t.set), 1)
	t.cost = a.cost + b.cost + t.rows + probeCost*max(a.rows, b.rows) + buildCost*min(a.rows, b.rows)
	if how != byKey {
		t.cost += pairCost * a.rows * b.rows
	}
	return t, how
}

func (s *search) best() *tree {
	leaves := lo.Times(len(s.relations), s.leaf)
	for _, least := range []link{byKey, byTerm} {
		if t := s.exhaustive(leaves, least); t != nil {
			return t
		}
	}
	return s.greedy(leaves)
}

// exhaustive finds the cheapest tree for each set of relations from those of its subsets, by dynamic programming. It joins
// sets that have at least the given link, or that no term leads out of. It returns nil if that is not enough.
func (s *search) exhaustive(leaves []*tree, least link) *tree {
	if len(leaves) > maxExhaustive {
		return nil
	}
	cheapest := make([]*tree, 1<<len(leaves))
	for _, leaf := range leaves {
		cheapest[leaf.set] = leaf
	}
	for set := range relationSet(len(cheapest)) {
		for part := (set - 1) & set; part > set^part; part = (part - 1) & set {
			a, b := cheapest[part], cheapest[set^part]
			if a == nil || b == nil {
				continue
			}
			t, how := s.join(a, b)
			isAllowed := how >= least || how == unrelated && a.set.has(a.linked) && b.set.has(b.linked)
			if isAllowed && (cheapest[set] == nil || t.cost < cheapest[set].cost) {
				cheapest[set] = new(t)
			}
		}
	}
	return cheapest[len(cheapest)-1]
}

// greedy keeps joining the two trees that give the fewest rows. A cross product comes last.
func (s *search) greedy(trees []*tree) *tree {
	for len(trees) > 1 {
		s.poll()
		var best *tree
		bestLink := forbidden
		for i, a := range trees {
			for _, b := range trees[:i] {
				if bestLink > unrelated && a.linked&b.set == 0 && b.linked&a.set == 0 {
					continue
				}
				t, how := s.join(b, a)
				if how > bestLink || how == bestLink && how != forbidden && t.rows < best.rows {
					best, bestLink = new(t), how
				}
			}
		}
		trees = append(lo.Without(trees, best.left, best.right), best)
	}
	return trees[0]
}
