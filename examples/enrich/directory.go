package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// leastGap is the directory's rate limit, as the time between two requests.
const leastGap = 2 * time.Millisecond

// directory stands for somebody else's service. It listens on loopback.
type directory struct {
	*httptest.Server
	isComplete atomic.Bool

	mutex       sync.Mutex
	lastRequest time.Time
	requests    map[int]int // by postcode
}

func startDirectory() *directory {
	d := &directory{requests: map[int]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /regions/{postcode}", d.serveRegion)
	d.Server = httptest.NewServer(mux)
	return d
}

func (d *directory) serveRegion(w http.ResponseWriter, r *http.Request) {
	postcode, err := strconv.Atoi(strings.TrimPrefix(r.PathValue("postcode"), "P"))
	isAdmitted, isFirst := d.admit(postcode)
	switch {
	case !isAdmitted:
		w.WriteHeader(http.StatusTooManyRequests)
	case err != nil || postcode == 13:
		w.WriteHeader(http.StatusBadRequest)
	case postcode == 19 && !d.isComplete.Load():
		w.WriteHeader(http.StatusNotFound)
	case isFirst && postcode == 7:
		<-r.Context().Done()
	case isFirst && postcode%4 == 0:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, []string{"north", "south"}[postcode&1])
	}
}

func (d *directory) admit(postcode int) (isAdmitted, isFirst bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if time.Since(d.lastRequest) < leastGap {
		return false, false
	}
	d.lastRequest = time.Now()
	d.requests[postcode]++
	return true, d.requests[postcode] == 1
}
