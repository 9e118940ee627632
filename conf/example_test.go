package conf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
)

func ExampleConf_Set() {
	s, err := dataframe.NewSession()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	if err := s.Conf().Set(conf.ANSIEnabled, false); err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.SQL("SELECT 1 / 0 AS quotient").First(context.Background()))
	// Output: Row(quotient=NULL) <nil>
}
