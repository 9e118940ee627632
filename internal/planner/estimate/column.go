package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Column is a guess at the values of a column in some relation.
type Column struct {
	datasource.Statistics
	// Domain is the values that the rows were drawn from: Distinct before any filter on another column.
	Domain float64
	// Table is the scan or grouping that the column comes from, and TableRows is its size.
	Table     logical.Node
	TableRows float64
	// Guessed is set if Distinct is only an upper bound.
	Guessed bool
}

// Lookup gives the guesses for the columns of a relation. It returns nil for a column that is not in it.
type Lookup func(*expr.Column) *Column

type placedColumn struct {
	node   logical.Node
	column *expr.Column
}

// In returns the Lookup of some relations' columns.
func (e *Estimator) In(nodes ...logical.Node) Lookup {
	return func(c *expr.Column) *Column {
		for _, n := range nodes {
			if found := e.Column(n, c); found != nil {
				return found
			}
		}
		return nil
	}
}

// Column returns the guess for c in the rows of n, which the caller must not change. It is nil if c is not from n.
func (e *Estimator) Column(n logical.Node, c *expr.Column) *Column {
	key := placedColumn{n, c}
	found, ok := e.columns[key]
	if !ok {
		found = e.guessColumn(n, c)
		e.columns[key] = found
	}
	return found
}

func (e *Estimator) guessColumn(n logical.Node, c *expr.Column) *Column {
	switch n := n.(type) {
	case *logical.Scan:
		if i := slices.Index(n.Columns, c); i >= 0 {
			return e.scanned(n, n.Indices[i], c.Of)
		}
		return nil
	case *logical.Reference:
		return e.referred(n, c)
	case *logical.Project:
		if value := e.definitions(n)[c]; value != nil {
			return Of(value, e.In(n))
		}
		return e.Column(n.Input, c)
	case *logical.Filter:
		return e.filtered(n, c)
	case *logical.Join:
		return e.joined(n, c)
	case *logical.Aggregate:
		return e.grouped(n, c)
	case *logical.Union:
		if i := slices.Index(n.Columns, c); i >= 0 {
			return e.united(n, lo.Map(n.Inputs, func(input logical.Node, k int) *Column {
				return e.Column(input, n.Sources[k][i])
			}))
		}
		return nil
	case *logical.Expand:
		if i := slices.Index(n.Columns, c); i >= 0 {
			return e.united(n, lo.Map(n.Rows, func(row []expr.Expr, _ int) *Column { return Of(row[i], e.In(n.Input)) }))
		}
	}
	if found := e.In(logical.Inputs(n)...)(c); found != nil {
		return found.within(e.Rows(n))
	}
	if slices.Contains(n.Output(), c) {
		return unknown(n, e.Rows(n), c.Of)
	}
	return nil
}

func (e *Estimator) definitions(n *logical.Project) map[*expr.Column]expr.Expr {
	if e.defined[n] == nil {
		e.defined[n] = lo.SliceToMap(n.Definitions, func(d logical.Definition) (*expr.Column, expr.Expr) {
			return d.Column, d.Expr
		})
	}
	return e.defined[n]
}

// unknown returns the guess for a column of which only the type and the number of rows are known.
func unknown(table logical.Node, rows float64, t types.Type) *Column {
	c := &Column{Table: table, TableRows: max(rows, 1), Guessed: true}
	c.Distinct = c.TableRows
	if t.Kind == types.KindBoolean {
		c.Distinct = 2
	}
	c.Domain = c.Distinct
	return c
}

// within returns c for a relation of so many rows.
func (c *Column) within(rows float64) *Column {
	if c.Distinct <= rows {
		return c
	}
	fewer := *c
	fewer.Distinct = max(rows, 1)
	return &fewer
}

// step returns the distance between neighbouring values of a type, or 0 if they are too close to count.
func step(t types.Type) float64 {
	switch {
	case t.IsIntegral() || t.Kind == types.KindDate || t.Kind == types.KindBoolean:
		return 1
	case t.Kind == types.KindDecimal:
		return math.Pow10(-t.Scale)
	}
	return 0
}

