package analyze

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// window is a resolved call over a window, waiting to be attached.
type window struct {
	column    *expr.Column
	call      *expr.Call
	partition []expr.Expr
	order     []expr.SortKey
	frame     unresolved.Frame
}

func frameOf(spec unresolved.WindowSpec) unresolved.Frame {
	switch {
	case spec.Frame != nil:
		return *spec.Frame
	case len(spec.OrderBy) > 0:
		return unresolved.Frame{Range: true, End: unresolved.Bound{Kind: plan.CurrentRow}}
	}
	return unresolved.Frame{End: unresolved.Bound{Kind: plan.UnboundedFollowing}}
}

func (b *block) over(over *unresolved.Over) (expr.Expr, error) {
	if b.allowed&windows == 0 {
		return nil, errs.New("UNSUPPORTED_EXPR_FOR_OPERATOR", "a window cannot be used in %s: compute it with WithColumn first", b.clause)
	}
	if invalid, ok := over.Input.(*unresolved.Invalid); ok {
		return nil, invalid.Err
	}
	notWindowed := func() error {
		return errs.New("UNSUPPORTED_EXPR_FOR_WINDOW", "`%s` is not an aggregate or a window function", b.display(over.Input))
	}
	written, ok := over.Input.(*unresolved.Call)
	if !ok {
		return nil, notWindowed()
	}
	if written.Distinct {
		return nil, errs.New("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "`%s` cannot be DISTINCT over a window: use size(collect_set(...))", written.Name)
	}
	if written.Filter != nil {
		return nil, errs.New("UNSUPPORTED_FEATURE", "`%s` cannot have a FILTER over a window", written.Name)
	}
	defer func(hidden bool) { b.hideAliases = hidden }(b.hideAliases)
	b.hideAliases = true
	bound, err := b.bind(written)
	if err != nil {
		return nil, err
	}
	if isFunction := implOf[*expr.WindowFunction](bound) != nil; !isFunction && implOf[*expr.Aggregate](bound) == nil {
		return nil, notWindowed()
	} else if isFunction && len(over.Window.OrderBy) == 0 {
		return nil, errs.New("WINDOW_FUNCTION_FRAME_NOT_ORDERED", "`%s` needs a window with OrderBy", written.Name)
	}
	w := &window{column: expr.NewColumn(written.Name, bound.Type()), call: bound.(*expr.Call), frame: frameOf(over.Window)}
	if aggregate := implOf[*expr.Aggregate](bound); aggregate != nil && aggregate.Unframed && (len(over.Window.OrderBy) > 0 || w.frame != frameOf(unresolved.WindowSpec{})) {
		return nil, errs.New("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "the window of `%s` cannot have an order or a frame", b.display(written))
	}
	if w.partition, err = b.exprs(over.Window.PartitionBy); err != nil {
		return nil, err
	}
	if w.order, err = b.sortKeys(over.Window.OrderBy); err != nil {
		return nil, err
	}
	if function := implOf[*expr.WindowFunction](bound); function != nil {
		b.ownFrames = lo.Assign(b.ownFrames, map[*unresolved.Over]string{over: function.FrameText})
	}
	b.relationalUses++
	b.windows = append(b.windows, w)
	return w.column, nil
}

// attachWindows adds a node for each distinct partitioning and order.
func (b *block) attachWindows() error {
	var nodes []*logical.Window
	attach := func() {
		for _, node := range nodes {
			node.Input = b.flush()
			b.node = node
		}
		nodes = nil
	}
	waiting := logical.Set{}
	for _, w := range b.windows {
		if w.reads(waiting) {
			attach()
		}
		node, err := b.windowNode(w)
		if err != nil {
			return err
		}
		waiting.Add(w.column)
		if i := slices.IndexFunc(nodes, func(other *logical.Window) bool {
			return slices.Equal(other.Partition, node.Partition) && slices.Equal(other.Order, node.Order)
		}); i >= 0 {
			nodes[i].Functions = append(nodes[i].Functions, node.Functions...)
		} else {
			nodes = append(nodes, node)
		}
	}
	attach()
	b.windows = nil
	return nil
}

func (w *window) reads(columns logical.Set) bool {
	return columns.Touches(w.call) || slices.ContainsFunc(w.partition, columns.Touches) ||
		slices.ContainsFunc(w.order, func(key expr.SortKey) bool { return columns.Touches(key.Expr) })
}

func (b *block) windowNode(w *window) (*logical.Window, error) {
	values, err := b.liftAll(slices.Concat(w.partition, w.call.Args))
	if err != nil {
		return nil, err
	}
	node, args := &logical.Window{}, values[len(w.partition):]
	for _, key := range values[:len(w.partition)] {
		if !key.Type().Groupable() {
			return nil, errs.New("EXPRESSION_TYPE_IS_NOT_ORDERABLE", "a window cannot be partitioned by %s", key.Type().SQL())
		}
		node.Partition = append(node.Partition, b.column("_partition", key))
	}
	if node.Order, err = b.sortColumns(w.order); err != nil {
		return nil, err
	}
	for i, arg := range args {
		args[i] = b.operand(arg)
	}
	call := logical.WindowCall{Column: w.column, Call: expr.NewCall(w.call.Op, args...), Range: w.frame.Range}
	if call.Start, err = b.bound(w.frame.Start, w.frame.Range, node.Order); err != nil {
		return nil, err
	}
	if call.End, err = b.bound(w.frame.End, w.frame.Range, node.Order); err != nil {
		return nil, err
	}
	if start, end := call.Start, call.End; start.Kind == plan.UnboundedFollowing || end.Kind == plan.UnboundedPreceding ||
		start.Kind != plan.UnboundedPreceding && end.Kind != plan.UnboundedFollowing && (start.Rows > end.Rows || call.Range && start.Kind > end.Kind) {
		return nil, errs.New("DATATYPE_MISMATCH", "the window frame of `%s` starts after it ends", w.call.Name)
	}
	node.Functions = []logical.WindowCall{call}
	return node, nil
}

func (b *block) bound(written unresolved.Bound, isRange bool, order []logical.SortKey) (logical.Bound, error) {
	const class, what = "DATATYPE_MISMATCH", "the offset of a window frame"
	bound := logical.Bound{Kind: written.Kind}
	if written.Kind != plan.Preceding && written.Kind != plan.Following {
		return bound, nil
	}
	if !isRange {
		rows, err := b.integer(written.Offset, class, what)
		if bound.Rows = min(max(rows, math.MinInt32), math.MaxInt32); written.Kind == plan.Preceding {
			bound.Rows = -bound.Rows
		}
		return bound, err
	}
	if len(order) != 1 {
		return bound, errs.New(class, "a range frame with an offset needs exactly one sort key, not %d", len(order))
	}
	offset, err := b.constant(written.Offset, class, what)
	if err != nil {
		return bound, err
	}
	key, operator := order[0].Column, "+"
	if (written.Kind == plan.Preceding) != order[0].Descending {
		operator = "-"
	}
	if offset.Type.IsIntegral() && !offset.IsNull(0) {
		// A date moves by an int. An integer moves by a bigint, so that the edge of its range is no overflow.
		if n := offset.Integer(0); key.Of.Kind == types.KindDate {
			offset = expr.Int(int32(min(max(n, math.MinInt32), math.MaxInt32))).Value
		} else {
			offset = expr.Long(n).Value
		}
	}
	if offset.Type.IsNumeric() && !offset.Type.IsIntegral() && key.Of.IsNumeric() {
		if offset, err = b.convert(offset, key.Of); err != nil {
			return bound, err
		}
	}
	value, err := b.analyzer.call(operator, key, &expr.Literal{Value: offset})
	if err != nil || key.Of.Kind == types.KindString {
		return bound, errs.New(class, "a range frame cannot move a sort key of type %s by %s", key.Of.SQL(), offset.Type.SQL())
	}
	common, _ := coerce.Common(key.Of, value.Type(), b.env.ANSI)
	widened, err := cast.To(b.env, key, common)
	if err == nil {
		value, err = cast.To(b.env, value, common)
	}
	if err != nil {
		return bound, err
	}
	bound.Key, bound.Value = b.column("_key", widened), b.column("_bound", value)
	return bound, nil
}
