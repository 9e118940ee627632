package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
)

// maxBodyDepth is Spark's default for spark.sql.view.maxNestedViewDepth.
const maxBodyDepth = 100

func (a *analyzer) bindings(names *catalog.Snapshot) sql.Bindings {
	return sql.Bindings{Constant: func(e unresolved.Expr) (*vector.Vector, error) { return Constant(a.env, names, e) }}
}

func (a *analyzer) parseView(t *catalog.Table) (unresolved.Node, error) {
	names := a.names.Within(t.View.Body)
	query, err := sql.Body(t.View.SQL, a.bindings(names))
	return &unresolved.View{
		Unary: unresolved.Unary{Input: query}, Name: t.Name.String(), Names: names, Settings: t.View.Settings,
		Columns: catalog.Fields(t.Columns), Sources: t.View.Sources,
	}, err
}

// useView analyzes a view that was looked up by name, once for all such uses.
func (a *analyzer) useView(view unresolved.Node) (*scope, error) {
	if err := a.countUses(view); err != nil {
		return nil, err
	}
	outer := a.surroundings
	defer func() { a.surroundings = outer }()
	a.outer, a.outermost, a.hints = nil, 0, nil
	if a.views[a.names] == nil {
		a.views[a.names] = map[unresolved.Node]*definition{}
	}
	a.definitions = a.views[a.names]
	if entry := a.engine.Cached(view); entry != nil {
		return a.cached(view, entry)
	}
	return a.shared(view)
}

// enterBody begins the analysis of the body of a view or a function. The caller restores the surroundings.
func (a *analyzer) enterBody(name string, names unresolved.Names, settings map[string]string) error {
	switch {
	case slices.Contains(a.bodies, name):
		return errs.New("RECURSIVE_VIEW", "`%s` would use itself: %s -> %[1]s", name, strings.Join(a.bodies, " -> "))
	case len(a.bodies) == maxBodyDepth:
		return errs.New("VIEW_EXCEED_MAX_NESTED_DEPTH", "views and functions are nested more than %d deep", maxBodyDepth)
	}
	a.bodies = append(slices.Clip(a.bodies), name)
	a.outer, a.outermost, a.hints, a.definitions = nil, 0, nil, map[unresolved.Node]*definition{}
	if a.seeing(names); a.names.IsStored() {
		a.functions = nil
	}
	values, err := a.env.With(settings)
	if err == nil && (values.ANSI != a.env.ANSI || values.Zone.String() != a.env.Zone.String()) {
		a.env = a.action.Under(values)
	}
	return err
}

func (a *analyzer) view(n *unresolved.View) (*scope, error) {
	outer := a.surroundings
	defer func() { a.surroundings = outer }()
	if err := a.enterBody(n.Name, n.Names, n.Settings); err != nil {
		return nil, err
	}
	a.storing = a.storing || n.Storing
	in, err := a.relation(n.Input)
	if err == nil && n.Columns != nil {
		in, err = a.asDefined(n, in)
	}
	if err != nil && n.Columns != nil && len(a.bodies) == 1 {
		return nil, fmt.Errorf("in the view `%s`: %w", n.Name, err)
	}
	return in, err
}

// asDefined gives a view the columns that it was defined with, although its tables may have changed.
func (a *analyzer) asDefined(n *unresolved.View, in *scope) (*scope, error) {
	byName := lo.GroupBy(in.attributes, func(a *attribute) string {
		if a.origin.isUnnamed {
			return ""
		}
		return foldedName(a.name)
	})
	b, attributes := a.newBlock(in, "", 0), make([]*attribute, len(n.Columns))
	for i, f := range n.Columns {
		key := foldedName(n.Sources[i])
		if len(byName[key]) == 0 {
			return nil, errs.New("INCOMPATIBLE_VIEW_SCHEMA_CHANGE",
				"its query no longer gives the column `%s`: create it again", f.Name)
		}
		source := byName[key][0]
		byName[key] = byName[key][1:]
		value, err := cast.Strictly(a.env, source.column, f.Type.Plain())
		if err != nil {
			return nil, err
		}
		attributes[i] = newAttribute(f.Name, b.column(f.Name, a.placed(value, &resolved{attribute: source})))
		attributes[i].declared = &n.Columns[i]
	}
	return in.replacing(b.flush(), attributes), nil
}
