package cloud_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
	_ "github.com/gleed/gleed/io/cloud"
)

func Example() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	fmt.Println(s.Read(dfio.Parquet("s3://your-bucket/orders/?region=eu-west-1")).Count(context.Background()))
}
