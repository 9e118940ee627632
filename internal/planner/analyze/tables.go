package analyze

import (
	"fmt"
	"strings"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// lookups has what an analysis has found in catalogs, so that all the uses of a name see the same.
type lookups struct {
	stored   map[catalog.Name]*storedTable
	routines map[catalog.Name]*catalog.Function
	parsed   map[*catalog.Function]*routineBody
	// hasLengths is set once a Delta or Iceberg table has a char(n) or a varchar(n).
	hasLengths bool
	// views has the definitions for each meaning that the names in a view's body can have.
	views map[*catalog.Snapshot]map[unresolved.Node]*definition
	recursions
}

func newLookups() lookups {
	return lookups{
		stored: map[catalog.Name]*storedTable{}, routines: map[catalog.Name]*catalog.Function{},
		parsed: map[*catalog.Function]*routineBody{}, views: map[*catalog.Snapshot]map[unresolved.Node]*definition{},
	}
}

// storedTable is a table of a catalog with its Read, or a view with its View.
type storedTable struct {
	*catalog.Table
	node unresolved.Node
}

// seeing makes the names that a plan keeps the present ones, until the function that it returns is called.
func (a *analyzer) seeing(kept unresolved.Names) (restore func()) {
	outer := a.names
	if names, ok := kept.(*catalog.Snapshot); ok {
		a.names = names
	}
	return func() { a.names = outer }
}

func (a *analyzer) table(n *unresolved.TableName) (*scope, error) {
	defer a.seeing(n.Names)()
	name := n.Parts[len(n.Parts)-1]
	if n.At != nil || n.ChangesFrom != nil {
		return a.earlierVersion(n)
	}
	view, err := temporary(a, "view", types.JoinName(n.Parts...), func(names *catalog.Snapshot) unresolved.Node {
		return names.View(n.Parts)
	})
	if err != nil {
		return nil, err
	}
	if view != nil {
		s, err := a.useView(view)
		if err != nil {
			return nil, err
		}
		return a.hinted(s.qualified(n.Parts...), name), nil
	}
	s, err := a.catalogTable(n)
	if err != nil {
		return nil, err
	}
	return a.hinted(s.derive(s.node), name), nil
}

func (a *analyzer) catalogTable(n *unresolved.TableName) (*scope, error) {
	t, err := a.storedTable(n.Parts)
	switch {
	case err != nil:
		return nil, err
	case t == nil && len(n.Parts) == 2 && catalog.IsFormat(n.Parts[0]):
		return a.files(n.Parts[0], n.Parts[1])
	case t == nil:
		return nil, a.names.NoSuchTable(a.action, n.Parts)
	}
	if cached := a.names.CachedTable(t.Name); cached != nil && cached != n {
		return a.relation(cached)
	}
	a.dependOnTable(t.Table)
	var s *scope
	if t.View != nil {
		s, err = a.useView(t.node)
	} else {
		s, err = a.tableRows(t)
	}
	if err != nil {
		return nil, err
	}
	return s.qualified(t.Name.Parts()...), nil
}

// storedTable returns nil if there is none of the name.
func (a *analyzer) storedTable(parts []string) (*storedTable, error) {
	name, _, _ := a.names.Qualify(parts)
	if known := a.stored[name]; known != nil {
		return known, nil
	}
	t, err := a.names.Table(a.action, parts)
	if t == nil {
		return nil, err
	}
	stored := &storedTable{Table: t}
	if t.View != nil {
		stored.node, err = a.parseView(t)
	} else {
		stored.node, err = a.readOf(t)
	}
	a.stored[name] = stored
	return stored, err
}

func (a *analyzer) readOf(t *catalog.Table) (unresolved.Node, error) {
	if t.IsVersioned() {
		return &unresolved.Read{Source: a.versionedSource(t)}, nil
	}
	format, err := catalog.FormatOf(t.Format)
	if err != nil {
		return nil, err
	}
	missing := map[string]*vector.Vector{}
	for _, c := range t.Columns {
		if c.Missing == "" {
			continue
		}
		value := &unresolved.Cast{Input: sql.Expr(c.Missing, sql.Bindings{}), To: c.Type.Plain()}
		if missing[c.Name], err = a.constant(value, "INVALID_DEFAULT_VALUE", "a default"); err != nil {
			return nil, err
		}
	}
	return &unresolved.Read{Source: format.Source(t, missing)}, nil
}

// files resolves format.`path`. What is stored in a catalog was allowed to name it.
func (a *analyzer) files(format, path string) (*scope, error) {
	if err := catalog.CheckPathsAllowed(a.action); err != nil && !a.names.IsStored() {
		return nil, err
	}
	name := catalog.Name{Database: strings.ToLower(format), Object: path}
	if a.stored[name] == nil {
		t := &catalog.Table{Format: format, Location: store.WithoutFileScheme(path)}
		read, err := a.readOf(t)
		if err != nil {
			return nil, err
		}
		a.stored[name] = &storedTable{t, read}
	}
	return a.read(a.stored[name].node.(*unresolved.Read))
}

// tableRows returns the columns of a table, as they were declared.
func (a *analyzer) tableRows(t *storedTable) (*scope, error) {
	in, err := a.read(t.node.(*unresolved.Read))
	if err != nil {
		return nil, fmt.Errorf("in the table `%s`: %w", t.Name, err)
	}
	b, declared := a.newBlock(in, "", 0), in.schema()
	columns := t.Columns
	if t.IsVersioned() {
		columns = t.As(&versioned.Definition{Columns: in.node.(*logical.Scan).Declared()}).Columns
	}
	attributes := make([]*attribute, len(columns))
	for i, c := range columns {
		positions := in.positionsOf(c.Name)
		if len(positions) == 0 {
			return nil, in.unresolved(c.Name)
		}
		var value expr.Expr = in.attributes[positions[0]].column
		if t.External {
			value = cast.Padded(value, c.Type) // Others wrote its files.
		}
		declared[positions[0]] = c.Field()
		attributes[i] = newAttribute(c.Name, b.column(c.Name, value))
		attributes[i].declared = &declared[positions[0]]
	}
	in.node.(*logical.Scan).Declared = func() []types.Field { return declared }
	return in.replacing(b.flush(), attributes), nil
}
