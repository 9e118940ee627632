// Package nullability finds the columns and fields of a plan that cannot be null. That is for schemas, and for the
// files and Avro values that are written.
package nullability

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// shape says what cannot be null in a value. Its zero value promises nothing.
type shape struct {
	notNull bool
	// parts is for the fields of the value's type. It may be nil.
	parts []shape
}

var present = shape{notNull: true}

func (s shape) part(i int) shape {
	if i < len(s.parts) {
		return s.parts[i]
	}
	return shape{}
}

func (s shape) nullable() shape { return shape{parts: s.parts} }

// or returns the shape of a value that has either.
func (s shape) or(other shape) shape {
	either := shape{notNull: s.notNull && other.notNull}
	for i := range min(len(s.parts), len(other.parts)) {
		either.parts = append(either.parts, s.parts[i].or(other.parts[i]))
	}
	return either
}

func anyOf(shapes []shape) shape {
	if len(shapes) == 0 {
		return present
	}
	return lo.Reduce(shapes[1:], func(all, next shape, _ int) shape { return all.or(next) }, shapes[0])
}

func shapeOf(f types.Field) shape {
	return shape{f.NotNull, lo.Map(f.Type.Fields, func(part types.Field, _ int) shape { return shapeOf(part) })}
}

func (s shape) declare(f types.Field) types.Field {
	f.NotNull = s.notNull && f.Type.Kind != types.KindVoid
	f.Type.Fields = slices.Clone(f.Type.Fields)
	for i, part := range f.Type.Fields {
		f.Type.Fields[i] = s.part(i).declare(part)
	}
	if f.Type.Kind == types.KindMap {
		f.Type.Fields[0].NotNull = true
	}
	return f
}

// Of returns the declared field of each of a plan's columns.
func Of(n logical.Node, columns []*expr.Column) []types.Field {
	d := &deriver{shapes: shapes{}, subplans: map[*logical.Subplan]shapes{}}
	d.visit(n)
	return lo.Map(columns, func(c *expr.Column, _ int) types.Field {
		return d.shapes[c].declare(types.Field{Name: c.Name, Type: c.Of})
	})
}

// OfExpr is Of for an expression over a plan, which may be nil, and some definitions on top of that.
func OfExpr(n logical.Node, definitions []logical.Definition, e expr.Expr) types.Field {
	d := &deriver{shapes: shapes{}, subplans: map[*logical.Subplan]shapes{}}
	if n != nil {
		d.visit(n)
	}
	for _, definition := range definitions {
		d.shapes[definition.Column] = d.of(definition.Expr)
	}
	return d.of(e).declare(types.Field{Type: e.Type()})
}

type shapes map[*expr.Column]shape

// deriver goes from the leaves up. A column keeps its identity through an outer join, so its shape is that at the last node.
type deriver struct {
	shapes
	subplans map[*logical.Subplan]shapes
}

func (d *deriver) visit(n logical.Node) {
	for _, input := range logical.Inputs(n) {
		d.visit(input)
	}
	switch n := n.(type) {
	case *logical.Scan:
		d.scan(n)
	case *logical.Reference:
		d.reference(n)
	case *logical.Project:
		for _, definition := range n.Definitions {
			d.shapes[definition.Column] = d.of(definition.Expr)
		}
	case *logical.Aggregate:
		for _, a := range n.Aggregations {
			d.shapes[a.Column] = d.of(a.Call)
		}
	case *logical.Window:
		for _, f := range n.Functions {
			d.shapes[f.Column] = d.of(f.Call)
		}
	case *logical.Generate:
		d.generate(n)
	case *logical.Expand:
		for i, column := range n.Columns {
			d.shapes[column] = anyOf(lo.Map(n.Rows, func(row []expr.Expr, _ int) shape { return d.of(row[i]) }))
		}
	case *logical.Union:
		for i, column := range n.Columns {
			d.shapes[column] = anyOf(lo.Map(n.Sources, func(sources []*expr.Column, _ int) shape { return d.shapes[sources[i]] }))
		}
	case *logical.Join:
		d.join(n)
	case *logical.AsOfJoin:
		d.pad(n.Right)
	}
}

func (d *deriver) scan(n *logical.Scan) {
	if n.Declared != nil {
		declared := n.Declared()
		for i, column := range n.Columns {
			d.shapes[column] = shapeOf(declared[n.Indices[i]])
		}
	}
}

func (d *deriver) reference(n *logical.Reference) {
	if d.subplans[n.Subplan] == nil {
		inner := &deriver{shapes: shapes{}, subplans: d.subplans}
		inner.visit(n.Subplan.Plan)
		d.subplans[n.Subplan] = inner.shapes
	}
	for i, column := range n.Columns {
		d.shapes[column] = d.subplans[n.Subplan][n.Sources[i]]
	}
}

func (d *deriver) join(n *logical.Join) {
	if n.Type == plan.RightOuter || n.Type == plan.FullOuter {
		d.pad(n.Left)
	}
	if n.Type == plan.LeftOuter || n.Type == plan.FullOuter || n.Type == logical.Single {
		d.pad(n.Right)
	}
	if n.Type == logical.Mark {
		d.shapes[n.Marker] = shape{notNull: n.Test == nil || d.of(n.Test).notNull}
	}
}

// pad is for the side of a join that gives nulls where it has no match.
func (d *deriver) pad(side logical.Node) {
	for _, column := range side.Output() {
		d.shapes[column] = d.shapes[column].nullable()
	}
}

func (d *deriver) generate(n *logical.Generate) {
	var made []shape
	name := strings.TrimSuffix(n.Call.Name, "_outer")
	if n.Call.Origin == nil && len(n.Call.Args) == 1 && slices.Contains([]string{"explode", "posexplode", "inline"}, name) {
		list := d.of(n.Call.Args[0])
		switch element := list.part(0); {
		case n.Call.Args[0].Type().Kind == types.KindMap:
			made = []shape{{notNull: true, parts: element.parts}, list.part(1)}
		case name != "inline":
			made = []shape{element}
		case element.notNull:
			made = element.parts
		}
		if name == "posexplode" {
			made = slices.Insert(made, 0, present)
		}
	}
	for i, s := range made {
		d.shapes[n.Columns[i]] = shape{s.notNull && !n.Outer, s.parts}
	}
}
