package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// relationSet has a bit for each relation of a search.
type relationSet uint64

func (s relationSet) has(other relationSet) bool { return s&other == other }

func (s relationSet) isSingle() bool { return s&(s-1) == 0 }

// last returns the position of the last relation in s.
func (s relationSet) last() int { return bits.Len64(uint64(s)) - 1 }

// class is columns that the terms make equal to each other.
type class struct {
	// columns are in the order of their relations.
	columns []*expr.Column
	in      relationSet
	equal   *expr.Op
}

// edge is any other term.
type edge struct {
	term  expr.Expr
	needs relationSet
	// sides are set if it is an equality.
	sides [2]relationSet
	share float64
}

func (s *search) setOf(e expr.Expr) (set relationSet) {
	expr.EachColumn(e, func(c *expr.Column) { set |= s.owners[c] })
	return set
}

// addTerms sorts the terms into classes and edges. It applies those of one relation at once.
func (s *search) addTerms(terms []expr.Expr) {
	own := make([][]expr.Expr, len(s.relations))
	for _, term := range terms {
		needs := cmp.Or(s.setOf(term), 1)
		a, b, equatesColumns := expr.EqualColumns(term)
		switch {
		case needs&s.attached != 0:
			s.addEdge(term)
		case needs.isSingle():
			own[needs.last()] = append(own[needs.last()], term)
		case equatesColumns:
			s.equate(term.(*expr.Call).Op, a, b)
		default:
			s.addEdge(term)
		}
	}
	for _, c := range s.classes {
		slices.SortStableFunc(c.columns, func(a, b *expr.Column) int { return cmp.Compare(s.owners[a], s.owners[b]) })
		for i, column := range c.columns[1:] {
			if owner := s.owners[column]; owner == s.owners[c.columns[i]] {
				own[owner.last()] = append(own[owner.last()], expr.NewCall(c.equal, c.columns[i], column))
			}
		}
	}
	for i, r := range s.relations {
		if len(own[i]) > 0 {
			r.node = pushDown(r.node, own[i])
		}
	}
}

func (s *search) equate(equal *expr.Op, a, b *expr.Column) {
	merged := &class{equal: equal, in: s.owners[a] | s.owners[b]}
	s.classes = slices.DeleteFunc(s.classes, func(c *class) bool {
		overlaps := slices.Contains(c.columns, a) || slices.Contains(c.columns, b)
		if overlaps {
			merged.columns, merged.in = append(merged.columns, c.columns...), merged.in|c.in
		}
		return overlaps
	})
	merged.columns = lo.Uniq(append(merged.columns, a, b))
	s.classes = append(s.classes, merged)
}

func (s *search) addEdge(term expr.Expr) {
	e := edge{term: term, needs: s.setOf(term)}
	if call, ok := term.(*expr.Call); ok && (call.Relation == expr.Equal || call.Relation == expr.NullSafeEqual) {
		e.sides = [2]relationSet{s.setOf(call.Args[0]), s.setOf(call.Args[1])}
	}
	s.edges = append(s.edges, e)
}

// isKey reports whether e equates something of a with something of b.
func (e edge) isKey(a, b relationSet) bool {
	x, y := e.sides[0], e.sides[1]
	return x != 0 && y != 0 && (a.has(x) && b.has(y) || a.has(y) && b.has(x))
}

// addRisky adds those of the keys that join relations which no other key connects.
func (s *search) addRisky(keys []expr.Expr) {
	for _, key := range keys {
		needs := s.setOf(key)
		reached := relationSet(1) << needs.last()
		for range s.relations {
			for _, c := range s.classes {
				if c.in&reached != 0 {
					reached |= c.in
				}
			}
			for _, e := range s.edges {
				if e.needs&reached != 0 && e.isKey(e.sides[0], e.sides[1]) {
					reached |= e.needs
				}
			}
		}
		if !reached.has(needs) {
			s.addEdge(key)
		}
	}
}

// firstIn returns the class's column from the largest of some relations, or nil.
func (s *search) firstIn(c *class, set relationSet) *expr.Column {
	column, _ := lo.Find(c.columns, func(column *expr.Column) bool { return set&s.owners[column] != 0 })
	return column
}

// build returns the plan of a tree, with each term at the first join that has its columns.
func (s *search) build(t *tree) logical.Node {
	if t.left == nil {
		return s.relations[t.set.last()].node
	}
	var terms []expr.Expr
	for _, c := range s.classes {
		if c.in&t.left.set != 0 && c.in&t.right.set != 0 {
			terms = append(terms, expr.NewCall(c.equal, s.firstIn(c, t.left.set), s.firstIn(c, t.right.set)))
		}
	}
	for _, e := range s.edges {
		if t.set.has(e.needs) && !t.left.set.has(e.needs) && (!t.right.set.has(e.needs) || s.isLoneAttached(t.right)) {
			terms = append(terms, e.term)
		}
	}
	join := logical.Join{Terms: terms}
	var above []expr.Expr
	if s.isLoneAttached(t.right) {
		join, above = *s.relations[t.right.set.last()].attach, terms
	}
	join.Left, join.Right = s.build(t.left), s.build(t.right)
	join.LeftHint, join.RightHint, join.Reordered = s.hintOf(t.left), s.hintOf(t.right), true
	return logical.Filtered(&join, above...)
}

func (s *search) hintOf(t *tree) logical.Strategy {
	if t.left != nil {
		return logical.NoHint
	}
	return s.relations[t.set.last()].hint
}
