package conformance_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/conformance"
	"github.com/gleed/gleed/internal/dev/frametest"
)

// These cases are apart from the others since, with the optimizer off, their comma joins are huge cross products.
func TestAnalyticQueriesJoinByKeys(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("testdata", "analytic.jsonl"))
	check(t, err)
	cases, err := conformance.Read(strings.NewReader(string(text)))
	check(t, err)
	s := frametest.Session(t)
	for _, c := range cases {
		plan, err := s.SQL(c.SQL).Explain(t.Context(), dataframe.Simple)
		check(t, err)
		// A scalar subquery is one row, which a loop joins best.
		plan = strings.ReplaceAll(plan, "BroadcastNestedLoopJoin LeftSingle", "Scalar")
		if !strings.Contains(plan, "HashJoin") || strings.Contains(plan, "NestedLoop") || strings.Contains(plan, "Cartesian") {
			t.Errorf("%s\n%s", c.SQL, plan)
		} else if problem := run(t, s.NewSession(), nil, &c); problem != "" {
			t.Errorf("%s\n%s", c.SQL, problem)
		}
	}
}

func TestDisjunctionFiltersBothSidesOfAJoin(t *testing.T) {
	const query = "SELECT * FROM range(9) a, range(99) b WHERE a.id = 1 AND b.id = 2 OR a.id = 3 AND b.id = 4"
	plan, err := frametest.Session(t).SQL(query).Explain(t.Context(), dataframe.Simple)
	check(t, err)
	if _, inputs, _ := strings.Cut(plan, "Join"); strings.Count(inputs, "Filter") != 2 {
		t.Error(plan)
	}
}
