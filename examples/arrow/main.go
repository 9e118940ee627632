// Arrow moves tables between Arrow and Gleed, and shows what happens to a type that Spark lacks. README.md explains it.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
)

// shops stands for a table from elsewhere, such as ADBC or Flight.
func shops() arrow.Table {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "shop", Type: arrow.BinaryTypes.String},
		{Name: "visitors", Type: arrow.PrimitiveTypes.Uint32, Nullable: true},
		{Name: "opens", Type: arrow.FixedWidthTypes.Time32s},
	}, nil)
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{
		`[{"shop": "north", "visitors": 120, "opens": "08:30:00"}, {"shop": "south", "visitors": null, "opens": "10:00:00"}]`,
	})
	check(err)
	return table
}

func main() {
	ctx := context.Background()
	var warnings strings.Builder
	s, err := dataframe.NewSession(dataframe.WithLogger(slog.New(slog.NewTextHandler(&warnings, nil))))
	check(err)
	defer func() { check(s.Close()) }()
	table := shops()
	defer table.Release()

	df := s.FromTable(table)
	check(df.Show(ctx))
	back, err := df.ToTable(ctx)
	check(err)
	defer back.Release()
	for _, field := range back.Schema().Fields() {
		fmt.Println(field.Name, "comes back as", field.Type)
	}

	profile, err := df.Profile(ctx)
	check(err)
	fmt.Println("advice:", profile.Advice)
	fmt.Println("the log names the column:", strings.Contains(warnings.String(), "opens"))

	check(s.Conf().Set(conf.ArrowFallbackEnabled, false))
	_, err = s.FromTable(table).Collect(ctx)
	fmt.Println("without the fallback:", err)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
