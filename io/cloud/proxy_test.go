package cloud_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
)

type operation string

const (
	reading  operation = "read" // an object, or its attributes
	listing  operation = "list"
	writing  operation = "write" // the request that makes an object appear
	copying  operation = "copy"
	deleting operation = "delete"
	other    operation = "other" // such as a part of an upload
)

type request struct {
	operation
	bucket, key string
}

func (r request) isChange() bool {
	return r.operation == writing || r.operation == copying || r.operation == deleting
}

// A rule answers a request. forward has the emulator carry it out, even if the client has gone, and returns its answer.
type rule func(r request, forward func() answer) answer

// answer is nil to cut the connection.
type answer = *httptest.ResponseRecorder

// proxy stands between an SDK and an emulator, to add faults and what the emulator does not model.
type proxy struct {
	*httptest.Server
	emulator *httputil.ReverseProxy
	describe func(*http.Request) request
	rules    sync.Map // by bucket
}

// newProxy keeps the Host of a request, which S3 signs, unless the emulator wants its own.
func newProxy(emulator *url.URL, describe func(*http.Request) request, wantsOwnHost bool) *proxy {
	p := &proxy{describe: describe, emulator: &httputil.ReverseProxy{
		Transport: &http.Transport{DisableCompression: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(emulator)
			if !wantsOwnHost {
				r.Out.Host = r.In.Host
			}
		},
	}}
	p.Server = httptest.NewServer(p)
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	forward := func() answer {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		out, recorder := r.Clone(ctx), httptest.NewRecorder()
		out.Body = io.NopCloser(bytes.NewReader(body))
		out.Header.Del("Expect")
		p.emulator.ServeHTTP(recorder, out)
		return recorder
	}
	described := p.describe(r)
	stored, _ := p.rules.Load(described.bucket)
	var a answer
	if follow, _ := stored.(rule); follow != nil {
		a = follow(described, forward)
	} else {
		a = forward()
	}
	if a == nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), a.Header())
	w.WriteHeader(a.Code)
	_, _ = w.Write(a.Body.Bytes())
}

// The codes that the stores give with a status.
var (
	s3Codes    = map[int]string{403: "AccessDenied", 503: "SlowDown"}
	azureCodes = map[int]string{403: "AuthorizationPermissionMismatch", 409: "PathConflict", 503: "ServerBusy"}
)

// refusal is an error as the store would word it.
func (s *server) refusal(status int) answer {
	a := httptest.NewRecorder()
	a.Code = status
	const inXML = `<?xml version="1.0" encoding="utf-8"?><Error><Code>%s</Code><Message>No.</Message></Error>`
	switch s.scheme {
	case "gs":
		fmt.Fprintf(a.Body, `{"error": {"code": %d, "message": "No."}}`, status)
	case "s3":
		fmt.Fprintf(a.Body, inXML, s3Codes[status])
	default:
		a.Header().Set("x-ms-error-code", azureCodes[status])
		a.Header().Set("x-ms-retry-after-ms", "10")
		fmt.Fprintf(a.Body, inXML, azureCodes[status])
	}
	return a
}

func describeS3(r *http.Request) request {
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	described, query := request{other, bucket, key}, r.URL.Query()
	switch {
	case query.Has("list-type"):
		described.operation = listing
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		described.operation = reading
	case r.Header.Get("x-amz-copy-source") != "":
		described.operation = copying
	case r.Method == http.MethodPut && !query.Has("uploadId"), r.Method == http.MethodPost && query.Has("uploadId"):
		described.operation = writing
	case r.Method == http.MethodDelete && !query.Has("uploadId"):
		described.operation = deleting
	}
	return described
}

func describeAzure(r *http.Request) request {
	_, path, _ := strings.Cut(r.URL.Path[1:], "/") // after the account
	bucket, key, _ := strings.Cut(path, "/")
	described, part := request{other, bucket, key}, r.URL.Query().Get("comp")
	switch {
	case part == "list":
		described.operation = listing
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		described.operation = reading
	case r.Header.Get("x-ms-copy-source") != "":
		described.operation = copying
	case r.Method == http.MethodPut && part != "block":
		described.operation = writing
	case r.Method == http.MethodDelete:
		described.operation = deleting
	}
	return described
}

func describeGCS(r *http.Request) request {
	_, path, isJSON := strings.Cut(r.URL.Path, "/storage/v1/b/")
	if !isJSON {
		bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
		return request{reading, bucket, key}
	}
	bucket, key, _ := strings.Cut(path, "/o")
	key = strings.TrimPrefix(key, "/")
	_, copied, isCopy := strings.Cut(key, "/rewriteTo/b/"+bucket+"/o/")
	switch {
	case isCopy:
		return request{copying, bucket, copied}
	case strings.HasPrefix(r.URL.Path, "/upload/"):
		return request{writing, bucket, r.URL.Query().Get("name")}
	case r.Method == http.MethodDelete:
		return request{deleting, bucket, key}
	case key == "":
		return request{listing, bucket, ""}
	}
	return request{reading, bucket, key}
}
