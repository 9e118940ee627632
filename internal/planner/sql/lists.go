package sql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// listParameter takes (?) or (:name) if its value is a slice, which then stands for the values of an IN.
func (p *parser) listParameter() (list *unresolved.Literal, ok bool) {
	first, used := p.at, p.parametersUsed
	if p.accept("(") && p.sees("?", ":") {
		list, ok = p.findParameter().Value.(*unresolved.Literal)
	}
	if !ok || list.Value.Type.Kind != types.KindArray || list.Value.IsNull(0) || !p.accept(")") {
		p.at, p.parametersUsed = first, used
		return nil, false
	}
	names := lo.Map(list.Elements(), func(value unresolved.Expr, i int) string {
		return ":" + p.nameParameter(fmt.Sprintf("%d_%d", first, i), value)
	})
	p.references++
	p.replace(first, " ("+cmp.Or(strings.Join(names, ", "), "SELECT NULL WHERE false")+")")
	return list, true
}
