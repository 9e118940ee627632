package udf_test

import (
	"context"
	"fmt"
	"log"
	"strconv"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/udf"
)

func Example() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	mask := udf.Func1("mask", func(account string) string { return account[:2] + "****" + account[len(account)-3:] })
	parse := udf.Try1("parse", strconv.Atoi)
	rows, err := s.FromRows("account string, branch string", [][]any{{"0123456789", "12"}, {nil, "7"}}).
		Select(mask.Call("account").Alias("account"), parse.Call("branch").Alias("branch")).
		Collect(context.Background())
	fmt.Println(rows, err)
	// Output: [Row(account="01****789", branch=12) Row(account=NULL, branch=7)] <nil>
}
