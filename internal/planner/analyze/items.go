package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// item is an entry of a select list. Its attribute's column is value itself, or is yet to be defined as value.
type item struct {
	attribute *attribute
	value     expr.Expr
}

func (b *block) items(list []unresolved.Expr) ([]item, error) {
	list, err := b.spread(list)
	if err != nil {
		return nil, err
	}
	var items []item
	for _, e := range list {
		made, err := b.item(e)
		if err != nil {
			return nil, err
		}
		items = append(items, made...)
		if b.allowed&aggregates != 0 && givesName(e, made) {
			for _, it := range made {
				b.aliases = append(b.aliases, it.attribute)
			}
		}
	}
	return items, nil
}

// givesName reports whether later entries may refer to this one: it has an alias, or is a field such as a.b.
func givesName(written unresolved.Expr, made []item) bool {
	switch written.(type) {
	case *unresolved.Alias:
		return true
	case *unresolved.Name:
		_, isColumn := made[0].value.(*expr.Column)
		return !isColumn && made[0].attribute.origin == made[0].attribute && expr.Has(made[0].value, expr.Variable)
	}
	return false
}

// item resolves one entry. A generator gives several.
func (b *block) item(written unresolved.Expr) ([]item, error) {
	e, names := written, []string(nil)
	for alias, ok := e.(*unresolved.Alias); ok; alias, ok = e.(*unresolved.Alias) {
		if e = alias.Input; names == nil {
			names = alias.Names
		}
	}
	var value expr.Expr
	var same *attribute
	var err error
	switch e := e.(type) {
	case *resolved:
		value, same = e.attribute.column, e.attribute
	case *unresolved.Name:
		value, same, err = b.name(e)
	case *unresolved.Call:
		if value = b.repeatedKey(e); value != nil {
			break
		}
		if aliasUses := b.aliasUses; b.allowed&generatedKeys != 0 || len(b.generatedKeys) > 0 {
			value, err = b.call(e)
		} else if value, err = b.callOrGenerator(e); implOf[*expr.Generator](value) != nil {
			if b.aliasUses > aliasUses {
				return nil, errs.New("UNSUPPORTED_FEATURE", "`%s` cannot use an alias from its own select list", e.Name)
			}
			return b.generatorItems(value.(*expr.Call), names)
		}
	default:
		value, err = b.expr(e)
	}
	if err != nil {
		return nil, err
	}
	if isInSubquery(e) {
		value = b.mustCall("coalesce", value, expr.Bool(false))
	}
	if key := b.listedKey(written, value); key != nil {
		value = key
	}
	if len(names) > 1 {
		return nil, errs.New("MULTI_ALIAS_WITHOUT_GENERATOR", "`%s` is one column, but has %d aliases", b.display(e), len(names))
	}
	name := b.columnName(written)
	if same != nil && names == nil {
		return []item{{&attribute{name: name, qualifier: same.qualifier, column: same.column, origin: same.origin}, value}}, nil
	}
	column, isColumn := value.(*expr.Column)
	if !isColumn {
		column = expr.NewColumn(name, value.Type())
	}
	made := newAttribute(name, column)
	made.isUnnamed = isUnnamed(written)
	if same != nil {
		made.declared = same.origin.declared
	}
	return []item{{made, value}}, nil
}

// isInSubquery reports whether e is [NOT] IN (query). As a column, Spark makes that false where SQL has null.
func isInSubquery(e unresolved.Expr) bool {
	if not, ok := e.(*unresolved.Call); ok && not.Name == "not" && len(not.Args) == 1 {
		e = not.Args[0]
	}
	subquery, ok := e.(*unresolved.Subquery)
	return ok && subquery.In != nil
}

func (b *block) generatorItems(call *expr.Call, names []string) ([]item, error) {
	generate := newGenerate(nil, call)
	if names != nil && len(names) != len(generate.Columns) {
		return nil, errs.New("UDTF_ALIAS_NUMBER_MISMATCH", "`%s` makes %d columns, but has %d aliases", call.Name, len(generate.Columns), len(names))
	}
	b.generators = append(b.generators, generate)
	items := make([]item, len(generate.Columns))
	for i, column := range generate.Columns {
		if names != nil {
			column.Name = names[i]
		}
		items[i] = item{newAttribute(column.Name, column), column}
	}
	return items, nil
}

// finishItems defines the items' columns, once all that they wait for is attached.
func (b *block) finishItems(items []item) ([]*attribute, error) {
	attributes := make([]*attribute, len(items))
	for i, it := range items {
		value, err := b.lift(it.value)
		if err != nil {
			return nil, err
		}
		switch attributes[i] = it.attribute; {
		case it.value != expr.Expr(it.attribute.column):
			b.definitions = append(b.definitions, logical.Definition{Column: it.attribute.column, Expr: value})
		case value != it.value:
			attributes[i] = it.attribute.holding(value.(*expr.Column))
		}
	}
	return attributes, nil
}

// ordinal returns the position that an integer literal stands for in SQL's GROUP BY and ORDER BY, or -1.
func ordinal(e unresolved.Expr, items int, class string) (int, error) {
	literal, ok := e.(*unresolved.Literal)
	if !ok || literal.Value.Type.Kind != types.KindInt || literal.Value.IsNull(0) {
		return -1, nil
	}
	position := int(literal.Value.Integer(0))
	if position < 1 || position > items {
		return 0, errs.New(class, "position %d is not in the select list, which has %d entries", position, items)
	}
	return position - 1, nil
}
