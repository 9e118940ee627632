package statement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// checked returns rows with their generated columns, and fails the plan at one that breaks a constraint of the table.
func (m *mutation) checked(rows unresolved.Node, hasEffects bool) unresolved.Node {
	d := m.Definition()
	ofWritten := func(value, otherwise unresolved.Expr) unresolved.Expr {
		if !hasEffects {
			return value
		}
		isWritten := unresolved.NewCall("<", column(effectColumn), effect(versioned.Delete))
		return unresolved.NewCall("when", isWritten, value, otherwise)
	}
	require := func(condition unresolved.Expr, rule string) {
		holds := requirement(condition, d.Columns, "CHECK_CONSTRAINT_VIOLATION", "a row breaks "+rule)
		rows = where(rows, ofWritten(holds, literal(expr.Bool(true))))
	}
	for _, f := range d.Columns {
		text, isGenerated := d.Generated[f.Name]
		if !isGenerated {
			continue
		}
		computed := &unresolved.Cast{Input: must(sql.Value(text, m.bindings())), To: f.Type.Plain()}
		value := &unresolved.Store{Input: unresolved.NewCall("coalesce", column(f.Name), computed), To: f}
		rows = withColumn(rows, f.Name, ofWritten(value, null()))
		require(unresolved.NewCall("<=>", column(f.Name), computed), fmt.Sprintf("the rule that `%s` is %s", f.Name, text))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Checks)) {
		require(must(sql.Value(d.Checks[name], m.bindings())), fmt.Sprintf("the constraint `%s`, %s", name, d.Checks[name]))
	}
	return rows
}

func effect(e versioned.Effect) unresolved.Expr { return literal(expr.Int(int32(e))) }

// requirement returns a term that is true, or fails for a row in which the condition is false or null. The error shows the row's
// values in those of the columns that the condition names.
func requirement(condition unresolved.Expr, columns []types.Field, class, problem string) unresolved.Expr {
	names := columnsIn(condition, columns)
	kernel := func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		row := slices.Index(c.Arena.Truth(args[0])[:c.Rows], false)
		if row < 0 {
			return args[0], nil
		}
		values := datasource.RowText(c.Env, names, &vector.Batch{Columns: args[2:], Rows: c.Rows}, row)
		return nil, errs.New(class, "%s: it has %s", problem, cmp.Or(values, "any values"))
	}
	holds := unresolved.NewCall("and", condition, literal(expr.Bool(true))) // This refuses any type but boolean.
	args := []unresolved.Expr{holds, literal(expr.String(problem))}
	for _, name := range names {
		args = append(args, column(name))
	}
	return callOf("require", types.Boolean, kernel, args...)
}

// bindToRow binds a condition that may depend on nothing but a row of the table.
func (m *mutation) bindToRow(condition unresolved.Expr, clause string) (expr.Expr, []*expr.Column) {
	bound, columns, err := analyze.Condition(m.env, m.names, types.PlainFields(m.Definition().Columns), condition, clause)
	check(err)
	return bound, columns
}

// repeatable returns a condition that is refused if it could give one row two answers.
func repeatable(condition unresolved.Expr, what string) unresolved.Expr {
	bind := func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
		if expr.Has(args[0], expr.Nondeterministic) {
			return nil, errs.New("INVALID_NON_DETERMINISTIC_EXPRESSIONS",
				"%s must give the same answer for a row each time", what)
		}
		return args[0], nil
	}
	function := &expr.Function{Name: "condition", MaxArgs: 1, Bind: bind}
	return &unresolved.Call{Name: function.Name, Args: []unresolved.Expr{condition}, User: function}
}

// columnsIn returns the names of the columns that an expression uses.
func columnsIn(e unresolved.Expr, columns []types.Field) (names []string) {
	if name, ok := e.(*unresolved.Name); ok {
		return lo.Filter(types.Names(columns), func(has string, _ int) bool { return strings.EqualFold(has, name.Parts[0]) })
	}
	unresolved.EachChild(e, func(child unresolved.Expr) { names = append(names, columnsIn(child, columns)...) })
	return lo.Uniq(names)
}

// requireOfAll checks the rows that the table has. The commit then depends on no others being added.
func (m *mutation) requireOfAll(condition unresolved.Expr, class, problem string) {
	rows := where(&unresolved.Read{Source: must(m.Target())}, requirement(condition, m.Definition().Columns, class, problem))
	count := &unresolved.Aggregate{Unary: over(rows), Exprs: []unresolved.Expr{unresolved.NewCall("count", &unresolved.Star{})}}
	must(m.onlyRow(count))
	m.Read = &versioned.Read{}
}

// withDistinctKeys fails the plan at a row whose key has a null, or is that of another.
func withDistinctKeys(rows unresolved.Node, key []string) unresolved.Node {
	const countColumn = "_gleed_count"
	window := unresolved.WindowSpec{PartitionBy: lo.Map(key, func(name string, _ int) unresolved.Expr { return column(name) })}
	count := &unresolved.Over{Input: unresolved.NewCall("count", &unresolved.Star{}), Window: window}
	counted := withColumn(rows, countColumn, count)
	var isDistinct unresolved.Expr = unresolved.NewCall("=", column(countColumn), literal(expr.Long(1)))
	for _, part := range window.PartitionBy {
		isDistinct = unresolved.NewCall("and", isDistinct, unresolved.NewCall("isnotnull", part))
	}
	// These are built-ins, as the plan may go to a cluster.
	keyText := unresolved.NewCall("to_json", unresolved.NewCall("struct", window.PartitionBy...))
	explanation := literal(expr.String("the Key of a new row has a null, or is that of another: "))
	problem := unresolved.NewCall("concat", explanation, keyText)
	holds := unresolved.NewCall("when", isDistinct, literal(expr.Bool(true)), unresolved.NewCall("raise_error", problem))
	return &unresolved.Drop{Unary: over(where(counted, holds)), Names: []string{countColumn}}
}

// meetingReplaceWhere fails the plan at a new row that the condition would not replace.
func meetingReplaceWhere(rows unresolved.Node, condition unresolved.Expr, text string, columns []types.Field) unresolved.Node {
	problem := fmt.Sprintf("a new row does not meet ReplaceWhere(%q)", text)
	return where(rows, requirement(condition, columns, "REPLACE_WHERE_MISMATCH", problem))
}
