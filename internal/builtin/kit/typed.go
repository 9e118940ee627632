package kit

import "github.com/gleed/gleed/internal/types"

// Typed refuses an untyped null where p would take one.
func Typed(p Param) Param {
	return Param{Wants: p.Wants, Accept: func(t types.Type, ansi bool) (types.Type, bool) {
		to, ok := p.Accept(t, ansi)
		return to, ok && t.Kind != types.KindVoid
	}}
}
