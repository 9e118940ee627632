package analyze

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// givenName returns the name that e has of itself, as a column, a field or an alias, or else "".
func givenName(e unresolved.Expr) string {
	switch e := e.(type) {
	case *resolved:
		return e.attribute.name
	case *unresolved.Name:
		return e.Parts[len(e.Parts)-1]
	case *unresolved.Alias:
		return e.Names[0]
	}
	return ""
}

// argumentName is givenName that also knows the field or key that e takes from a value.
func argumentName(e unresolved.Expr) string {
	if field := asField(e); field != nil {
		return field.Name
	}
	return givenName(e)
}

// asField returns e if it is x.name or x['name'], as the former.
func asField(e unresolved.Expr) *unresolved.Field {
	if call, ok := e.(*unresolved.Call); ok && call.Name == "getitem" && len(call.Args) == 2 {
		if key, ok := call.Args[1].(*unresolved.Literal); ok && key.Value.Type.Kind == types.KindString && !key.Value.IsNull(0) {
			return &unresolved.Field{Input: call.Args[0], Name: key.Value.Str(0)}
		}
	}
	field, _ := e.(*unresolved.Field)
	return field
}

// columnName returns the name of the column that e makes in a select list.
func (b *block) columnName(e unresolved.Expr) string {
	switch e := e.(type) {
	case *resolved, *unresolved.Alias:
		return givenName(e)
	case *unresolved.Name:
		if !b.isBareCall(e) {
			return givenName(e)
		}
	case *unresolved.Cast:
		if name := cmp.Or(givenName(e.Input), labelOf(e.Input)); name != "" {
			return name
		}
	}
	if label := labelOf(e); label != "" {
		return label
	}
	return (&namer{analyzer: b.analyzer, block: b}).text(e)
}

func labelOf(e unresolved.Expr) string {
	if call, ok := e.(*unresolved.Call); ok {
		return call.Label
	}
	return ""
}

// isUnnamed reports whether the name of e's column is only its text.
func isUnnamed(e unresolved.Expr) bool {
	if cast, ok := e.(*unresolved.Cast); ok {
		e = cast.Input
	}
	return givenName(e) == "" && labelOf(e) == ""
}

// isBareCall reports whether a name is a call without parentheses, such as current_date.
func (b *block) isBareCall(name *unresolved.Name) bool {
	if len(name.Parts) != 1 || !slices.Contains(bareNames, strings.ToLower(name.Parts[0])) {
		return false
	}
	found, _, _, _ := b.lookUp(name)
	return found == nil
}

// display returns e as Spark writes it in a message.
func (a *analyzer) display(e unresolved.Expr) string { return (&namer{analyzer: a}).text(e) }

// namer writes expressions. With a block, it spreads stars and leaves out qualifiers, as default names do.
type namer struct {
	*analyzer
	block  *block
	depth  int
	params []string // of the lambdas around the expression
	// forFailure shows every cast, and no text constant: one may be a key or a parameter, and errors go to logs.
	forFailure bool
}

const lambdaVariable = "namedlambdavariable()"

// maxOperandText keeps the name of a nested CASE, which repeats its operand for each branch, from growing exponentially.
const maxOperandText = 64 << 10

// withoutStars returns the list with its stars spread, where that can be done.
func (n *namer) withoutStars(list []unresolved.Expr) []unresolved.Expr {
	if n.block != nil {
		if spread, err := n.block.spread(list); err == nil {
			return spread
		}
	}
	return list
}

func (n *namer) texts(list []unresolved.Expr) []string {
	list = n.withoutStars(list)
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = n.text(e)
		if len(texts[i]) > maxOperandText {
			texts[i] = strings.ToValidUTF8(texts[i][:maxOperandText], "") + "..."
		}
	}
	return texts
}

func (n *namer) text(e unresolved.Expr) string {
	if n.depth > unresolved.MaxDepth {
		return "..."
	}
	n.depth++
	defer func() { n.depth-- }()
	switch e := e.(type) {
	case *resolved:
		return e.attribute.name
	case *unresolved.Name:
		parts := e.Parts
		if n.block != nil && n.block.isBareCall(e) {
			return strings.ToLower(parts[0]) + "()"
		}
		if e.Frame == nil && slices.ContainsFunc(n.params, func(param string) bool { return sameName(param, parts[0]) }) {
			parts = append([]string{lambdaVariable}, parts[1:]...)
		} else if n.block != nil {
			if found, rest, _ := n.block.in.find(e); found != nil {
				parts = parts[len(parts)-len(rest)-1:]
			}
		}
		return strings.Join(parts, ".")
	case *unresolved.Star:
		return strings.Join(append(e.Qualifier[:len(e.Qualifier):len(e.Qualifier)], "*"), ".")
	case *unresolved.Literal:
		return n.literal(e.Value)
	case *unresolved.TypedLiteral:
		if value, err := n.typedLiteral(e); err == nil {
			return n.literal(value.(*expr.Literal).Value)
		}
	case *unresolved.Field:
		return n.text(e.Input) + "." + e.Name
	case *unresolved.Call:
		if field := asField(e); field != nil && n.hasFields(field.Input) {
			return n.text(field)
		}
		return n.call(e)
	case *unresolved.Cast:
		if e.To.IsNested() && !n.forFailure {
			return n.text(e.Input)
		}
		text := "CAST(" + n.text(e.Input) + " AS " + e.To.SQL() + ")"
		if e.Try {
			return "TRY_" + text
		}
		return text
	case *unresolved.Alias:
		return n.text(e.Input) + " AS " + strings.Join(e.Names, ", ")
	case *unresolved.Store:
		return n.text(e.Input)
	case *unresolved.NamedArgument:
		return e.Name + " => " + n.text(e.Value)
	case *unresolved.SortOrder:
		return n.text(e.Input) + plan.Direction(e.Descending, e.NullsFirst)
	case *unresolved.Lambda:
		outer := n.params
		defer func() { n.params = outer }()
		n.params = slices.Concat(outer, e.Params)
		return "lambdafunction(" + n.text(e.Body) + strings.Repeat(", "+lambdaVariable, len(e.Params)) + ")"
	case *unresolved.Over:
		return n.over(e)
	case *unresolved.Subquery:
		switch {
		case e.Exists:
			return "exists()"
		case e.In != nil:
			return "(" + strings.Join(n.texts(e.In), ", ") + " IN (listquery()))"
		}
		return "scalarsubquery()"
	}
	return "?"
}

