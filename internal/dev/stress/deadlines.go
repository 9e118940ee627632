package main

import (
	"fmt"
	"strings"
)

func deadlineCases() []stressCase {
	const texts = "(SELECT id, concat(repeat('a', 2000), id) s FROM range(10000000))"
	queries := [][2]string{
		{"cross-join", "SELECT max(a.id + b.id) FROM range(20000) a CROSS JOIN range(500000) b"},
		{"hot-key-join", "SELECT max(a.id + b.id) FROM range(200000) a JOIN range(500000) b ON a.id % 1 = b.id % 1"},
		{"anti-join", "SELECT count(*) FROM range(200000) a ANTI JOIN range(500000) b ON a.id + b.id < 0"},
		{"range-join", "SELECT max(a.id + b.id) FROM range(9000000) a JOIN range(2000000) b ON hash(a.id) < hash(b.id)"},
		{"planning-ctes", "WITH c0 AS (SELECT id FROM range(1))" +
			chainOf(2000, ", c%[2]d AS (SELECT a.id FROM c%[1]d a JOIN c%[1]d b ON a.id = b.id)") + " TABLE c2000"},
		{"planning-joins", "SELECT count(*) FROM range(999999) t0" +
			chainOf(3000, " JOIN range(999999) t%[2]d ON t%[1]d.id = t%[2]d.id")},
		{"explode", "SELECT max(x) FROM (SELECT explode(sequence(1, 500000)) x FROM range(1000000))"},
		{"levenshtein", "SELECT max(levenshtein(s, reverse(s))) FROM " + texts},
		{"like", "SELECT count_if(s LIKE concat('%', repeat('a_', 500), 'b%')) FROM " + texts},
		{"regexp", "SELECT count_if(s RLIKE '(?=a)a*b') FROM " + texts},
		{"regexp-replace", "SELECT max(length(regexp_replace(s, '(a|b){20}c', ''))) FROM " + texts},
		{"lambda", "SELECT max(aggregate(a, 0L, (n, x) -> n + size(filter(a, y -> y < x)))) " +
			"FROM (SELECT sequence(id, id + 20000) a FROM range(1000000))"},
		{"array-sort", "SELECT max(array_sort(transform(sequence(id, id + 999), x -> hash(x)))[0]) FROM range(10000000)"},
		{"sort", "SELECT max(h) FROM (SELECT hash(id) h FROM range(20000000) ORDER BY h LIMIT 19000000)"},
		{"grouping", "SELECT max(n) FROM (SELECT count(*) n FROM range(30000000) GROUP BY hash(id))"},
		{"window", "SELECT max(w) FROM (SELECT sum(id) OVER (ORDER BY hash(id) ROWS 9 PRECEDING) w FROM range(30000000))"},
		{"window-lists", "SELECT max(size(w)) FROM (SELECT collect_set(id) OVER (ORDER BY id) w FROM range(200000))"},
		{"broadcast", "SELECT /*+ BROADCAST(b) */ count(*) FROM range(99999999) a " +
			"JOIN range(9000000) b ON hash(a.id) = hash(b.id)"},
	}
	var cases []stressCase
	for _, q := range queries {
		cases = append(cases,
			stressCase{name: "deadline-" + q[0], run: query(q[1]), hasDeadline: true},
			stressCase{name: "deadline-" + q[0] + "-ample", run: query(q[1]), hasDeadline: true, ample: true},
		)
	}
	for _, q := range [][2]string{
		{"median", "SELECT median(hash(id)) FROM range(30000000)"},
		{"mode", "SELECT mode(hash(id)) FROM range(20000000)"},
		{"whole-window", "SELECT max(w) FROM " +
			"(SELECT sum(id) OVER (ORDER BY hash(id) % 99999 RANGE 9 PRECEDING) w FROM range(9000000))"},
	} {
		cases = append(cases, stressCase{name: "deadline-" + q[0] + "-ample", run: query(q[1]), hasDeadline: true, ample: true})
	}
	return cases
}

// chainOf repeats a format that takes a number and the next.
func chainOf(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}
