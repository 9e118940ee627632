package window_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
)

func Example() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	lastTwo := window.OrderBy("id").RowsBetween(-1, window.CurrentRow)
	var sums []int
	err = s.Range(1, 5).Select(F.Sum("id").Over(lastTwo)).CollectInto(context.Background(), &sums)
	fmt.Println(sums, err)
	// Output: [1 3 5 7] <nil>
}
