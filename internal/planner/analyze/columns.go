package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) withColumns(n *unresolved.WithColumns, in *scope) (*scope, error) {
	list := make([]unresolved.Expr, len(n.Exprs))
	for i, e := range n.Exprs {
		if slices.ContainsFunc(n.Names[:i], func(name string) bool { return sameName(name, n.Names[i]) }) {
			return nil, errs.New("COLUMN_ALREADY_EXISTS", "the column `%s` is given twice", n.Names[i])
		}
		list[i] = &unresolved.Alias{Input: e, Names: n.Names[i : i+1]}
	}
	b := a.newBlock(in, "WithColumn; use GroupBy, or Over a window", windows|subqueries)
	b.misplacedClass = "MISSING_GROUP_BY"
	added, err := b.columns(list)
	if err != nil {
		return nil, err
	}
	attributes, isCopy := in.attributes, false
	var appended []*attribute
	for _, column := range added {
		replaced := in.positionsOf(column.name)
		for _, i := range replaced {
			if !isCopy {
				attributes, isCopy = slices.Clone(attributes), true
			}
			attributes[i] = column
		}
		if len(replaced) == 0 {
			appended = append(appended, column)
		}
	}
	return in.selecting(b.flush(), extended(attributes, appended...)), nil
}

func rename(n *unresolved.Rename, in *scope) *scope {
	attributes := slices.Clone(in.attributes)
	for k, old := range n.Old {
		for i, a := range in.attributes {
			if sameName(a.name, old) {
				attributes[i] = newAttribute(n.New[k], a.column)
			}
		}
	}
	return in.selecting(in.node, attributes)
}

func toDF(n *unresolved.ToDF, in *scope) (*scope, error) {
	if len(n.Names) != len(in.attributes) {
		return nil, errs.New("ASSIGNMENT_ARITY_MISMATCH", "%d names were given for the %d columns `%s`",
			len(n.Names), len(in.attributes), strings.Join(displayNames(in.attributes), "`, `"))
	}
	return in.selecting(in.node, lo.Map(in.attributes, func(a *attribute, i int) *attribute { return newAttribute(n.Names[i], a.column) })), nil
}

func drop(n *unresolved.Drop, in *scope) (*scope, error) {
	var origins []*attribute
	for _, e := range n.Columns {
		switch e := e.(type) {
		case *unresolved.Invalid:
			return nil, e.Err
		case *unresolved.Name:
			found, rest, err := in.find(e)
			if err != nil {
				return nil, err
			}
			if found != nil && len(rest) == 0 {
				origins = append(origins, found.origin)
			}
		}
	}
	return in.selecting(in.node, lo.Reject(in.attributes, func(a *attribute, _ int) bool {
		return slices.Contains(origins, a.origin) || slices.ContainsFunc(n.Names, func(name string) bool { return sameName(name, a.name) })
	})), nil
}

func (a *analyzer) as(name string, in *scope) *scope { return a.hinted(in.qualified(name), name) }

// hinted gives a relation the hint that names it.
func (a *analyzer) hinted(s *scope, name string) *scope {
	s.hint = max(s.hint, a.hints[strings.ToLower(name)])
	return s
}

// replace resolves SET or DROP of the pipe syntax.
func (a *analyzer) replace(n *unresolved.Replace, in *scope) (*scope, error) {
	old, err := in.named(n.Name)
	if err != nil {
		return nil, err
	}
	s := in.selecting(in.node, lo.Without(in.attributes, old))
	if n.Value != nil {
		s, err = a.withColumns(&unresolved.WithColumns{Names: []string{n.Name}, Exprs: []unresolved.Expr{n.Value}}, in)
	}
	if err != nil {
		return nil, err
	}
	s.hidden, s.below = extended(in.hidden, lo.Filter(in.attributes, isQualified)...), nil
	return s, nil
}

func isQualified(a *attribute, _ int) bool { return len(a.qualifier) > 0 }

func (a *analyzer) lateralView(n *unresolved.LateralView, in *scope) (*scope, error) {
	if call, ok := n.Generator.(*unresolved.Call); ok {
		switch f, err := a.routine(call); {
		case err != nil:
			return nil, err
		case f != nil:
			return a.tableFunction(f, n, in)
		}
	}
	written := n.Generator
	if n.Names != nil {
		written = &unresolved.Alias{Input: written, Names: n.Names}
	}
	b := a.newBlock(in, "LATERAL VIEW", subqueries)
	items, err := b.item(written)
	if err != nil {
		return nil, err
	}
	if len(b.generators) == 0 {
		return nil, errs.New("UNSUPPORTED_GENERATOR", "`%s` does not make rows", a.display(n.Generator))
	}
	b.generators[0].Outer = b.generators[0].Outer || n.Outer
	s := in.derive(nil)
	for _, it := range items {
		it.attribute.qualifier = lo.Compact([]string{n.Qualifier})
		s.attributes = extended(s.attributes, it.attribute)
	}
	err = b.attachPending()
	s.node = b.flush()
	return s, err
}
