// Lakehouse keeps a slowly changing dimension and a daily upsert in Delta tables, and travels back in time. README.md
// explains it.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

const definitions = `
CREATE TABLE customers (id bigint NOT NULL, city string NOT NULL, since date NOT NULL, until date) USING delta;
CREATE TABLE orders (id bigint NOT NULL, customer bigint, placed date, status string, amount int) USING delta`

// keepHistory has two source rows for a customer who moved: one closes the current row, and one without a key adds the next.
const keepHistory = `
MERGE INTO customers c
USING (
  SELECT id AS key, id, city FROM :seen
  UNION ALL
  SELECT NULL, s.id, s.city FROM :seen s JOIN customers c ON c.id = s.id AND c.until IS NULL AND c.city != s.city
) s
ON c.id = s.key AND c.until IS NULL
WHEN MATCHED AND c.city != s.city THEN UPDATE SET until = date(:day)
WHEN NOT MATCHED THEN INSERT (id, city, since) VALUES (s.id, s.city, date(:day))`

// revenue counts each order for the city that its customer lived in on the day that it was placed.
const revenue = `
SELECT city, sum(amount) AS revenue
FROM :orders o JOIN customers c ON c.id = o.customer AND placed >= since AND (placed < until OR until IS NULL)
WHERE status = 'paid'
GROUP BY city ORDER BY city`

// delivery is what arrives on one day: the customers as they are then, and the orders that are new or have changed.
type delivery struct {
	number            int64
	day               string
	customers, orders [][]any
}

var deliveries = []delivery{
	{
		number: 1, day: "2025-03-01", customers: [][]any{{1, "Hanoi"}, {2, "Hue"}},
		orders: [][]any{{10, 1, "2025-03-01", "paid", 25}, {11, 2, "2025-03-01", "open", 80}},
	},
	{
		number: 2, day: "2025-03-02", customers: [][]any{{1, "Da Nang"}, {2, "Hue"}},
		orders: [][]any{{11, 2, "2025-03-01", "paid", 80}, {12, 1, "2025-03-02", "paid", 13}},
	},
}

func main() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lakehouse")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	s, err := dataframe.NewSession(dataframe.WithConf(conf.WarehouseDir, folder))
	check(err)
	defer func() { check(s.Close()) }()

	_, err = s.Exec(ctx, definitions)
	check(err)
	for _, d := range deliveries {
		check(loadCustomers(ctx, s, d))
		check(loadOrders(ctx, s, d))
	}
	check(loadOrders(ctx, s, deliveries[0])) // It comes a second time, and changes nothing.

	fmt.Println("Customers:")
	check(s.Table("customers").OrderBy("id", "since").Show(ctx))
	showRevenue(ctx, s, "now", s.Table("orders"))
	showRevenue(ctx, s, "after the first day", s.SQL("SELECT * FROM orders VERSION AS OF 1"))

	_, err = s.Exec(ctx, "DELETE FROM orders WHERE amount > 20") // A mistake.
	check(err)
	history, err := s.Exec(ctx, "RESTORE orders TO VERSION AS OF 2; DESCRIBE HISTORY orders")
	check(err)
	check(history.Select("version", "operation").Show(ctx))
	showRevenue(ctx, s, "after the restore", s.Table("orders"))
}

func loadCustomers(ctx context.Context, s *dataframe.Session, d delivery) error {
	seen := s.FromRows("id bigint, city string", d.customers)
	_, err := s.Exec(ctx, keepHistory, sql.Named("seen", seen), sql.Named("day", d.day))
	return err
}

func loadOrders(ctx context.Context, s *dataframe.Session, d delivery) error {
	changed := s.FromRows("id bigint, customer bigint, placed string, status string, amount int", d.orders).
		SelectExpr("id", "customer", "date(placed) AS placed", "status", "amount")
	return changed.SaveAsTable(ctx, "orders", dfio.Mode(dfio.Upsert), dfio.Key("id"), dfio.Txn("daily orders", d.number))
}

func showRevenue(ctx context.Context, s *dataframe.Session, when string, orders *dataframe.DataFrame) {
	fmt.Printf("Revenue %s:\n", when)
	check(s.SQL(revenue, sql.Named("orders", orders)).Show(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
