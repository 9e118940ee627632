package analyze

import (
	"fmt"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// maxPlaceRunes is how much of a long expression an error shows.
const maxPlaceRunes = 200

// place implements expr.Place.
type place struct {
	analyzer *analyzer
	written  unresolved.Expr
	site     *unresolved.Site
}

func (p *place) Describe() (expression, site string) {
	text := (&namer{analyzer: p.analyzer, forFailure: true}).text(p.written)
	if shown := fmt.Sprintf("%.*s", maxPlaceRunes, text); shown != text {
		text = shown + "..."
	}
	return text, p.site.String()
}

// placed returns value such that its failure at run time names what was written, and the step being analyzed.
func (a *analyzer) placed(value expr.Expr, written unresolved.Expr) expr.Expr {
	if !expr.Has(value, expr.Unplaced) {
		return value
	}
	return expr.Placed(value, &place{a, written, a.site})
}

// enterSite makes site that of the step being analyzed, if it is known, and returns the one to go back to.
func (a *analyzer) enterSite(site *unresolved.Site) (outer *unresolved.Site) {
	outer = a.site
	if site != nil {
		a.site = site
	}
	return outer
}
