// Package spark runs the same DataFrame program on a Spark cluster, Go functions included.
//
//	func main() {
//		spark.Serve(mask, score)
//		s, err := spark.Connect(ctx, "sc://host:15002")
//		...
//	}
//
// It needs Spark Connect 4.1 or later. docs/spark.md says what executors need, and what differs from the embedded engine.
package spark

import (
	"context"
	"errors"

	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/connect"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/udf"
)

// Connect returns a session whose plans run on a Spark cluster: "sc://host:15002/;token=…". The context is for
// connecting only.
func Connect(ctx context.Context, url string, opts ...dataframe.Option) (*dataframe.Session, error) {
	backend, err := connect.Open(ctx, url)
	if err != nil {
		return nil, errs.Public(err)
	}
	s, err := dataframe.NewSession(append([]dataframe.Option{using[dataframe.Option](backend)}, opts...)...)
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return s, nil
}

// using makes an option without naming the type of its parameter, which package dataframe keeps to itself.
func using[O ~func(P), P backend.Options](backend backend.Backend) O {
	return func(options P) { options.UseCluster(backend) }
}

// Serve lists the functions that executors may run. It is main's first statement: on an executor it serves and exits,
// and anywhere else it returns at once. Code travels but memory does not, so pass values with udf.Factory and Bind.
func Serve(fns ...*udf.Function) {
	worker.Serve(lo.Map(fns, func(f *udf.Function, _ int) *userfunc.Function { return (*userfunc.Function)(f) }))
}
