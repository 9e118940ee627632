// Package catalog holds the names that a session's SQL can use: its temporary views and registered functions.
package catalog

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Catalog is safe for concurrent use, and its zero value is empty. Case does not matter in names.
type Catalog struct {
	mutex   sync.Mutex
	current Snapshot
}

// Snapshot is a catalog at one moment. Its maps never change, so a plan can keep them. Their keys are in lower case.
type Snapshot struct {
	Views     map[string]unresolved.Node
	Functions map[string]*expr.Function
}

// Snapshot returns the catalog as it is now.
func (c *Catalog) Snapshot() Snapshot {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.current
}

// CreateView names a plan. Unless replace is set, it fails if the name is taken.
func (c *Catalog) CreateView(name string, view unresolved.Node, replace bool) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := strings.ToLower(name)
	if !replace && c.current.Views[key] != nil {
		return errs.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "there is a view `%s` already", name)
	}
	c.current.Views = lo.Assign(c.current.Views, map[string]unresolved.Node{key: view})
	return nil
}

// DropView removes a view, and reports whether it was there.
func (c *Catalog) DropView(name string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := strings.ToLower(name)
	existed := c.current.Views[key] != nil
	c.current.Views = lo.OmitByKeys(c.current.Views, []string{key})
	return existed
}

// Register adds functions. Each replaces any of the same name.
func (c *Catalog) Register(functions []*expr.Function) {
	added := lo.KeyBy(functions, func(f *expr.Function) string { return strings.ToLower(f.Name) })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.current.Functions = lo.Assign(c.current.Functions, added)
}

// NoSuchView returns the error for a name that is not among the views.
func (s Snapshot) NoSuchView(name string) error {
	suggestion := errs.Suggest(name, slices.Sorted(maps.Keys(s.Views)))
	return errs.New("TABLE_OR_VIEW_NOT_FOUND", "there is no view `%s`.%s", name, suggestion)
}
