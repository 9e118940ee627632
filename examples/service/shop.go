package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

// shop builds the queries. It knows nothing of HTTP, so a test can compare its frames.
type shop struct {
	session *dataframe.Session
	orders  *dataframe.DataFrame
}

// newShop sorts the orders by their key, which lets a lookup skip all the cached blocks but one.
func newShop(ctx context.Context, s *dataframe.Session, orders *dataframe.DataFrame) (*shop, error) {
	cached := orders.Sort("id").Cache()
	// This fills the cache now, so that no request has to.
	if _, err := cached.Count(ctx); err != nil {
		return nil, err
	}
	return &shop{session: s, orders: cached}, nil
}

func (s *shop) order(id int64) *dataframe.DataFrame {
	return s.orders.Filter(F.Col("id").Eq(id))
}

func (s *shop) revenue(cities []string, since time.Time) *dataframe.DataFrame {
	return s.session.SQL(`
		SELECT city, count(*) AS orders, sum(amount) AS revenue
		FROM :orders
		WHERE city IN (:cities) AND day >= date(:since)
		GROUP BY city
		ORDER BY city`,
		sql.Named("orders", s.orders), sql.Named("cities", cities), sql.Named("since", since))
}
