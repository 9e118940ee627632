package text_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/eval"
)

func BenchmarkKernels(b *testing.B) {
	const rows = 4096
	words, memos := strings.Fields("pay rent for the hall loan gift school fee hold cash"), vector.New(types.String, 0)
	for range rows {
		word := func() string { return words[rand.N(len(words))] }
		memos.AppendString(fmt.Sprintf("%*s%s %s, hd%d. %s", rand.N(3), "", word(), word(), rand.N(1_000_000), word()))
	}
	env, memo := runenv.Default(), expr.NewColumn("memo", types.String)
	for name, more := range map[string][]expr.Expr{
		"upper": nil, "trim": nil, "length": nil, "concat": {expr.String("-x")}, "contains": {expr.String("loan")},
		"substring": {expr.Int(3), expr.Int(8)}, "like": {expr.String("p%hd1%")}, "split": {expr.String(" ")},
		"regexp_replace": {expr.String("[^a-z0-9]+"), expr.String(" ")}, "regexp_extract": {expr.String("hd([0-9]+)")},
	} {
		b.Run(name, func(b *testing.B) {
			call, err := builtin.NewBinder(env, name).Call(name, append([]expr.Expr{memo}, more...)...)
			if err != nil {
				b.Fatal(err)
			}
			program, err := eval.Compile(env, []*expr.Column{memo}, call)
			for err == nil && b.Loop() {
				_, err = program.Eval(&vector.Batch{Rows: rows, Columns: []*vector.Vector{memos}})
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
