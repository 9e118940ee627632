package optimize

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/samber/lo"
)

func TestDocumentedRulesAreTheRules(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)` \\|").FindAllStringSubmatch(string(page), -1)
	documented := lo.Map(rows, func(row []string, _ int) string { return row[1] })
	rules := slices.Concat(preparing, rewriting, narrowing, splitting, finishing)
	names := lo.Uniq(lo.Map(rules, func(r rule, _ int) string { return r.name }))
	if !slices.Equal(documented, names) {
		t.Errorf("the docs list %q, but the rules are %q", documented, names)
	}
}
