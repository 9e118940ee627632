package versioned

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

type watchKey struct{}

// WatchReads returns the context for one statement. If that changes a table, the commit depends on all that its queries read
// of the same table: in a source, a subquery or a view, by name or by path.
func WatchReads(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchKey{}, new(atomic.Pointer[Mutation]))
}

// watcherOf returns where an action's statement keeps its mutation. Outside a statement, that stays empty.
func watcherOf(env *runenv.Env) *atomic.Pointer[Mutation] {
	if watcher, ok := env.Ctx.Value(watchKey{}).(*atomic.Pointer[Mutation]); ok {
		return watcher
	}
	return new(atomic.Pointer[Mutation])
}

// watch makes the commit depend on the scans of a table that was opened at a version, if that is the table under change.
func (m *Mutation) watch(t *table, version int64) error {
	if t.Folder.Location() != m.layout.Folder.Location() {
		return nil
	}
	if version == m.base.Version() {
		m.dependOnScans(t)
		return nil
	}
	// Another writer has committed since the mutation began, so the filters may be on other columns.
	listing, err := m.Listing()
	if err == nil {
		m.dependOn(listing.Files, nil)
	}
	return err
}

func (m *Mutation) dependOnScans(t *table) {
	t.onScan = func(files []int32, filters []datasource.Filter) { m.dependOn(t.filesAt(files), filters) }
}

// dependOn adds to the change's Read. It keeps the filters that all the reads have in common.
func (m *Mutation) dependOn(files []*File, filters []datasource.Filter) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.Read == nil {
		m.Read = &Read{Files: files, Filters: filters}
		return
	}
	m.Read.Files = lo.UniqBy(slices.Concat(m.Read.Files, files), func(f *File) string { return f.Name })
	m.Read.Filters = lo.Filter(m.Read.Filters, func(f datasource.Filter, _ int) bool {
		return slices.ContainsFunc(filters, func(other datasource.Filter) bool { return isSameFilter(f, other) })
	})
}

func isSameFilter(a, b datasource.Filter) bool {
	if a.Column != b.Column || a.Relation != b.Relation {
		return false
	}
	return a.Values == nil || a.Values.Len == b.Values.Len && lo.EveryBy(lo.Range(a.Values.Len), func(i int) bool {
		return vector.Compare(a.Values, i, b.Values, i) == 0
	})
}
