package decorrelate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// subplanOf returns a subplan of a part of the query that is written once.
func subplanOf(n logical.Node) *logical.Subplan {
	subplan := logical.NewSubplan(n)
	subplan.Once, subplan.Correlated = true, len(OuterColumnsIn(n)) > 0
	return subplan
}

// newDomain returns the distinct values of the referenced columns, in columns of its own.
func (d *decorrelator) newDomain() (logical.Node, []*expr.Column) {
	if d.shared == nil {
		columns := d.outer.Output()
		d.shared = subplanOf(d.outer)
		d.outer = &logical.Reference{Subplan: d.shared, Sources: columns, Columns: columns}
	}
	if d.guard == nil {
		rows := d.shared.Refer(d.columns)
		return &logical.Aggregate{Input: rows, Keys: rows.Columns, IsDomain: true}, rows.Columns
	}
	rows := d.shared.Refer(append(slices.Clip(d.columns), d.guard))
	domain, guard := slices.Clip(rows.Columns[:len(d.columns)]), rows.Columns[len(d.columns)]
	return &logical.Aggregate{Input: logical.Filtered(rows, guard), Keys: domain, IsDomain: true}, domain
}

// push returns n's rows for each value of the domain, and the columns that hold that value.
func (d *decorrelator) push(n logical.Node) (logical.Node, []*expr.Column, error) {
	if !d.isCorrelated(n) {
		values, domain := d.newDomain()
		return &logical.Join{Left: values, Right: n, Implicit: true}, domain, nil
	}
	switch n := n.(type) {
	case *logical.Join:
		return d.pushIntoJoin(n)
	case *logical.Union:
		return d.pushIntoUnion(n)
	case *logical.Reference:
		return d.pushIntoSubplan(n)
	case *logical.AsOfJoin, *logical.Observe:
		return nil, nil, Unsupported("JoinAsOf or Observe over a correlated subquery")
	case *logical.Apply:
		return nil, nil, Unsupported("a table function over a correlated subquery")
	}
	input, domain, err := d.push(logical.Inputs(n)[0])
	if err != nil {
		return nil, nil, err
	}
	n = logical.MapInputs(n, func(logical.Node) logical.Node { return input })
	switch n := logical.MapExprs(n, func(e expr.Expr) expr.Expr { return d.bind(e, domain) }).(type) {
	case *logical.Aggregate:
		global := n.Global
		if n.Keys, n.Global = slices.Concat(n.Keys, domain), false; !global {
			return n, domain, nil
		}
		values, all := d.newDomain()
		return joinGroups(values, n, d.equate(all, domain)), all, nil
	case *logical.Window:
		n.Partition = slices.Concat(n.Partition, domain)
		return n, domain, nil
	case *logical.Limit:
		return d.limitEach(n, domain), domain, nil
	default:
		return n, domain, nil
	}
}

// limitEach applies a limit for each value of the domain. A window keeps the order of a sort below it.
func (d *decorrelator) limitEach(n *logical.Limit, domain []*expr.Column) logical.Node {
	call := d.binder.MustCall("row_number").(*expr.Call)
	number := expr.NewColumn("_row", call.Result)
	window := &logical.Window{Input: n.Input, Partition: domain, Functions: []logical.WindowCall{{Column: number, Call: call}}}
	afterOffset := d.binder.MustCall(">", number, expr.Long(n.Offset))
	withinLimit := d.binder.MustCall("<=", number, expr.Long(n.Offset+n.Count))
	return logical.Filtered(window, afterOffset, withinLimit)
}

func (d *decorrelator) pushIntoJoin(n *logical.Join) (logical.Node, []*expr.Column, error) {
	if n.Type == plan.RightOuter || n.Type == plan.FullOuter {
		return d.pushIntoBothSides(n)
	}
	left, domain, err := d.push(n.Left)
	if err != nil {
		return nil, nil, err
	}
	join := logical.MapExprs(n, func(e expr.Expr) expr.Expr { return d.bind(e, domain) }).(*logical.Join)
	if join.Left = left; d.isCorrelated(n.Right) {
		right, rightDomain, err := d.push(n.Right)
		if err != nil {
			return nil, nil, err
		}
		join.Right, join.Terms, join.Implicit = right, slices.Concat(d.equate(domain, rightDomain), join.Terms), false
	}
	return join, domain, nil
}

// pushIntoBothSides is for a join that keeps the right rows without a match, which then have only their own side's domain.
func (d *decorrelator) pushIntoBothSides(n *logical.Join) (logical.Node, []*expr.Column, error) {
	left, leftDomain, err := d.push(n.Left)
	if err != nil {
		return nil, nil, err
	}
	right, rightDomain, err := d.push(n.Right)
	if err != nil {
		return nil, nil, err
	}
	join := logical.MapExprs(n, func(e expr.Expr) expr.Expr { return d.bind(e, leftDomain) }).(*logical.Join)
	join.Left, join.Right, join.Terms = left, right, slices.Concat(d.equate(leftDomain, rightDomain), join.Terms)
	either := lo.Map(leftDomain, func(column *expr.Column, i int) logical.Definition {
		return logical.Define(column.Name, d.binder.MustCall("coalesce", column, rightDomain[i]))
	})
	domain := lo.Map(either, func(definition logical.Definition, _ int) *expr.Column { return definition.Column })
	return logical.Extended(join, either...), domain, nil
}

func (d *decorrelator) pushIntoUnion(n *logical.Union) (logical.Node, []*expr.Column, error) {
	domain := lo.Map(d.columns, func(column *expr.Column, _ int) *expr.Column { return expr.NewColumn(column.Name, column.Of) })
	union := &logical.Union{Columns: slices.Concat(n.Columns, domain)}
	for i, input := range n.Inputs {
		pushed, own, err := d.push(input)
		if err != nil {
			return nil, nil, err
		}
		union.Inputs, union.Sources = append(union.Inputs, pushed), append(union.Sources, slices.Concat(n.Sources[i], own))
	}
	return union, domain, nil
}

// pushedSubplan is a correlated subplan, for each value of the domain.
type pushedSubplan struct {
	*logical.Subplan
	domain []*expr.Column
}

func (d *decorrelator) pushIntoSubplan(n *logical.Reference) (logical.Node, []*expr.Column, error) {
	if !lo.HasKey(d.pushed, n.Subplan) {
		pushed, domain, err := d.push(n.Subplan.Plan)
		if err != nil {
			return nil, nil, err
		}
		d.pushed[n.Subplan] = pushedSubplan{subplanOf(pushed), domain}
	}
	pushed := d.pushed[n.Subplan]
	domain := logical.Renaming{}.Columns(pushed.domain)
	return &logical.Reference{
		Subplan: pushed.Subplan, Sources: slices.Concat(n.Sources, pushed.domain), Columns: slices.Concat(n.Columns, domain),
	}, domain, nil
}
