package iceberg_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/samber/lo"
)

const clientSecret, accessToken = "open-sesame", "let-me-in"

// server is a small catalog of Iceberg's REST protocol.
type server struct {
	*httptest.Server
	folder     string
	mutex      sync.Mutex
	namespaces map[string]map[string]string
	tables     map[string]loaded
	// fault, unless 0, is the status with which commits are answered, after they have taken effect if it is 500 or more.
	fault int
	// meanwhile, unless nil, runs before the next commit is looked at.
	meanwhile atomic.Pointer[func()]
}

type loaded struct {
	File     string         `json:"metadata-location"`
	Metadata table.Metadata `json:"metadata"`
}

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func (i identifier) key() string { return i.Namespace[0] + "/" + i.Name }

// request has the fields of all the bodies.
type request struct {
	identifier
	Source, Destination identifier
	Properties          map[string]string
	Removals            []string
	Location            string
	Schema              *iceberg.Schema
	Spec                *iceberg.PartitionSpec `json:"partition-spec"`
	Requirements        table.Requirements
	Updates             json.RawMessage
}

type object = map[string]any

func newServer(t *testing.T) *server {
	s := &server{folder: t.TempDir(), namespaces: map[string]map[string]string{}, tables: map[string]loaded{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		if secret := r.FormValue("client_secret"); secret != clientSecret {
			answer(w, http.StatusUnauthorized, object{"error": "invalid_client", "error_description": secret + " is wrong"})
			return
		}
		answer(w, http.StatusOK, object{"access_token": accessToken, "token_type": "bearer", "expires_in": 3600})
	})
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			if run := s.meanwhile.Swap(nil); run != nil {
				(*run)()
			}
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		status, body := s.serve(r)
		if status >= http.StatusBadRequest {
			body = object{"error": object{"code": status, "type": body, "message": body}}
		}
		answer(w, status, body)
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(lo.Must(json.Marshal(body)))
}

func (s *server) serve(r *http.Request) (status int, body any) {
	if r.Header.Get("Authorization") != "Bearer "+accessToken {
		return http.StatusUnauthorized, "NotAuthorizedException"
	}
	var in request
	if r.Method == http.MethodPost {
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			return http.StatusBadRequest, err.Error()
		}
	}
	switch path := strings.Split(r.URL.Path, "/")[2:]; {
	case path[0] == "config":
		return http.StatusOK, object{"defaults": object{}, "overrides": object{}}
	case path[0] == "tables":
		s.tables[in.Destination.key()] = s.tables[in.Source.key()]
		delete(s.tables, in.Source.key())
		return http.StatusNoContent, nil
	case len(path) == 1:
		return s.serveNamespaces(r.Method, &in)
	case s.namespaces[path[1]] == nil:
		return http.StatusNotFound, "NoSuchNamespaceException"
	case len(path) == 4:
		return s.serveTable(r.Method, path[1]+"/"+path[3], &in)
	default:
		return s.serveNamespace(r.Method+" "+strings.Join(path[2:], "/"), path[1], &in)
	}
}

func (s *server) serveNamespaces(method string, in *request) (status int, body any) {
	if method == http.MethodGet {
		return http.StatusOK, object{"namespaces": lo.Chunk(lo.Keys(s.namespaces), 1)}
	}
	name := in.Namespace[0]
	if s.namespaces[name] != nil {
		return http.StatusConflict, "AlreadyExistsException"
	}
	s.namespaces[name] = lo.Assign(map[string]string{"location": filepath.Join(s.folder, name)}, in.Properties)
	return http.StatusOK, object{"namespace": in.Namespace}
}

func (s *server) serveNamespace(action, name string, in *request) (status int, body any) {
	switch action {
	case "DELETE ":
		delete(s.namespaces, name)
		return http.StatusNoContent, nil
	case "POST properties":
		var set map[string]string
		lo.Must0(json.Unmarshal(in.Updates, &set))
		s.namespaces[name] = lo.OmitByKeys(lo.Assign(s.namespaces[name], set), in.Removals)
		return http.StatusOK, object{"updated": lo.Keys(set), "removed": in.Removals}
	case "GET tables":
		return http.StatusOK, object{"identifiers": lo.FilterMap(lo.Keys(s.tables), func(key string, _ int) (identifier, bool) {
			own, ok := strings.CutPrefix(key, name+"/")
			return identifier{[]string{name}, own}, ok
		})}
	case "POST tables":
		key := name + "/" + in.Name
		if lo.HasKey(s.tables, key) {
			return http.StatusConflict, "AlreadyExistsException"
		}
		location := lo.CoalesceOrEmpty(in.Location, filepath.Join(s.folder, key))
		return s.store(key, lo.Must(table.NewMetadata(in.Schema, in.Spec, table.UnsortedSortOrder, location, in.Properties)))
	}
	return http.StatusOK, object{"namespace": []string{name}, "properties": s.namespaces[name]}
}

func (s *server) serveTable(method, key string, in *request) (status int, body any) {
	current, exists := s.tables[key]
	creates := slices.ContainsFunc(in.Requirements, func(r table.Requirement) bool { return r.GetType() == "assert-create" })
	switch {
	case !exists && !creates:
		return http.StatusNotFound, "NoSuchTableException"
	case method == http.MethodDelete:
		delete(s.tables, key)
		return http.StatusNoContent, nil
	case method != http.MethodPost:
		return http.StatusOK, current
	case s.fault > 0 && s.fault < http.StatusInternalServerError:
		return s.fault, "Fault"
	case slices.ContainsFunc(in.Requirements, func(r table.Requirement) bool { return r.Validate(current.Metadata) != nil }):
		return http.StatusConflict, "CommitFailedException"
	}
	builder := lo.Must(table.NewMetadataBuilder(1))
	if exists {
		builder = lo.Must(table.MetadataBuilderFromBase(current.Metadata, current.File))
	}
	var updates table.Updates
	lo.Must0(json.Unmarshal(in.Updates, &updates))
	for _, update := range updates {
		if err := update.Apply(builder); err != nil {
			return http.StatusBadRequest, err.Error()
		}
	}
	if status, body = s.store(key, lo.Must(builder.Build())); s.fault > 0 {
		return s.fault, "Fault"
	}
	return status, body
}

func (s *server) store(key string, metadata table.Metadata) (status int, body any) {
	folder := filepath.Join(metadata.Location(), "metadata")
	version := len(lo.Must(filepath.Glob(filepath.Join(folder, "*.json"))))
	file := filepath.Join(folder, fmt.Sprintf("%05d-%s.metadata.json", version, uuid.New()))
	lo.Must0(os.MkdirAll(folder, 0o700))
	lo.Must0(os.WriteFile(file, lo.Must(json.Marshal(metadata)), 0o600))
	s.tables[key] = loaded{file, metadata}
	return http.StatusOK, s.tables[key]
}

func (s *server) fail(status int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = status
}
