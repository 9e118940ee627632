package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// attribute is a column as users name it.
type attribute struct {
	name string
	// qualifier is the name of its relation, which for a table has the catalog and the database too.
	qualifier []string
	column    *expr.Column
	// origin is the attribute as it first appeared. Selecting or qualifying one keeps it; an alias starts anew.
	origin *attribute
	// details are those of an origin.
	details
	// argument, for a parameter of a SQL function, is what it stands for.
	argument expr.Expr
}

// details is what is known of a column beside its type.
type details struct {
	// declared is set for a column of a table or a view.
	declared  *types.Field
	isUnnamed bool
}

// isQualifiedBy reports whether parts are the end of the attribute's qualifier.
func (a *attribute) isQualifiedBy(parts []string) bool {
	return len(parts) <= len(a.qualifier) && slices.EqualFunc(a.qualifier[len(a.qualifier)-len(parts):], parts, sameName)
}

func newAttribute(name string, column *expr.Column) *attribute {
	a := &attribute{name: name, column: column}
	a.origin = a
	return a
}

// holding returns the same attribute, with its values in another column.
func (a *attribute) holding(column *expr.Column) *attribute {
	return &attribute{name: a.name, qualifier: a.qualifier, column: column, origin: a.origin}
}

func (a *attribute) String() string {
	if len(a.qualifier) == 0 {
		return a.name
	}
	return a.qualifier[len(a.qualifier)-1] + "." + a.name
}

// qualified returns s with its columns as those of a relation. It hides the qualifiers and the dropped columns below it.
func (s *scope) qualified(qualifier ...string) *scope {
	qualifier = lo.Compact(qualifier)
	return s.replacing(s.node, lo.Map(s.attributes, func(old *attribute, _ int) *attribute {
		return &attribute{name: old.name, qualifier: qualifier, column: old.column, origin: old.origin}
	}))
}

// scope is a resolved relation, with the names that it offers.
type scope struct {
	node       logical.Node
	attributes []*attribute
	// hidden are the key columns of a join by name, which only qualified or bound references reach.
	hidden []*attribute
	// below, if set, is the input whose columns a filter or sort may still use.
	below *scope
	hint  logical.Strategy

	source unresolved.Node
	inputs []*scope
	// renewed maps the origins in inputs to those here, where the cache or a subplan stands between.
	renewed map[*attribute]*attribute
	// renaming does so for the columns of a subplan.
	renaming logical.Renaming
	index    *nameIndex
	// regroup, for an aggregation, resolves it again with more expressions, which may use its input.
	regroup func(more []unresolved.Expr) (*scope, []expr.Expr, error)
}

func scanOf(source string, table datasource.Table) *scope {
	scan := &logical.Scan{Source: source, Table: table}
	if declarer, ok := table.(datasource.Declarer); ok {
		scan.Declared = declarer.Declared
	}
	s := &scope{node: scan}
	for i, f := range table.Schema() {
		column := expr.NewColumn(f.Name, f.Type)
		scan.Columns, scan.Indices = append(scan.Columns, column), append(scan.Indices, i)
		s.attributes = append(s.attributes, newAttribute(f.Name, column))
	}
	return s
}

// derive returns the scope of a node over s that passes its columns on.
func (s *scope) derive(node logical.Node) *scope {
	return &scope{
		node: node, attributes: s.attributes, hidden: s.hidden, below: s, hint: s.hint, inputs: []*scope{s}, index: s.index,
	}
}

// selecting is derive with other attributes.
func (s *scope) selecting(node logical.Node, attributes []*attribute) *scope {
	derived := s.derive(node)
	derived.attributes, derived.hidden = attributes, nil
	return derived
}

// replacing returns the scope of a node over s that has only the given attributes' columns.
func (s *scope) replacing(node logical.Node, attributes []*attribute) *scope {
	return &scope{node: node, attributes: attributes, hint: s.hint, inputs: []*scope{s}}
}