// hasFields reports whether e names a column, or a part of one, that is not a map.
func (n *namer) hasFields(e unresolved.Expr) bool {
	var path []string
	for field := asField(e); field != nil; field = asField(e) {
		e, path = field.Input, slices.Insert(path, 0, field.Name)
	}
	name, ok := e.(*unresolved.Name)
	if !ok || n.block == nil {
		return false
	}
	value, _, err := n.block.name(&unresolved.Name{Parts: slices.Concat(name.Parts, path), Frame: name.Frame})
	return err == nil && value.Type().Kind != types.KindMap
}

func (n *namer) literal(value *vector.Vector) string {
	if value.IsNull(0) {
		return "NULL"
	}
	if n.forFailure && value.Type.Storage() == types.StoreBytes {
		return "'...'"
	}
	text := string(valuetext.AppendValue(nil, value, 0, valuetext.Style{Zone: n.env.Zone, Scientific: true}))
	if value.Type.IsDatetime() {
		return value.Type.SQL() + " '" + text + "'"
	}
	if value.Type.Kind == types.KindBinary {
		return "X'" + strings.ToUpper(hex.EncodeToString(value.Bytes(0))) + "'"
	}
	return text
}

func (n *namer) call(call *unresolved.Call) string {
	if isCountOfRows(call) {
		return "count(1)" + n.filter(call)
	}
	name, args := call.Name, n.texts(call.Args)
	if n.block != nil && n.block.ownNames[call] != nil {
		return n.block.ownNames[call](args[0], args[1])
	}
	if call.Row {
		for i, arg := range n.withoutStars(call.Args) {
			args[i] = cmp.Or(givenName(arg), "col"+strconv.Itoa(i+1)) + ", " + args[i]
		}
		return "named_struct(" + strings.Join(args, ", ") + ")"
	}
	if n.block != nil {
		if routine, _ := n.routine(call); routine != nil {
			return kit.CallName(routineName(routine), args)
		}
	}
	f, err := n.function(call)
	if err == nil {
		if written, err := inPositions(f, call.Args); err == nil && f.Keywords != nil {
			args = n.texts(written)
		}
	}
	if err == nil && call.User == nil {
		name = strings.ToLower(name)
	}
	if call.Distinct && len(args) > 0 {
		args[0] = "DISTINCT " + args[0]
	}
	text := name + "(" + strings.Join(args, ", ") + ")"
	if err == nil && f.Display != nil && len(args) >= f.MinArgs && len(args) <= f.MaxArgs {
		text = f.Display(name, args)
	}
	if len(call.WithinGroup) > 0 && err == nil && f.DisplayWithinGroup != nil {
		text = f.DisplayWithinGroup(name, args, n.order(call.WithinGroup))
	}
	return text + n.filter(call)
}

func (n *namer) filter(call *unresolved.Call) string {
	if call.Filter == nil {
		return ""
	}
	return " FILTER (WHERE " + n.text(call.Filter) + ")"
}

func (n *namer) order(order []*unresolved.SortOrder) []string {
	texts := make([]string, len(order))
	for i, o := range order {
		texts[i] = n.text(o)
	}
	return texts
}

func (n *namer) over(over *unresolved.Over) string {
	var parts []string
	if len(over.Window.PartitionBy) > 0 {
		parts = append(parts, "PARTITION BY "+strings.Join(n.texts(over.Window.PartitionBy), ", "))
	}
	if len(over.Window.OrderBy) > 0 {
		parts = append(parts, "ORDER BY "+strings.Join(n.order(over.Window.OrderBy), ", "))
	}
	frame, unit := frameOf(over.Window), "ROWS"
	if frame.Range {
		unit = "RANGE"
	}
	if n.block != nil && n.block.ownFrames[over] != "" {
		parts = append(parts, n.block.ownFrames[over])
	} else {
		parts = append(parts, unit+" BETWEEN "+n.bound(frame.Start)+" AND "+n.bound(frame.End))
	}
	return n.text(over.Input) + " OVER (" + strings.Join(parts, " ") + ")"
}

func (n *namer) bound(bound unresolved.Bound) string {
	if bound.Offset == nil {
		return bound.Kind.String()
	}
	return n.text(bound.Offset) + " " + bound.Kind.String()
}
