package analyze

import (
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// maxSetKeys is the number of bits in grouping_id.
const maxSetKeys = 64

// groupingKey is an expression to group by, with the column that has it after the grouping.
type groupingKey struct {
	logical.Definition
	// places are its positions among the keys as they were written, which grouping sets refer to.
	places []int
	// alias is set if it was written with one. In grouping sets, such a key is distinct from any other of its value.
	alias *unresolved.Alias
}

// subqueryKey is a key of a grouping that has subqueries. Those give a new column each time that they are resolved, so a
// repetition of the key is found by how it was written.
type subqueryKey struct {
	written unresolved.Expr
	value   expr.Expr
}

// repeatedKey returns the value of the subqueryKey that e repeats, or nil.
func (b *block) repeatedKey(e unresolved.Expr) expr.Expr {
	if _, isName := e.(*unresolved.Name); isName || len(b.params) > 0 {
		return nil
	}
	for _, key := range b.subqueryKeys {
		if reflect.DeepEqual(key.written, e) {
			return key.value
		}
	}
	return nil
}

func withoutAlias(e unresolved.Expr) unresolved.Expr {
	if alias, ok := e.(*unresolved.Alias); ok {
		return withoutAlias(alias.Input)
	}
	return e
}

// groupKeys resolves the grouping keys, and returns an item for each.
func (b *block) groupKeys(n *unresolved.Aggregate, list []unresolved.Expr) ([]item, error) {
	written, err := b.spread(n.Keys)
	if err != nil {
		return nil, err
	}
	if all := (&unresolved.Name{Parts: []string{"all"}}); n.All && b.in.has(all) {
		written = []unresolved.Expr{all}
	} else if n.All {
		written = b.plainItems(list)
	} else if n.SQL {
		for i, key := range written {
			if written[i], err = b.referredItem(key, list); err != nil {
				return nil, err
			}
		}
	}
	b.clause, b.allowed, b.misplacedClass = "a grouping key", generatedKeys|subqueries, "GROUP_BY_AGGREGATE"
	items, err := b.items(written)
	if err == nil && len(b.subqueries) > 0 && len(items) == len(written) {
		for i, key := range written {
			b.subqueryKeys = append(b.subqueryKeys, subqueryKey{withoutAlias(key), items[i].value})
		}
	}
	if err == nil {
		err = b.attachSubqueries(0)
	}
	if err != nil {
		return nil, err
	}
	if n.Sets != nil {
		b.groupingID = expr.NewColumn("spark_grouping_id", types.Long)
	}
	b.equivalence = equivalence{}
	if err := b.mergeSessions(items, n.Sets != nil); err != nil {
		return nil, err
	}
	for i, it := range items {
		if t := it.value.Type(); t.Contains(types.KindVariant) {
			return nil, errs.New("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE",
				"cannot group by `%s`, of type %s: cast it, or use to_json", it.attribute.name, t.SQL())
		}
		alias, _ := written[i].(*unresolved.Alias)
		column := b.addKey(it, i, alias)
		if n.Sets != nil && len(b.keys) > maxSetKeys {
			return nil, errs.New("GROUPING_SIZE_LIMIT_EXCEEDED", "grouping sets have at most %d keys", maxSetKeys)
		}
		items[i] = item{it.attribute.holding(column), column}
		if call, ok := written[i].(*unresolved.Call); ok && (sameName(call.Name, "window") || isSession(it.value)) {
			b.timeWindows = append(b.timeWindows, items[i].attribute)
		}
	}
	return items, nil
}

// addKey returns the column of the key that was written at a place. In grouping sets, equal keys are one.
func (b *block) addKey(it item, place int, alias *unresolved.Alias) *expr.Column {
	column := b.column(it.attribute.name, b.groupable(it.value))
	if b.groupingID != nil {
		for i, key := range b.keys {
			if key.alias == alias && b.equivalence.equal(key.Expr, it.value) {
				b.keys[i].places = append(key.places, place)
				return key.Column
			}
		}
		column = expr.NewColumn(column.Name, column.Of)
	}
	b.keys = append(b.keys, groupingKey{logical.Definition{Column: column, Expr: it.value}, []int{place}, alias})
	return column
}

// groupable returns a key with the entries of its maps in order, so that equal maps are stored alike.
func (b *block) groupable(key expr.Expr) expr.Expr {
	if !key.Type().Contains(types.KindMap) {
		return key
	}
	return b.mustCall("sort_maps", key)
}

// keyPosition returns the position of the first key that e is, or -1.
func (b *block) keyPosition(e expr.Expr) int {
	return slices.IndexFunc(b.keys, func(key groupingKey) bool { return b.equivalence.equal(key.Expr, e) })
}

// listedKey returns the column of the key of grouping sets that an entry of the select list is as a whole, or nil.
// It finds those that lift cannot: constants, and one of two keys with the same value.
func (b *block) listedKey(written unresolved.Expr, value expr.Expr) *expr.Column {
	if b.groupingID == nil {
		return nil
	}
	for _, key := range b.keys {
		if key.alias != nil && unresolved.Expr(key.alias) == written {
			return key.Column
		}
	}
	if _, isLiteral := value.(*expr.Literal); isLiteral {
		for _, key := range b.keys {
			if key.alias == nil && expr.Same(key.Expr, value) {
				return key.Column
			}
		}
	}
	return nil
}

// referredItem returns the entry of the select list that a key names by position or alias, or else the key.
func (b *block) referredItem(key unresolved.Expr, list []unresolved.Expr) (unresolved.Expr, error) {
	position, err := ordinal(key, len(list), "GROUP_BY_POS_OUT_OF_RANGE")
	if err != nil {
		return nil, err
	}
	if name, ok := key.(*unresolved.Name); ok && len(name.Parts) == 1 {
		if !b.in.has(name) {
			position = slices.IndexFunc(list, func(e unresolved.Expr) bool { return sameName(givenName(e), name.Parts[0]) })
		}
	}
	if position < 0 {
		return key, nil
	}
	if _, isOrdinal := key.(*unresolved.Literal); isOrdinal {
		trial := b.newBlock(b.in, "a grouping key", generatedKeys|subqueries)
		trial.misplacedClass = "GROUP_BY_POS_AGGREGATE"
		if _, err := trial.expr(list[position]); err != nil {
			return nil, err
		}
	}
	return list[position], nil
}

// plainItems returns the entries that have no aggregate, for GROUP BY ALL.
func (b *block) plainItems(list []unresolved.Expr) []unresolved.Expr {
	return lo.Filter(list, func(e unresolved.Expr, _ int) bool {
		value, err := b.newBlock(b.in, "", generatedKeys).expr(e)
		return err == nil && expr.Has(value, expr.Variable)
	})
}

// group adds the aggregation to the plan.
func (b *block) group(sets [][]int) {
	keys := lo.Map(b.keys, func(key groupingKey, _ int) *expr.Column { return key.Column })
	if sets != nil {
		keys = b.expandSets(sets, keys)
	}
	input := b.flush()
	b.node = &logical.Aggregate{
		Input: input, Keys: lo.Uniq(keys), Aggregations: b.aggregations, Global: len(keys) == 0, Session: b.session,
	}
	b.defined, b.ungrouped = nil, logical.SetOf(input.Output())
	for _, key := range keys {
		delete(b.ungrouped, key)
	}
}

// expandSets repeats each row for each grouping set, with null for the keys outside it, and returns what to group by.
func (b *block) expandSets(sets [][]int, keys []*expr.Column) []*expr.Column {
	// The set's number keeps apart the groups of a set that is listed twice.
	expand := &logical.Expand{Columns: append(keys, b.groupingID, expr.NewColumn("_set", types.Int)), Sets: true}
	for number, set := range sets {
		var row []expr.Expr
		var id int64
		for _, key := range b.keys {
			id <<= 1
			if lo.Some(set, key.places) {
				row = append(row, b.column(key.Column.Name, b.groupable(key.Expr)))
			} else {
				row, id = append(row, expr.Null(key.Column.Of)), id|1
			}
		}
		expand.Rows = append(expand.Rows, append(row, expr.Long(id), expr.Int(int32(number))))
	}
	expand.Input = b.flush()
	b.node = expand
	return expand.Columns
}

// grouping resolves grouping(key) and grouping_id(), which say what a row of a grouping set leaves out.
func (b *block) grouping(name string, written []unresolved.Expr) (expr.Expr, error) {
	if b.groupingID == nil {
		return nil, errs.New("UNSUPPORTED_GROUPING_EXPRESSION", "%s() needs Rollup, Cube or grouping sets", name)
	}
	defer func(hidden bool) { b.hideAliases = hidden }(b.hideAliases)
	b.hideAliases = true
	args, err := b.exprs(written)
	if err != nil {
		return nil, err
	}
	isKey := func(arg expr.Expr, key groupingKey) bool { return b.equivalence.equal(arg, key.Expr) }
	if name == "grouping_id" {
		if len(args) > 0 && !slices.EqualFunc(args, b.keys, isKey) {
			return nil, errs.New("GROUPING_ID_COLUMN_MISMATCH",
				"the arguments of grouping_id() must be all the grouping keys, in order")
		}
		return b.groupingID, nil
	}
	position := slices.IndexFunc(b.keys, func(key groupingKey) bool { return len(args) == 1 && isKey(args[0], key) })
	if position < 0 {
		return nil, errs.New("GROUPING_COLUMN_MISMATCH", "the argument of grouping() must be one grouping key")
	}
	shifted := b.mustCall("shiftright", b.groupingID, expr.Int(int32(len(b.keys)-1-position)))
	return cast.To(b.env, b.mustCall("&", shifted, expr.Long(1)), types.Byte)
}

// lift rewrites an expression over the input for use above the grouping, if there is one.
func (b *block) lift(e expr.Expr) (expr.Expr, error) {
	if b.ungrouped == nil {
		return e, nil
	}
	var missing *expr.Column
	var replace func(expr.Expr) expr.Expr
	replace = func(e expr.Expr) expr.Expr {
		if key := b.fromKey(e); key != nil {
			return key
		}
		if column, ok := e.(*expr.Column); ok && b.ungrouped[column] {
			missing = column
		}
		return expr.MapChildren(e, replace)
	}
	if e = replace(e); missing == nil {
		return e, nil
	}
	if len(b.keys) == 0 {
		return nil, errs.New("MISSING_GROUP_BY",
			"`%s` is used beside an aggregate: group by it, or aggregate it too", missing.Name)
	}
	return nil, errs.New("MISSING_AGGREGATION", "`%s` is neither a grouping key nor within an aggregate", missing.Name)
}

// fromKey returns e in terms of the column of the key that it is, or nil.
func (b *block) fromKey(e expr.Expr) expr.Expr {
	if _, isLiteral := e.(*expr.Literal); isLiteral {
		return nil
	}
	if i := b.keyPosition(e); i >= 0 {
		return b.keys[i].Column
	}
	// To Spark, a != b is NOT (a = b).
	if call, ok := e.(*expr.Call); ok && call.Relation == expr.NotEqual {
		if i := b.keyPosition(b.mustCall("not", call)); i >= 0 {
			return b.mustCall("not", b.keys[i].Column)
		}
	}
	return nil
}

func (b *block) liftAll(exprs []expr.Expr) ([]expr.Expr, error) {
	lifted := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if lifted[i], err = b.lift(e); err != nil {
			return nil, err
		}
	}
	return lifted, nil
}
