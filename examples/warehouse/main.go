// Warehouse builds a small warehouse in SQL, closes it and opens it again. README.md explains it.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
)

const definitions = `
CREATE DATABASE shop;
USE shop;

CREATE TABLE orders (
  id      bigint NOT NULL,
  city    varchar(20),
  amount  decimal(9, 2) DEFAULT 0 COMMENT 'before tax',
  details variant,
  day     date
) PARTITIONED BY (day);

CREATE FUNCTION with_tax(amount decimal(9, 2), rate decimal(3, 2) DEFAULT 0.1)
  RETURNS decimal(9, 2) RETURN amount * (1 + rate);

CREATE VIEW by_city AS
  SELECT city, sum(with_tax(amount)) AS total, count(details:coupon) AS coupons
  FROM orders GROUP BY city;
`

// loadDay replaces one day's orders, so it can be run again.
const loadDay = `
INSERT OVERWRITE shop.orders PARTITION (day = :day)
SELECT id, city, amount, parse_json(details) FROM :incoming`

func main() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "warehouse")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	build(ctx, folder)
	reopen(ctx, folder)
}

func build(ctx context.Context, folder string) {
	s, err := dataframe.NewSession(dataframe.WithConf(conf.WarehouseDir, folder))
	check(err)
	defer func() { check(s.Close()) }()

	_, err = s.Exec(ctx, definitions)
	check(err)

	load := func(day string, rows ...[]any) error {
		incoming := s.FromRows("id bigint, city string, amount decimal(9, 2), details string", rows)
		_, err := s.Exec(ctx, loadDay, sql.Named("day", day), sql.Named("incoming", incoming))
		return err
	}
	check(load("2025-03-01", []any{1, "Hanoi", 25, `{"coupon": "SPRING"}`}, []any{2, "Hue", 80, `{}`}))
	check(load("2025-03-02", []any{3, "Hanoi", 13, `{"gift": true}`}))

	// A statement that fails changes nothing: the second day keeps its order.
	err = load("2025-03-02", []any{nil, "Hue", 5, `{}`})
	if failure, ok := errors.AsType[*dataframe.Error](err); ok {
		fmt.Println("Refused:", failure.Class)
	}
}

func reopen(ctx context.Context, folder string) {
	s, err := dataframe.NewSession(dataframe.WithConf(conf.WarehouseDir, folder))
	check(err)
	defer func() { check(s.Close()) }()

	tables, err := s.Catalog().ListTables(ctx, "shop")
	check(err)
	for _, table := range tables {
		fmt.Println(table.Name, table.TableType)
	}
	check(s.Table("shop.by_city").OrderBy("city").Show(ctx))

	partitions, err := s.Exec(ctx, "SHOW PARTITIONS shop.orders")
	check(err)
	check(partitions.Show(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
