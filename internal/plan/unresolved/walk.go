package unresolved

// EachChild visits the expressions that e is made of, but not those within a subquery's plan.
func EachChild(e Expr, visit func(Expr)) {
	v := visitor(visit)
	switch e := e.(type) {
	case *Call:
		v.all(e.Args...)
		v.all(e.Filter)
		v.order(e.WithinGroup)
	case *Field:
		visit(e.Input)
	case *Cast:
		visit(e.Input)
	case *Alias:
		visit(e.Input)
	case *Store:
		visit(e.Input)
	case *NamedArgument:
		visit(e.Value)
	case *SortOrder:
		visit(e.Input)
	case *Lambda:
		visit(e.Body)
	case *Over:
		visit(e.Input)
		v.all(e.Window.PartitionBy...)
		v.order(e.Window.OrderBy)
		if frame := e.Window.Frame; frame != nil {
			v.all(frame.Start.Offset, frame.End.Offset)
		}
	case *Subquery:
		v.all(e.In...)
	}
}

// EachExpr visits the expressions that n itself holds.
func EachExpr(n Node, visit func(Expr)) {
	v := visitor(visit)
	switch n := n.(type) {
	case *Range:
		v.all(n.Args...)
	case *Values:
		v.rows(n.Rows)
	case *Project:
		v.all(n.Exprs...)
	case *WithColumns:
		v.all(n.Exprs...)
	case *Drop:
		v.all(n.Columns...)
	case *Replace:
		v.all(n.Value)
	case *Where:
		visit(n.Condition)
	case *Aggregate:
		v.all(n.Keys...)
		v.all(n.Exprs...)
		v.all(n.Having)
	case *Pivot:
		v.all(n.Keys...)
		v.all(n.Column)
		v.all(n.Values...)
		v.all(n.Aggregates...)
	case *Unpivot:
		v.all(n.IDs...)
		v.rows(n.Values)
	case *LateralView:
		visit(n.Generator)
	case *Join:
		v.all(n.Condition)
	case *AsOfJoin:
		v.all(n.Tolerance)
	case *Observe:
		v.all(n.Exprs...)
	case *Sort:
		v.order(n.Order)
	case *Repartition:
		v.all(n.Keys...)
		v.order(n.Order)
	case *Limit:
		v.all(n.Count, n.Offset)
	case *Hint:
		v.all(n.Params...)
	case *Apply:
		for _, side := range n.Sides {
			v.all(side.Keys...)
			v.order(side.Order)
		}
	}
}

type visitor func(Expr)

func (visit visitor) all(exprs ...Expr) {
	for _, e := range exprs {
		if e != nil {
			visit(e)
		}
	}
}

func (visit visitor) rows(rows [][]Expr) {
	for _, row := range rows {
		visit.all(row...)
	}
}

func (visit visitor) order(keys []*SortOrder) {
	for _, key := range keys {
		visit(key.Input)
	}
}