// separated returns s with a column of its own for each attribute. An alias otherwise shares the column that it names,
// which will not do for a step that treats the two differently: grouping sets, a pivot or an unpivot.
func (s *scope) separated() *scope {
	type held struct {
		column *expr.Column
		origin *attribute
	}
	var copies []logical.Definition
	own, taken := map[held]*expr.Column{}, logical.Set{}
	separate := func(a *attribute, _ int) *attribute {
		key := held{a.column, a.origin}
		switch {
		case own[key] != nil:
		case taken[a.column]:
			copied := logical.Define(a.name, a.column)
			copies = append(copies, copied)
			own[key] = copied.Column
		default:
			taken.Add(a.column)
			own[key] = a.column
		}
		if own[key] == a.column {
			return a
		}
		return a.holding(own[key])
	}
	attributes, hidden := lo.Map(s.attributes, separate), lo.Map(s.hidden, separate)
	if copies == nil {
		return s
	}
	separated := s.derive(logical.Extended(s.node, copies...))
	separated.attributes, separated.hidden = attributes, hidden
	return separated
}

// extended returns attributes and then more, and changes neither. It takes the spare room behind attributes unless
// another list has, so that a chain of steps that each add a column needs linear memory.
func extended(attributes []*attribute, more ...*attribute) []*attribute {
	if spare := attributes[len(attributes):cap(attributes)]; len(spare) > 0 && spare[0] != nil {
		attributes = slices.Clip(attributes)
	}
	return append(attributes, more...)
}

func (s *scope) columns() []*expr.Column { return columnsOf(s.attributes) }

func columnsOf(attributes []*attribute) []*expr.Column {
	return lo.Map(attributes, func(a *attribute, _ int) *expr.Column { return a.column })
}

func (s *scope) schema() []types.Field {
	return lo.Map(s.attributes, func(a *attribute, _ int) types.Field { return types.Field{Name: a.name, Type: a.column.Of} })
}

// sameName ignores case. It rules most names out by their last byte, as wide plans compare millions of them.
func sameName(a, b string) bool {
	if a != "" && b != "" {
		if x, y := a[len(a)-1], b[len(b)-1]; x|y < 0x80 && x|0x20 != y|0x20 {
			return false
		}
	}
	return strings.EqualFold(a, b)
}

// maxNameParts counts a catalog, a database, a table and a column.
const maxNameParts = 4

// match finds the attribute that a name starts with, and returns the parts that are left: fields within it.
// It returns nil if there is none.
func match(attributes []*attribute, parts []string) (*attribute, []string, error) {
	for used := min(maxNameParts, len(parts)); used > 0; used-- {
		var found []*attribute
		for _, a := range attributes {
			if sameName(a.name, parts[used-1]) && a.isQualifiedBy(parts[:used-1]) &&
				!slices.ContainsFunc(found, func(f *attribute) bool { return f.origin == a.origin }) {
				found = append(found, a)
			}
		}
		if len(found) > 1 {
			return nil, nil, errs.New("AMBIGUOUS_REFERENCE", "`%s` is ambiguous: it could be `%s`. Qualify it with an Alias, or use the frame's Col",
				strings.Join(parts, "."), strings.Join(displayNames(found), "` or `"))
		}
		if len(found) == 1 {
			return found[0], parts[used:], nil
		}
	}
	return nil, nil, nil
}

func displayNames(attributes []*attribute) []string {
	return lo.Map(attributes, func(a *attribute, _ int) string { return a.String() })
}

// find is match over what s offers, for a name that may be bound to a frame.
func (s *scope) find(name *unresolved.Name) (*attribute, []string, error) {
	if name.Frame != nil {
		return s.findBound(name)
	}
	found, rest, err := match(s.candidates(name.Parts), name.Parts)
	if found == nil && err == nil && len(name.Parts) > 1 {
		return match(s.hidden, name.Parts)
	}
	return found, rest, err
}

// has reports whether a name matches any attribute.
func (s *scope) has(name *unresolved.Name) bool {
	found, _, err := s.find(name)
	return found != nil || err != nil
}

func (s *scope) named(name string) (*attribute, error) {
	found, _, err := match(s.attributes, []string{name})
	if found == nil && err == nil {
		err = s.unresolved(name)
	}
	return found, err
}

func (s *scope) unresolved(name string) error {
	candidates := displayNames(s.attributes)
	if !strings.Contains(name, ".") {
		candidates = types.Names(s.schema())
	}
	return errs.New("UNRESOLVED_COLUMN", "there is no column `%s`.%s", name, errs.Suggest(name, candidates))
}

// resolved is a plan expression that stands for an attribute.
type resolved struct {
	unresolved.Expr
	attribute *attribute
}

func resolvedAll(attributes []*attribute) []unresolved.Expr {
	return lo.Map(attributes, func(a *attribute, _ int) unresolved.Expr { return &resolved{attribute: a} })
}
