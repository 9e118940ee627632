package catalog

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Session has the names of one session. It is safe for concurrent use.
type Session struct {
	mutex   sync.Mutex
	current atomic.Pointer[Snapshot]
}

// Snapshot is a session's own names at one moment. It never changes, so a plan can keep it. Keys are in lower case.
type Snapshot struct {
	Views map[string]unresolved.Node
	// Functions has those that were registered in Go, and Routines the temporary ones that are written in SQL.
	Functions map[string]*expr.Function
	Routines  map[string]*Function
	Variables map[string]*Variable
	// Catalog and Database are the current ones.
	Catalog, Database string

	*Shared
	// isStored is set for what a view or function of a catalog sees.
	isStored bool
	// settings name further catalogs. It may be nil.
	settings *settings.Store
}

// Shared is what a session has in common with those that come from it.
type Shared struct {
	catalogs map[string]Catalog
	// globalViews has nodes by name. cached has, by Name, the node that stands for each table that is cached.
	globalViews, cached sync.Map
}

// NewSession returns a session over its default catalog, which may be nil.
func NewSession(warehouse Catalog) *Session {
	shared := &Shared{catalogs: map[string]Catalog{}}
	if warehouse != nil {
		shared.catalogs[DefaultCatalog] = warehouse
	}
	return shared.NewSession()
}

// NewSession returns a session that has no names of its own yet.
func (s *Shared) NewSession() *Session {
	session := new(Session)
	session.current.Store(&Snapshot{Catalog: DefaultCatalog, Database: DefaultDatabase, Shared: s})
	return session
}

// None returns the names outside any session.
var None = sync.OnceValue(func() *Snapshot { return NewSession(nil).Snapshot() })

// Snapshot returns the names as they are now.
func (s *Session) Snapshot() *Snapshot { return s.current.Load() }

// Update changes the names, unless edit fails. It gets a copy of the snapshot, whose maps it must replace and not change.
func (s *Session) Update(edit func(*Snapshot) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next := *s.current.Load()
	if err := edit(&next); err != nil {
		return err
	}
	s.current.Store(&next)
	return nil
}

// With returns a copy of a snapshot's map that has a value under a name or, if that is the zero value, lacks the name.
func With[V comparable](entries map[string]V, name string, value V) map[string]V {
	key := strings.ToLower(name)
	entries = lo.Assign(entries, map[string]V{key: value})
	if lo.IsEmpty(value) {
		delete(entries, key)
	}
	return entries
}

// CreateView names a plan, and returns the one that had the name. Unless replace is set, that is an error.
func (s *Session) CreateView(name string, view unresolved.Node, global, replace bool) (old unresolved.Node, err error) {
	key := strings.ToLower(name)
	taken := errs.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "there is a view `%s` already", name)
	err = s.Update(func(names *Snapshot) error {
		switch {
		case global && replace:
			previous, _ := names.globalViews.Swap(key, view)
			old, _ = previous.(unresolved.Node)
		case global:
			if _, isTaken := names.globalViews.LoadOrStore(key, view); isTaken {
				return taken
			}
		case names.Views[key] != nil && !replace:
			return taken
		default:
			old, names.Views = names.Views[key], With(names.Views, key, view)
		}
		return nil
	})
	return old, err
}

// DropView removes a view and returns it, or nil if it was not there.
func (s *Session) DropView(name string, global bool) (old unresolved.Node) {
	key := strings.ToLower(name)
	if global {
		previous, _ := s.Snapshot().globalViews.LoadAndDelete(key)
		old, _ = previous.(unresolved.Node)
		return old
	}
	_ = s.Update(func(names *Snapshot) error {
		old, names.Views = names.Views[key], With(names.Views, key, nil)
		return nil
	})
	return old
}

// Register adds functions. Each replaces any of the same name.
func (s *Session) Register(functions []*expr.Function) {
	added := lo.KeyBy(functions, func(f *expr.Function) string { return strings.ToLower(f.Name) })
	_ = s.Update(func(names *Snapshot) error {
		names.Functions = lo.Assign(names.Functions, added)
		names.Routines = lo.OmitByKeys(names.Routines, lo.Keys(added))
		return nil
	})
}

// GlobalViews returns their names.
func (s *Shared) GlobalViews() (names []string) {
	for name := range s.globalViews.Range {
		names = append(names, name.(string))
	}
	return names
}

// CachedTable returns the node that stands for a table in the cache, or nil.
func (s *Shared) CachedTable(name Name) unresolved.Node {
	found, _ := s.cached.Load(name)
	node, _ := found.(unresolved.Node)
	return node
}

// CacheTable returns the node that all the readers of a table go through from now on.
func (s *Shared) CacheTable(name Name) unresolved.Node {
	node, _ := s.cached.LoadOrStore(name, &unresolved.TableName{Parts: name.Parts()})
	return node.(unresolved.Node)
}

// UncacheTables undoes CacheTable for the names that pass a test, and returns their nodes.
func (s *Shared) UncacheTables(test func(Name) bool) (nodes []unresolved.Node) {
	for name, node := range s.cached.Range {
		if test(name.(Name)) {
			s.cached.Delete(name)
			nodes = append(nodes, node.(unresolved.Node))
		}
	}
	return nodes
}
