package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/samber/lo"
)

// floorSeconds is the time below which a ratio would be noise.
const floorSeconds = 0.010

func ratio(gleed, peer float64) float64 { return max(gleed, floorSeconds) / max(peer, floorSeconds) }

// best returns the fastest time among the forms whose names start with form, or infinity.
func best(results []result, form string) float64 {
	seconds := math.Inf(1)
	for _, r := range results {
		if strings.HasPrefix(r.Form, form) {
			seconds = min(seconds, r.Seconds)
		}
	}
	return seconds
}

func milliseconds(seconds float64) string {
	return lo.Ternary(math.IsInf(seconds, 1), "", fmt.Sprintf("%.0f", 1000*seconds))
}

// disagreement says how an answer differs from a peer's, or returns nil.
func disagreement(q query, got, want result) error {
	sorted := strings.Contains(q.SQL, "FROM tx ORDER BY")
	if got.Rows == want.Rows && math.Abs(got.Check-want.Check) <= 1e-9*math.Abs(want.Check) && (!sorted || got.Head == want.Head) {
		return nil
	}
	return fmt.Errorf("%s: the answers differ: %+v and %+v", q.Name, got, want)
}

// compare prints a Markdown table. Its ratio is Gleed's time over that of the faster peer's built-ins.
func compare(ctx context.Context, c config, queries []query, out io.Writer) error {
	if err := prepare(ctx, &c); err != nil {
		return err
	}
	peers, header := []string{"polars", "duckdb"}, []string{"Query", "Form", "Gleed ms", "Polars ms", "DuckDB ms"}
	if c.spark {
		peers, header = append(peers, "spark"), append(header, "Spark ms")
	}
	if header = append(header, "Ratio"); c.oneCore {
		header = append(header, "Speed-up over one core")
	}
	printRow := func(cells []string) { _, _ = fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | ")) }
	printRow(header)
	printRow(lo.Map(header, func(_ string, i int) string { return lo.Ternary(i < 2, "---", "--:") }))

	var disagreements error
	logRatios := map[string][]float64{}
	for _, q := range queries {
		results, err := runAll(ctx, c, q, peers)
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
		faster := min(best(results["polars"], "builtin"), best(results["duckdb"], "builtin"))
		for _, r := range results["gleed"] {
			disagreements = errors.Join(disagreements, disagreement(q, r, results["polars"][0]), disagreement(q, r, results["duckdb"][0]))
			cells := []string{q.Name, r.Form, milliseconds(r.Seconds)}
			for _, peer := range peers {
				cells = append(cells, milliseconds(best(results[peer], r.Form)))
			}
			if cells = append(cells, fmt.Sprintf("%.2f", ratio(r.Seconds, faster))); c.oneCore {
				cells = append(cells, fmt.Sprintf("%.2f", r.SpeedUp))
			}
			if printRow(cells); r.Form == "builtin" {
				logRatios[q.Suite] = append(logRatios[q.Suite], math.Log(ratio(r.Seconds, faster)))
			}
		}
	}
	for _, suite := range lo.Uniq(lo.Map(queries, func(q query, _ int) string { return q.Suite })) {
		_, _ = fmt.Fprintf(out, "\n%s: geometric mean %.2f over %d queries", suite, math.Exp(lo.Mean(logRatios[suite])), len(logRatios[suite]))
	}
	_, _ = fmt.Fprintln(out)
	return disagreements
}

func runAll(ctx context.Context, c config, q query, peers []string) (results map[string][]result, err error) {
	results = map[string][]result{}
	results["gleed"], err = runSelf(ctx, c, q)
	for _, peer := range peers {
		if err == nil {
			results[peer], err = runPeer(ctx, c, peer, q)
		}
	}
	return results, err
}
