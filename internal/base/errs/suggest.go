package errs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const maxSuggestions = 5

// Suggest returns a sentence, with a leading space, that lists the candidates nearest to name.
// It is empty if there are no candidates.
func Suggest(name string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	distance := make(map[string]int, len(candidates))
	var nearest []string
	for _, candidate := range candidates {
		if _, seen := distance[candidate]; !seen {
			distance[candidate] = levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
			nearest = append(nearest, candidate)
		}
	}
	slices.SortStableFunc(nearest, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return " Did you mean one of `" + strings.Join(nearest[:min(len(nearest), maxSuggestions)], "`, `") + "`?"
}
