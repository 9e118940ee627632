package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/dftest"
)

func newTestShop(t *testing.T, opts ...dataframe.Option) *shop {
	s, err := dataframe.NewSession(opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	orders := s.FromRows("id long, city string, day date, amount decimal(8,2)", [][]any{
		{1, "Hue", "2024-01-01", 10},
		{2, "Hue", "2024-02-01", 2.50},
		{3, "Hue", "2024-02-02", "0.25"},
		{4, "Hanoi", "2024-02-01", 7},
	})
	shop, err := newShop(t.Context(), s, orders)
	if err != nil {
		t.Fatal(err)
	}
	return shop
}

func TestRevenue(t *testing.T) {
	shop := newTestShop(t)
	got := shop.revenue([]string{"Hue", "Vinh"}, time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC))
	want := shop.session.FromRows("city string, orders long, revenue decimal(18,2)", [][]any{{"Hue", 2, 2.75}})
	dftest.Equal(t, got, want)
}

func get(ctx context.Context, handler http.Handler, target string) string {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, target, nil))
	return fmt.Sprint(response.Code, " ", strings.TrimSpace(response.Body.String()))
}

func TestConcurrentRequests(t *testing.T) {
	var queries metrics
	handler := routes(newTestShop(t, dataframe.WithProfiles(queries.record)), &queries)
	var clients sync.WaitGroup
	for range 10 {
		for target, want := range map[string]string{
			"/orders/2": `200 {"id":2,"city":"Hue","day":"2024-02-01","amount":2.50}`,
			"/orders/9": "404 not found",
			"/orders/x": "400 the id must be a whole number",

			"/revenue?since=2024-01-01&city=Hanoi&city=')--": `200 [{"city":"Hanoi","orders":1,"revenue":7.00}]`,
			"/revenue?since=2024-01-01":                      "200 []",
		} {
			clients.Go(func() {
				if got := get(t.Context(), handler, target); got != want {
					t.Errorf("%s gave %s, want %s", target, got, want)
				}
			})
		}
	}
	clients.Wait()

	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if got := get(late, handler, "/orders/2"); got != "504 the query took too long" {
		t.Errorf("after the deadline, got %s", got)
	}
	const want = "200 gleed_actions_total 42\ngleed_action_failures_total 1\n"
	if got := get(t.Context(), handler, "/metrics"); !strings.HasPrefix(got, want) {
		t.Errorf("the metrics are %s", got)
	}
}

func TestMadeUpOrders(t *testing.T) {
	shop := newTestShop(t)
	dftest.Equal(t, madeUpOrders(shop.session, 5).Offset(4),
		shop.session.FromRows("id long, city string, day date, amount decimal(8,2)", [][]any{{4, "Hue", "2024-01-05", 1}}))
}