func (e *Estimator) scanned(n *logical.Scan, index int, t types.Type) *Column {
	c := unknown(n, e.Rows(n), t)
	statistician, ok := n.Table.(datasource.Statistician)
	if !ok {
		return c
	}
	most := c.Distinct
	c.Statistics = statistician.Statistics(index)
	c.Guessed = c.Distinct == 0
	if c.HasRange && step(t) > 0 {
		inRange := (c.High-c.Low)/step(t) + 1
		c.Guessed = c.Guessed && inRange > most
		most = min(most, inRange)
	}
	c.Distinct = max(min(cmp.Or(c.Distinct, most), most), 1)
	c.Domain = c.Distinct
	return c
}

func (e *Estimator) referred(n *logical.Reference, c *expr.Column) *Column {
	i := slices.Index(n.Columns, c)
	if i < 0 {
		return nil
	}
	own := *e.Column(n.Subplan.Plan, n.Sources[i])
	own.Table, own.TableRows = n, max(e.Rows(n), own.Domain)
	return &own
}

func (e *Estimator) grouped(n *logical.Aggregate, c *expr.Column) *Column {
	if slices.Contains(n.Keys, c) {
		key := *e.Column(n.Input, c).within(e.Rows(n))
		key.Table, key.TableRows = n, max(e.Rows(n), key.Domain)
		return &key
	}
	if slices.ContainsFunc(n.Aggregations, func(a logical.Aggregation) bool { return a.Column == c }) {
		return unknown(n, e.Rows(n), c.Of)
	}
	return nil
}

// united returns the guess for a column of n that has the values of all the parts. Those of constants differ, and those of
// columns mostly overlap.
func (e *Estimator) united(n logical.Node, parts []*Column) *Column {
	c := &Column{Table: n, TableRows: max(e.Rows(n), 1)}
	c.Low, c.High, c.HasRange = parts[0].Low, parts[0].High, true
	constants := 0.0
	for _, part := range parts {
		c.Low, c.High, c.HasRange = min(c.Low, part.Low), max(c.High, part.High), c.HasRange && part.HasRange
		c.Distinct, c.Domain = max(c.Distinct, part.Distinct), max(c.Domain, part.Domain)
		c.NullShare += part.NullShare / float64(len(parts))
		c.Guessed = c.Guessed || part.Guessed
		constants += float64(vector.Bit(part.Domain == 1))
	}
	c.Distinct, c.Domain = max(c.Distinct, constants), max(c.Domain, constants)
	return c
}

// Of returns the guess for the values of an expression.
func Of(e expr.Expr, lookup Lookup) *Column {
	c := &Column{Domain: 1, TableRows: 1}
	c.Distinct = 1
	switch e := e.(type) {
	case *expr.Column:
		return cmp.Or(lookup(e), c)
	case *expr.Literal:
		c.Widen(e.Value, 0)
		c.NullShare = float64(vector.Bit(e.Value.IsNull(0)))
	case *expr.Call:
		computed(c, e, lookup)
	}
	return c
}

// computed sets c to the guess for a call. That has no more values than its arguments have together.
func computed(c *Column, call *expr.Call, lookup Lookup) {
	if arg := call.Args; call.CatchesFailure() || isNumericCast(call) {
		*c = *Of(arg[0], lookup)
		return
	}
	c.Guessed = true
	for _, arg := range call.Args {
		of := Of(arg, lookup)
		if of.TableRows > c.TableRows {
			c.Table, c.TableRows = of.Table, of.TableRows
		}
		c.Distinct, c.Domain = c.Distinct*of.Distinct, c.Domain*of.Domain
	}
	most := c.TableRows
	if call.Result.Kind == types.KindBoolean {
		most = 2
	} else if divisor, ok := modulus(call); ok && divisor < most {
		most, c.Guessed = divisor, false
	}
	c.Distinct, c.Domain = min(c.Distinct, most), min(c.Domain, most)
}

func isNumericCast(call *expr.Call) bool {
	return call.Name == "cast" && call.Origin == nil && call.Result.IsNumeric() && call.Args[0].Type().IsNumeric()
}

// modulus returns the constant that an integer is divided by, if call takes the remainder.
func modulus(call *expr.Call) (divisor float64, ok bool) {
	if call.Name != "%" && call.Name != "pmod" || call.Origin != nil || !call.Result.IsIntegral() {
		return 0, false
	}
	if literal, isLiteral := call.Args[1].(*expr.Literal); isLiteral {
		divisor, ok = datasource.Number(literal.Value, 0)
	}
	return max(math.Abs(divisor), 1), ok
}
