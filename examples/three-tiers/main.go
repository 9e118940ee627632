// Three-tiers runs one logic as built-ins, a batch function and a row function, and measures each. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func main() {
	ctx := context.Background()
	var last *dataframe.Profile
	s, err := dataframe.NewSession(dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) { last = p }))
	check(err)
	defer func() { check(s.Close()) }()

	// The rows are cached first, so that making them is not timed.
	accounts := s.Range(0, 2_000_000).SelectExpr("concat(' acc', id, ' ') AS account").Cache()
	_, err = accounts.Count(ctx)
	check(err)

	builtIn := F.Concat(F.Lit("VN-"), F.Upper(F.Trim("account")))
	batch := pandasudf.Scalar("batch", "string", func(account pandasudf.Series) pandasudf.Series {
		return account.Trim().Upper().Prepend("VN-")
	})
	row := udf.Func1("row", func(account string) string {
		return "VN-" + strings.ToUpper(strings.Trim(account, " "))
	})

	measure := func(tier string, normalized F.Column) {
		answer, err := accounts.Agg(F.Max(normalized)).First(ctx)
		check(err)
		var calls int64
		for _, function := range last.Functions {
			calls += function.Calls
		}
		fmt.Printf("%-8s %s %8d calls %8s\n", tier, answer.Values()[0], calls, last.Elapsed.Round(time.Millisecond))
	}
	measure("built-in", builtIn)
	measure("batch", batch.Call("account"))
	measure("row", row.Call("account"))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
