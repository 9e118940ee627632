package analyze

import (
	"slices"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

var comparisons = []string{"=", "==", "!=", "<=>", "<", "<=", ">", ">=", "in", "between"}

// declareLengths notes the char(n) and varchar(n) of a table that keeps its own definition.
func (a *analyzer) declareLengths(s *scope, fields []types.Field) {
	for i, f := range fields {
		if f.Type.Declared() != f.Type.String() {
			s.attributes[i].declared, a.hasLengths = &fields[i], true
		}
	}
}

// padChars makes a comparison of a char(n) column with constants, or with others of its kind, ignore its padding.
func (b *block) padChars(call *unresolved.Call, written []unresolved.Expr, args []expr.Expr) {
	if len(b.stored) == 0 && !b.hasLengths || call.User != nil || !slices.Contains(comparisons, call.Name) {
		return
	}
	lengths, hasChar := make([]int, len(args)), false
	for i, arg := range args {
		if lengths[i] = b.charLength(written[i]); lengths[i] >= 0 {
			hasChar = true
			continue
		}
		value := b.binder().Constant(arg)
		switch {
		case value != nil && value.IsNull(0):
		case value != nil && value.Type.Kind == types.KindString:
			lengths[i] = utf8.RuneCount(value.Bytes(0))
		default:
			return
		}
	}
	for i, length := range lengths {
		if longest := slices.Max(lengths); hasChar && length >= 0 && length < longest {
			args[i] = b.mustCall("rpad", args[i], expr.Int(int32(longest)))
		}
	}
}

// charLength returns n if e names a column or a field that was declared as char(n), and otherwise -1.
func (b *block) charLength(e unresolved.Expr) int {
	name, ok := e.(*unresolved.Name)
	if !ok {
		return -1
	}
	found, rest, _, _ := b.lookUp(name)
	if found == nil || found.origin.declared == nil {
		return -1
	}
	t := found.origin.declared.Type
	for _, part := range rest {
		field, _ := lo.Find(t.Fields, func(f types.Field) bool { return t.Kind == types.KindStruct && sameName(f.Name, part) })
		t = field.Type
	}
	if t.Bound != types.Char {
		return -1
	}
	return int(t.Length)
}
