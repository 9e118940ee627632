package io_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

func ExampleCSV() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	upload := strings.NewReader("code;price\n007;1,50\n012;20,25\n")
	fmt.Println(s.Read(dfio.CSV("prices.csv", dfio.Reader(upload))).Collect(context.Background()))
	// Output: [Row(code="007", price=1.5) Row(code="012", price=20.25)] <nil>
}
