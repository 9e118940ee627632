package expr

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Walk visits e and, wherever visit returns true, what it contains.
func Walk(e Expr, visit func(Expr) bool) {
	if !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Call:
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
	case *Lambda:
		Walk(e.Body, visit)
	}
}

// EachColumn visits each use of a column in e, apart from the parameters of lambdas in e.
func EachColumn(e Expr, visit func(*Column)) {
	switch e := e.(type) {
	case *Column:
		visit(e)
	case *Call:
		for _, arg := range e.Args {
			EachColumn(arg, visit)
		}
	case *Lambda:
		EachColumn(e.Body, func(c *Column) {
			if !slices.Contains(e.Params, c) {
				visit(c)
			}
		})
	}
}

// MapChildren returns e with each of its direct children replaced, or e itself if none changes.
func MapChildren(e Expr, replace func(Expr) Expr) Expr {
	switch e := e.(type) {
	case *Call:
		var args []Expr
		for i, arg := range e.Args {
			if replaced := replace(arg); replaced != arg {
				if args == nil {
					args = slices.Clone(e.Args)
				}
				args[i] = replaced
			}
		}
		if args != nil {
			return NewCall(e.Op, args...)
		}
	case *Lambda:
		if body := replace(e.Body); body != e.Body {
			return &Lambda{e.Params, body}
		}
	}
	return e
}

// Substitute replaces the columns that are in the map.
func Substitute(e Expr, with map[*Column]Expr) Expr {
	if column, ok := e.(*Column); ok && with[column] != nil {
		return with[column]
	}
	return MapChildren(e, func(child Expr) Expr { return Substitute(child, with) })
}

// Hash returns a hash that is equal for the expressions that Same accepts.
func Hash(e Expr) uint64 {
	switch e := e.(type) {
	case *Column:
		return uint64(e.ID) * 0x9E3779B97F4A7C15
	case *Call:
		return e.hash
	case *Literal:
		switch {
		case e.Value.IsNull(0):
		case e.Value.Type.Storage() == types.StoreBytes:
			return maphash.Bytes(seed, e.Value.Bytes(0))
		default:
			return maphash.Bytes(seed, e.Value.Data)
		}
	}
	return 0
}

// Same reports whether two expressions are written alike.
func Same(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Call:
		b, ok := b.(*Call)
		return ok && a.hash == b.hash && a.Name == b.Name && a.Origin == b.Origin && a.Traits&Nondeterministic == 0 &&
			a.Traits == b.Traits && a.Result.Equal(b.Result) && slices.EqualFunc(a.Args, b.Args, Same)
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.Type().Equal(b.Type()) && vector.Compare(a.Value, 0, b.Value, 0) == 0 &&
			(!a.Type().IsFloating() || a.Value.IsNull(0) || bytes.Equal(a.Value.Data, b.Value.Data))
	case *Lambda:
		b, ok := b.(*Lambda)
		if !ok || len(a.Params) != len(b.Params) {
			return false
		}
		renamed := make(map[*Column]Expr, len(a.Params))
		for i, param := range b.Params {
			renamed[param] = a.Params[i]
		}
		return Same(a.Body, Substitute(b.Body, renamed))
	}
	return false
}

// Types returns the types of the expressions.
func Types[E Expr](exprs []E) []types.Type {
	result := make([]types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.Type()
	}
	return result
}

// Upcast returns the expressions as a slice of the interface.
func Upcast[E Expr](exprs []E) []Expr {
	result := make([]Expr, len(exprs))
	for i, e := range exprs {
		result[i] = e
	}
	return result
}

// AnyHas reports whether one of the expressions has any of the traits.
func AnyHas(exprs []Expr, traits Traits) bool {
	return slices.ContainsFunc(exprs, func(e Expr) bool { return Has(e, traits) })
}

// IsLiteral reports whether e is a *Literal.
func IsLiteral(e Expr) bool {
	_, ok := e.(*Literal)
	return ok
}

// Comparison returns term as a relation of a column to literals that are not null, if it is one.
func Comparison(term Expr) (column *Column, relation Relation, values []*vector.Vector, ok bool) {
	call, isCall := term.(*Call)
	if !isCall || call.Relation == NoRelation {
		return nil, NoRelation, nil, false
	}
	relation, args := call.Relation, call.Args
	if mirrored := relation.Mirrored(); mirrored != NoRelation && IsLiteral(args[0]) {
		relation, args = mirrored, []Expr{args[1], args[0]}
	}
	column, ok = args[0].(*Column)
	for _, arg := range args[1:] {
		literal, isLiteral := arg.(*Literal)
		if !ok || !isLiteral || literal.Value.IsNull(0) {
			return nil, NoRelation, nil, false
		}
		values = append(values, literal.Value)
	}
	return column, relation, values, ok
}

// EqualColumns returns the two columns that term equates with =, if it does.
func EqualColumns(term Expr) (a, b *Column, ok bool) {
	call, isCall := term.(*Call)
	if !isCall || call.Relation != Equal {
		return nil, nil, false
	}
	a, _ = call.Args[0].(*Column)
	b, _ = call.Args[1].(*Column)
	return a, b, a != nil && b != nil && a != b && a.Of.Equal(b.Of)
}

// Unwidened returns the integer that e casts to a wider integer, or else e.
func Unwidened(e Expr) Expr {
	call, ok := e.(*Call)
	if !ok || call.Name != "cast" || call.Origin != nil || !call.Result.IsIntegral() {
		return e
	}
	if from := call.Args[0].Type(); from.IsIntegral() && from.Kind < call.Result.Kind {
		return call.Args[0]
	}
	return e
}
