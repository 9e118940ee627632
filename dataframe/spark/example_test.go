package spark_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/dataframe/spark"
	"github.com/gleed/gleed/udf"
)

func Example() {
	square := udf.Func1("square", func(n int64) int64 { return n * n })
	spark.Serve(square)

	ctx := context.Background()
	s, err := spark.Connect(ctx, "sc://localhost:15002")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	fmt.Println(s.Range(0, 4).Select(square.Call("id")).Collect(ctx))
}
