package functions_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

func Example() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	fmt.Println(s.FromRows("memo string, amount int", [][]any{{"rent, may!", 700}}).Select(
		F.RegexpReplace(F.Upper("memo"), "[^A-Z ]", "").Alias("memo"),
		F.When(F.Col("amount").Gt(500), "large").Otherwise("small").Alias("size"),
	).First(context.Background()))
	// Output: Row(memo="RENT MAY", size="large") <nil>
}
