package catalog

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/storage/store"
)

// Opener returns the catalog that settings define. It is called at each use, and must not reach out yet.
type Opener func(name string, properties map[string]string) (Catalog, error)

var openDefined Opener = func(name string, _ map[string]string) (Catalog, error) {
	return nil, errs.New("UNSUPPORTED_FEATURE", "the catalog `%s` needs one more import: _ %q",
		name, "github.com/gleed/gleed/io/iceberg")
}

// RegisterOpener is called from an init function.
func RegisterOpener(open Opener) { openDefined = open }

// Follow adds the catalogs that a session's settings define at any time. On a cluster, those are Spark's business.
func (s *Session) Follow(store *settings.Store) {
	if store.OnCluster {
		return
	}
	_ = s.Update(func(names *Snapshot) error {
		names.settings = store
		return nil
	})
}

func (s *Snapshot) defined() map[string]map[string]string {
	if s.settings == nil {
		return nil
	}
	return s.settings.Values().Catalogs()
}

func (s *Snapshot) hasCatalog(name string) bool {
	return s.catalogs[name] != nil || s.defined()[name] != nil
}

// Catalogs returns their names.
func (s *Snapshot) Catalogs() []string {
	return slices.Sorted(slices.Values(append(lo.Keys(s.catalogs), lo.Keys(s.defined())...)))
}

// Open returns the catalog of a name.
func (s *Snapshot) Open(name string) (Catalog, error) {
	if found := s.catalogs[name]; found != nil {
		return found, nil
	}
	if properties := s.defined()[name]; properties != nil {
		return openDefined(name, properties)
	}
	return nil, errs.New("CATALOG_NOT_FOUND", "there is no catalog `%s`", name)
}

// RedactURI returns the address of a catalog without its secrets. That of a database has no fixed form, so all of it goes.
func RedactURI(uri string) string {
	if uri == "" || store.IsURL(uri) {
		return store.Redact(uri)
	}
	return "(redacted)"
}
