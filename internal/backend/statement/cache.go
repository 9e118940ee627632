package statement

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/embedded"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// storageLevels has Spark's names, without the _2 that asks for a second copy.
var storageLevels = map[string]backend.StorageLevel{
	"": backend.MemoryAndDisk, "MEMORY_AND_DISK": backend.MemoryAndDisk, "MEMORY_AND_DISK_DESER": backend.MemoryAndDisk,
	"MEMORY_ONLY": backend.MemoryOnly, "MEMORY_ONLY_SER": backend.MemoryOnly,
	"MEMORY_AND_DISK_SER": backend.MemoryAndDiskSer, "DISK_ONLY": backend.DiskOnly,
}

func (r *runner) cache(c *command.Cache) {
	level, ok := storageLevels[strings.TrimSuffix(strings.ToUpper(c.Level), "_2")]
	if !ok {
		fail("INVALID_PARAMETER_VALUE", "%q is not a storage level.%s", c.Level, errs.Suggest(c.Level, lo.Keys(storageLevels)))
	}
	if c.View != nil {
		r.createView(c.View)
		r.names = r.Names.Snapshot()
	}
	node := r.names.View(c.Name)
	if node == nil {
		node = r.names.CacheTable(r.relation(c.Name).Name)
	}
	wasCached := slices.Contains(r.Backend.Cached(), node)
	r.Cache(node, level)
	if c.Lazy {
		return
	}
	count := &unresolved.Aggregate{Unary: over(node), Exprs: []unresolved.Expr{unresolved.NewCall("count", &unresolved.Star{})}}
	err := r.Run(count, func(_ *runenv.Env, q backend.Query) error { return q.Run(func(*vector.Batch) error { return nil }) })
	if err != nil && !wasCached {
		r.uncache(&command.Uncache{Name: c.Name})
	}
	if err != nil && c.View != nil {
		r.Names.DropView(c.Name[0], false)
	}
	check(err)
}

func (r *runner) uncache(c *command.Uncache) {
	switch {
	case c.Name == nil:
		r.uncacheTables(func(catalog.Name) bool { return true })
		for _, node := range r.Backend.Cached() {
			check(r.Uncache(node))
		}
		if r.cluster != nil {
			r.forward()
		}
	case r.names.View(c.Name) != nil:
		check(r.Uncache(r.names.View(c.Name)))
	case !c.IfExists || must(r.names.Table(r.env, c.Name)) != nil:
		r.uncacheTable(r.relation(c.Name).Name)
	}
}

func (r *runner) uncacheTable(name catalog.Name) {
	r.uncacheTables(func(other catalog.Name) bool { return other == name })
}

func (r *runner) uncacheTables(test func(catalog.Name) bool) {
	for _, node := range r.names.UncacheTables(test) {
		check(r.Uncache(node))
	}
}

// refresh is for files that changed behind the catalog's back. A new revision makes the cached rows stale in every process.
func (r *runner) refresh(c *command.Refresh) {
	if c.Name != nil && r.names.View(c.Name) != nil {
		r.refill(r.names.View(c.Name))
		return
	}
	if c.Name != nil {
		t := r.relation(c.Name)
		check(r.catalogOf(t).AlterTable(r.env, t, func(*catalog.Change) error { return nil }))
		return
	}
	for _, node := range r.Backend.Cached() {
		r.refill(node)
	}
}

func (r *runner) refill(node unresolved.Node) {
	if engine, ok := r.Backend.(*embedded.Engine); ok {
		check(engine.Refresh(node))
	} else if slices.Contains(r.Backend.Cached(), node) {
		check(r.Uncache(node))
		r.Cache(node, backend.MemoryAndDisk)
	}
}
