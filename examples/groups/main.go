// Groups applies Go functions to groups: a z-score, an interpolation, a geometric mean and a skewed group. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/pandasudf"
)

func interpolate(g pandasudf.Frame) pandasudf.Frame {
	return g.With("value", g.Col("value").Interpolate())
}

func addZ(g pandasudf.Frame) pandasudf.Frame {
	value := g.Col("value")
	return g.With("z", value.Sub(value.Mean()).Div(value.Std()).Round(2))
}

var geomean = groupby.Aggregate("geomean", "double", func(value pandasudf.Series) float64 {
	return math.Exp(value.Log().Mean())
})

type logs struct{ Sum, N float64 }

// foldedGeomean never holds a group's rows, and all workers share one group.
var foldedGeomean = groupby.Fold("folded_geomean", "double",
	func(l logs, values []float64) logs {
		for _, value := range values {
			l = logs{l.Sum + math.Log(value), l.N + 1}
		}
		return l
	},
	func(a, b logs) logs { return logs{a.Sum + b.Sum, a.N + b.N} },
	func(l logs) float64 { return math.Exp(l.Sum / l.N) })

func main() {
	ctx := context.Background()
	s, err := dataframe.NewSession()
	check(err)
	defer func() { check(s.Close()) }()

	readings := s.FromRows("sensor string, hour int, value double", [][]any{
		{"a", 4, 8.0}, {"a", 1, 2.0}, {"a", 3, nil}, {"a", 2, nil}, {"b", 1, 1.0}, {"b", 2, 10.0}, {"b", 3, 100.0},
	})
	filled := readings.GroupBy("sensor").OrderBy("hour").ApplyInBatches(interpolate, "sensor string, hour int, value double")
	scored := filled.GroupBy("sensor").ApplyInBatches(addZ, "sensor string, hour int, value double, z double")
	check(scored.OrderBy("sensor", "hour").Show(ctx))

	means := readings.GroupBy("sensor").Agg(F.Avg("value").Alias("mean"), F.Round(geomean.Call("value"), 2).Alias("geomean"))
	check(means.OrderBy("sensor").Show(ctx))

	// Nine rows in ten have one key.
	skewed := s.Range(0, 1_000_000).SelectExpr("if(id % 10 = 0, id % 1000, -1) AS sensor", "double(id % 7 + 1) AS value").GroupBy("sensor")
	for _, mean := range []F.Column{geomean.Call("value"), foldedGeomean.Call("value")} {
		profile, err := skewed.Agg(mean).Profile(ctx)
		check(err)
		fmt.Printf("%s: %q\n", profile.Functions[0].Name, profile.Advice)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
