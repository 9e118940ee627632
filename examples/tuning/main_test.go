package main

import (
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestThePlansAreAsThePageSays(t *testing.T) {
	const plan = `\n== Physical Plan ==\n`
	frametest.WantPrinted(t, main,
		`# Narrow`+plan+`(.*(Project|Filter|Range).*\n)+\n`,
		`# Wide`+plan+`HashAggregate.*\n.*Exchange hashpartitioning.*adaptive\n.*partial_sum`,
		`# Repartition`+plan+`Exchange hashpartitioning\(shop#\d+, 4\)`,
		`# Coalesce`+plan+`Coalesce 4\n.*Project`,
		`4 partitions of 180000 to 360000 rows`,
		`# Shuffled join`+plan+`ShuffledHashJoin`,
		`# Broadcast join`+plan+`BroadcastHashJoin.*\n:- Project`,
		`# Cached`+plan+`Filter.*\n.*InMemoryTableScan.*\n\n`)
}
