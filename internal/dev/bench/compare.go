package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"

	"github.com/samber/lo"
)

const (
	builtin = "builtin"
	// floorSeconds is the time below which a ratio would be noise.
	floorSeconds = 0.010
)

// line is one form of a query, with each engine's best result for it. An engine without that form has a zero result.
type line struct {
	query
	gleed, polars, duckdb, spark result
	// ratio is Gleed's time over that of the faster peer's built-ins.
	ratio float64
}

func fastest(form string, results ...[]result) result {
	matching := lo.Filter(slices.Concat(results...), func(r result, _ int) bool { return r.Form == form })
	return lo.MinBy(matching, func(a, b result) bool { return a.Seconds < b.Seconds })
}

var endsInOrderBy = regexp.MustCompile(`ORDER BY [^()]*$`)

// disagreement says how an answer differs from a peer's, or returns nil.
func disagreement(q query, got, want result) error {
	isNear := math.Abs(got.Check-want.Check) <= cmp.Or(q.Tolerance, 1e-9)*math.Abs(want.Check)
	if got.Rows == want.Rows && isNear && (got.Head == want.Head || !endsInOrderBy.MatchString(q.SQL)) {
		return nil
	}
	return fmt.Errorf("%s: the answers differ: %+v and %+v", q.Name, got, want)
}

// compare prints a Markdown table, and then each suite's geometric mean.
func compare(ctx context.Context, c config, queries []query, out io.Writer) error {
	if err := prepare(ctx, &c); err != nil {
		return err
	}
	table := newTable(c, out)
	var lines []line
	var disagreements error
	for _, q := range queries {
		results, err := runAll(ctx, c, q)
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
		polars, duckdb := slices.Concat(results["polars"], results["polars-streaming"]), results["duckdb"]
		for _, r := range results["gleed"] {
			disagreements = errors.Join(disagreements, disagreement(q, r, polars[0]), disagreement(q, r, duckdb[0]))
			l := line{q, r, fastest(r.Form, polars), fastest(r.Form, duckdb), fastest(r.Form, results["spark"]), 0}
			l.ratio = max(r.Seconds, floorSeconds) / max(fastest(builtin, polars, duckdb).Seconds, floorSeconds)
			table.add(l)
			lines = append(lines, l)
		}
	}
	printMeans(out, lines)
	if c.chart != "" {
		return errors.Join(disagreements, os.WriteFile(c.chart, chart(lines), 0o644))
	}
	return disagreements
}

func printMeans(out io.Writer, lines []line) {
	lines = lo.Filter(lines, func(l line, _ int) bool { return l.gleed.Form == builtin || l.Suite == "udf" })
	groupOf := func(l line) string { return l.Suite + lo.Ternary(l.gleed.Form == builtin, "", ", as Go functions") }
	_, _ = fmt.Fprintln(out)
	for _, group := range lo.PartitionBy(lines, groupOf) {
		mean := math.Exp(lo.MeanBy(group, func(l line) float64 { return math.Log(l.ratio) }))
		_, _ = fmt.Fprintf(out, "%s: geometric mean %.2f over %d\n", groupOf(group[0]), mean, len(group))
	}
}

func runAll(ctx context.Context, c config, q query) (results map[string][]result, err error) {
	results = map[string][]result{}
	results["gleed"], err = runSelf(ctx, c, q)
	for _, peer := range []string{"polars", "polars-streaming", "duckdb", "spark"} {
		if err == nil && (peer != "spark" || c.spark) {
			results[peer], err = runPeer(ctx, c, peer, q)
		}
	}
	return results, err
}
