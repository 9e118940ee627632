package udf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

const benchRows = 1 << 20

// beside times fn in a plain loop, and as a row function in a whole action on one thread. Like the loop, an action
// that only counts the results reuses their memory; one that keeps them allocates it.
func beside[T any](b *testing.B, fn func(T) T, value func(i int) T) {
	type record struct{ X T }
	in, out := make([]record, benchRows), make([]T, benchRows)
	for i := range in {
		in[i].X = value(i)
	}
	df := frametest.Session(b, dataframe.WithConf(conf.Threads, 1)).FromStructs(in)
	perRow := func(name string, run func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchRows, "ns/row")
		})
	}
	perRow("loop", func() error {
		for i := range in {
			out[i] = fn(in[i].X)
		}
		return nil
	})
	for _, f := range []struct {
		name string
		*udf.Function
	}{{"Func1", udf.Func1("f", fn)}, {"New", udf.New("f", fn)}, {"reflection", udf.New("f", func(x ...T) T { return fn(x[0]) })}} {
		perRow(f.name, func() error {
			_, err := df.Agg(F.Count(f.Call("x"))).Profile(b.Context())
			return err
		})
		perRow(f.name+"-kept", func() error {
			_, err := df.Select(f.Call("x")).Profile(b.Context())
			return err
		})
	}
}

func BenchmarkFloat64(b *testing.B) {
	beside(b, func(x float64) float64 { return x*1.2 + 3 }, func(i int) float64 { return float64(i) })
}

func BenchmarkShortString(b *testing.B) {
	beside(b, func(s string) string { return strings.TrimPrefix(s, "VN-") }, func(i int) string { return fmt.Sprintf("VN-%012d", i) })
}
