package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/gleed/gleed/udf"
)

// newRegionFunction returns the function that asks the directory for the region of a postcode.
func newRegionFunction(client *http.Client, directory string) *udf.Function {
	lookUp := func(ctx context.Context, postcode string) (string, error) {
		return fetch(ctx, client, directory+"/regions/"+url.PathEscape(postcode))
	}
	return udf.New("region", lookUp).
		Concurrency(8).
		RateLimit(100).
		Timeout(500 * time.Millisecond).
		Retry(5).
		Memoize(10_000)
}

func fetch(ctx context.Context, client *http.Client, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", udf.Permanent(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()

	switch status := response.StatusCode; {
	case status == http.StatusOK:
		body, err := io.ReadAll(response.Body)
		return string(body), err
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return "", errors.New(response.Status)
	default:
		return "", udf.Permanent(errors.New(response.Status))
	}
}
