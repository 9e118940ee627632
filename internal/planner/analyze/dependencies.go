package analyze

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
)

// dependency is a name that a relation was resolved through. When it means something else, cached rows are stale.
type dependency struct {
	// kind and name identify it.
	kind, name string
	// version tells what a table's name meant.
	version string
	// seenBy is nil for what is in a catalog.
	seenBy  *catalog.Snapshot
	changed func(env *runenv.Env, names *catalog.Snapshot) bool
}

func (a *analyzer) hasChanged(d dependency) bool { return d.changed(a.action, a.names) }

// dependenciesSince removes and returns those after the first few. It leaves out what was looked up in names that a plan keeps,
// as those never change.
func (a *analyzer) dependenciesSince(known int) []dependency {
	open := lo.Filter(a.dependencies[known:], func(d dependency, _ int) bool { return d.seenBy == nil || d.seenBy == a.names })
	a.dependencies = a.dependencies[:known]
	return lo.UniqBy(open, func(d dependency) [2]string { return [2]string{d.kind, d.name} })
}

// temporary looks up one of the session's own names, of a kind such as "view".
func temporary[T comparable](a *analyzer, kind, name string, lookUp func(*catalog.Snapshot) T) (T, error) {
	found := lookUp(a.names)
	if lo.IsEmpty(found) {
		return found, nil
	}
	changed := func(_ *runenv.Env, names *catalog.Snapshot) bool { return lookUp(names) != found }
	a.dependencies = append(a.dependencies, dependency{kind: kind, name: name, seenBy: a.names, changed: changed})
	return found, a.checkMayBeTemporary(kind, name)
}

func (a *analyzer) checkMayBeTemporary(kind, name string) error {
	if a.storing {
		return errs.New("INVALID_TEMP_OBJ_REFERENCE", "what is kept in the catalog cannot use the temporary %s `%s`", kind, name)
	}
	return nil
}

func (a *analyzer) dependOnTable(t *catalog.Table) {
	changed := func(env *runenv.Env, names *catalog.Snapshot) bool {
		now, _ := names.Table(env, t.Name.Parts()) // The analysis that follows reports an error.
		return now == nil || now.ID != t.ID || now.Revision != t.Revision
	}
	d := dependency{kind: "table", name: t.Name.String(), version: t.ID + "/" + strconv.FormatInt(t.Revision, 10),
		changed: changed}
	a.dependencies = append(a.dependencies, d)
}

func (a *analyzer) dependOnFunction(f *catalog.Function) {
	changed := func(env *runenv.Env, names *catalog.Snapshot) bool {
		now, _ := names.Function(env, f.Name.Parts())
		return !reflect.DeepEqual(now, f)
	}
	a.dependencies = append(a.dependencies, dependency{kind: "stored function", name: f.Name.String(), changed: changed})
}

// ReadsTheSameAs reports whether two analyses of a cached node saw the same revisions of their tables.
func (r *Relation) ReadsTheSameAs(other *Relation) bool {
	return slices.EqualFunc(r.dependencies, other.dependencies, func(a, b dependency) bool { return a.version == b.version })
}
