package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/gleed/gleed/dataframe"
)

// deadline is how long a query may take.
const deadline = 2 * time.Second

func routes(shop *shop, queries *metrics) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /orders/{id}", asJSON(func(ctx context.Context, r *http.Request) (dataframe.Row, error) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if err != nil {
			return dataframe.Row{}, badRequest("the id must be a whole number")
		}
		return shop.order(id).First(ctx)
	}))
	mux.Handle("GET /revenue", asJSON(func(ctx context.Context, r *http.Request) ([]dataframe.Row, error) {
		query := r.URL.Query()
		since, err := time.Parse(time.DateOnly, query.Get("since"))
		if err != nil {
			return nil, badRequest("since must be a date, such as 2024-01-31")
		}
		return shop.revenue(query["city"], since).Collect(ctx)
	}))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, queries.text(shop.session.Stats()))
	})
	return mux
}

// badRequest is an error whose text is meant for the client.
type badRequest string

func (b badRequest) Error() string { return string(b) }

// asJSON runs a query until its deadline, or until the client has gone, and sends the result.
func asJSON[T any](query func(context.Context, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), deadline)
		defer cancel()
		result, err := query(ctx, r)
		if err != nil {
			sendError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(result); err != nil {
			slog.WarnContext(ctx, "the answer was not sent", "error", err)
		}
	}
}

// sendError keeps the engine's messages for the log, since they may quote data.
func sendError(w http.ResponseWriter, err error) {
	mistake, isMistake := errors.AsType[badRequest](err)
	switch {
	case isMistake:
		http.Error(w, mistake.Error(), http.StatusBadRequest)
	case errors.Is(err, sql.ErrNoRows):
		http.Error(w, "not found", http.StatusNotFound)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		http.Error(w, "the query took too long", http.StatusGatewayTimeout)
	default:
		slog.Error("a query failed", "error", err)
		http.Error(w, "the query failed", http.StatusInternalServerError)
	}
}
