package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Namespace implements unresolved.Names.
func (s *Snapshot) Namespace() (catalog, database string) { return s.Catalog, s.Database }

// Within returns the names that a stored body sees, none of which is temporary.
func (s *Snapshot) Within(body Body) *Snapshot {
	return &Snapshot{Catalog: body.Catalog, Database: body.Database, Shared: s.Shared, isStored: true, settings: s.settings}
}

// IsStored reports whether s came from Within.
func (s *Snapshot) IsStored() bool { return s.isStored }

// IsGlobal reports whether a name is that of a global temporary view.
func IsGlobal(parts []string) bool { return len(parts) == 2 && strings.EqualFold(parts[0], GlobalTemp) }

// View returns a temporary view, or nil. One that was named in Go may have dots.
func (s *Snapshot) View(parts []string) unresolved.Node {
	if view := s.Views[strings.ToLower(strings.Join(parts, "."))]; view != nil || !IsGlobal(parts) || s.isStored {
		return view
	}
	found, _ := s.globalViews.Load(strings.ToLower(parts[1]))
	view, _ := found.(unresolved.Node)
	return view
}

// VariableName returns the name of a variable without its qualifiers, which may be session or system.session.
func VariableName(parts []string) (name string, ok bool) {
	last := len(parts) - 1
	qualifier := strings.ToLower(strings.Join(parts[:last], "."))
	return parts[last], last == 0 || qualifier == "session" || qualifier == "system.session"
}

// Variable returns the variable that a name starts with, or nil, and the parts that are left.
func (s *Snapshot) Variable(parts []string) (*Variable, []string) {
	for used := min(3, len(parts)); used > 0 && len(s.Variables) > 0; used-- {
		if name, ok := VariableName(parts[:used]); ok && s.Variables[strings.ToLower(name)] != nil {
			return s.Variables[strings.ToLower(name)], parts[used:]
		}
	}
	return nil, nil
}

// QualifyDatabase returns the catalog and the database that a name stands for. No parts are the current ones.
func (s *Snapshot) QualifyDatabase(parts []string) (Name, error) {
	name := Name{Catalog: s.Catalog, Database: s.Database}
	if len(parts) > 0 && s.hasCatalog(strings.ToLower(parts[0])) {
		name.Catalog, parts = strings.ToLower(parts[0]), parts[1:]
	}
	switch len(parts) {
	case 0:
	case 1:
		name.Database = strings.ToLower(parts[0])
	default:
		return name, errs.New("REQUIRES_SINGLE_PART_NAMESPACE", "`%s` is no database, and `%s` is no catalog",
			types.JoinName(parts...), parts[0])
	}
	return name, nil
}

// Qualify returns the full name of a table or a function, and its catalog.
func (s *Snapshot) Qualify(parts []string) (Name, Catalog, error) {
	last := len(parts) - 1
	name, err := s.QualifyDatabase(parts[:last])
	if err != nil {
		return name, nil, err
	}
	name.Object = strings.ToLower(parts[last])
	found, err := s.Open(name.Catalog)
	return name, found, err
}

// Table returns a table or a view of a catalog, or nil.
func (s *Snapshot) Table(env *runenv.Env, parts []string) (*Table, error) {
	name, in, err := s.Qualify(parts)
	if err != nil {
		return nil, unlessNoCatalog(err)
	}
	return in.Table(env, name)
}

// Function returns a function of a catalog, or nil.
func (s *Snapshot) Function(env *runenv.Env, parts []string) (*Function, error) {
	name, in, err := s.Qualify(parts)
	if err != nil {
		return nil, unlessNoCatalog(err)
	}
	return in.Function(env, name)
}

// unlessNoCatalog drops the error of a name that no catalog could have, which is simply not there.
func unlessNoCatalog(err error) error {
	if class := errs.ClassOf(err); class == "CATALOG_NOT_FOUND" || class == "REQUIRES_SINGLE_PART_NAMESPACE" {
		return nil
	}
	return err
}

// NoSuchTable returns the error for a name that is neither a view nor a table.
func (s *Snapshot) NoSuchTable(env *runenv.Env, parts []string) error {
	candidates := slices.Sorted(maps.Keys(s.Views))
	if name, in, err := s.Qualify(parts); err == nil {
		tables, _ := in.Tables(env, name.Database) // They are only a help.
		candidates = append(candidates, lo.Map(tables, func(t *Table, _ int) string { return t.Name.Object })...)
	}
	return errs.New("TABLE_OR_VIEW_NOT_FOUND", "there is no view or table `%s`.%s",
		strings.Join(parts, "."), errs.Suggest(parts[len(parts)-1], candidates))
}

// CheckPathsAllowed fails if SQL text may not name a path.
func CheckPathsAllowed(env *runenv.Env) error {
	if env.SQLOnFiles {
		return nil
	}
	return errs.New("UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY", "SQL may not name a path, as %s is false", settings.SQLOnFiles)
}
