package nullability

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

func set(names string) map[string]struct{} { return lo.Keyify(strings.Fields(names)) }

// These have the operations whose results Spark marks as not null. Any other may be null.
var (
	// never has those that give no null, whatever their arguments.
	never = set(`isnull isnotnull <=> isnan hash xxhash64 is_variant_null typeof rand randn uuid randstr
		monotonically_increasing_id spark_partition_id input_file_name
		count regr_count approx_count_distinct approx_top_k schema_of_variant_agg
		bitmap_and_agg bitmap_or_agg bitmap_construct_agg
		row_number rank dense_rank percent_rank cume_dist ntile`)
	// onlyForNull has those that give null only for a null argument.
	onlyForNull = set(`and or not = != < <= > >= in between + - * negative positive abs & | ^ ~ << >> >>>
		shiftleft shiftright shiftrightunsigned bit_count bit_get getbit atan2 hypot pow power
		ascii base64 unbase64 bin hex bit_length char chr char_length character_length len length octet_length concat contains
		startswith endswith find_in_set format_string printf initcap instr locate position levenshtein like ilike rlike regexp
		regexp_like regexp_count regexp_extract regexp_instr regexp_replace lower lcase upper ucase
		trim ltrim rtrim btrim lpad rpad
		overlay repeat replace reverse soundex space substring substr substring_index left right translate to_char to_number
		crc32 md5 sha sha1 size cardinality array_size array_join array_position
		date_from_unix_date unix_date unix_seconds unix_millis unix_micros timestamp_seconds timestamp_millis timestamp_micros
		year quarter month day dayofmonth dayofweek weekday dayofyear weekofyear hour minute second last_day
		date_add date_sub datediff date_diff add_months convert_timezone make_dt_interval make_ym_interval
		parse_json to_variant_object schema_of_variant bitmap_bit_position bitmap_bucket_number bitmap_count
		pad_char constrain to_avro`)
	// ofElements has those that are as onlyForNull, and give a list with no other nulls than their first argument has.
	ofElements = set(`array_sort sort_array array_distinct array_except array_intersect
		array_remove filter shuffle slice map_filter`)
	// withoutNullElements has those that are as onlyForNull, and give a list without nulls.
	withoutNullElements = set(`split sequence array_compact`)
)

func (known shapes) of(e expr.Expr) shape {
	switch e := e.(type) {
	case *expr.Column:
		return known[e]
	case *expr.Literal:
		return shapeOfValues(e.Value)
	case *expr.Lambda:
		return known.of(e.Body)
	case *expr.Call:
		if e.Origin == nil {
			return known.ofCall(e)
		}
	}
	return shape{}
}

// shapeOfValues takes a flat vector.
func shapeOfValues(v *vector.Vector) shape {
	children := v.Children
	if v.Type.Kind == types.KindMap {
		children = children[0].Children
	}
	if v.Len > 0 && vector.CountMarks(v.Nulls) == v.Len {
		children = nil
	}
	return shape{!vector.AnyMark(v.Nulls), lo.Map(children, func(child *vector.Vector, _ int) shape {
		return shapeOfValues(child)
	})}
}

func (known shapes) ofCall(call *expr.Call) shape {
	if value, body := kit.LetParts(call); body != nil {
		known[body.Params[0]] = known.of(value)
		return known.of(body)
	}
	args := lo.Map(call.Args, func(arg expr.Expr, _ int) shape { return known.of(arg) })
	all := lo.EveryBy(args, func(arg shape) bool { return arg.notNull })
	switch name := call.Name; {
	case call.Impl == expr.Case:
		return anyOf(lo.Filter(args, func(_ shape, i int) bool { return i%2 == 1 || i == len(args)-1 }))
	case call.Impl == expr.Coalesce || name == "greatest" || name == "least":
		return shape{slices.ContainsFunc(args, func(arg shape) bool { return arg.notNull }), anyOf(args).parts}
	case lo.HasKey(never, name):
		return present
	case lo.HasKey(onlyForNull, name):
		// With ANSI mode off, a decimal that overflows is null.
		return shape{notNull: all && (call.Result.Kind != types.KindDecimal || name == "negative" || name == "abs")}
	case lo.HasKey(ofElements, name):
		return shape{args[0].notNull && (all || name == "filter" || name == "array_sort" || name == "map_filter"), args[0].parts}
	case lo.HasKey(withoutNullElements, name):
		return shape{all, []shape{present}}
	}
	return ofOtherCall(call, args, all)
}

func ofOtherCall(call *expr.Call, args []shape, all bool) shape {
	switch call.Name {
	case "cast", "store":
		return ofCast(args[0], call.Args[0].Type(), call.Result)
	case "struct":
		return shape{true, args}
	case "array":
		return shape{true, []shape{anyOf(args)}}
	case "map":
		return shape{true, []shape{present, anyOf(lo.Filter(args, func(_ shape, i int) bool { return i%2 == 1 }))}}
	case "collect_list", "collect_set", "array_agg":
		return shape{true, []shape{{true, args[0].parts}}}
	case "concat_ws":
		return shape{notNull: args[0].notNull}
	case "transform":
		return shape{args[0].notNull, args[1:]}
	case "map_keys":
		return shape{all, []shape{present}}
	case "map_values":
		return shape{all, []shape{args[0].part(1)}}
	case "getitem":
		return ofField(call, args[0])
	case "outer", "session_window":
		return args[0]
	}
	return shape{}
}

// ofCast follows Spark, which takes no notice of ANSI mode here.
func ofCast(value shape, from, to types.Type) shape {
	switch {
	case from.IsNested() && to.IsNested():
		return shape{value.notNull, lo.Map(to.Fields, func(f types.Field, i int) shape {
			return ofCast(value.part(i), from.Fields[i].Type, f.Type)
		})}
	case from.Kind == types.KindVariant:
		return shape{}
	}
	isSafe := from.Equal(to) || to.Kind == types.KindString || to.Kind == types.KindBinary || to.Kind == types.KindVariant ||
		from.IsDatetime() && to.IsDatetime() || from.IsInterval() && from.Kind == to.Kind
	if from.IsNumeric() || from.Kind == types.KindBoolean {
		exact := coerce.AsDecimal(from)
		isSafe = isSafe || to.IsFloating() || to.Kind == types.KindBoolean || to.IsIntegral() && !from.IsFloating() ||
			to.Kind == types.KindDecimal && from.IsNumeric() && !from.IsFloating() && coerce.WiderDecimal(exact, to).Equal(to)
	}
	return shape{notNull: value.notNull && isSafe}
}

func ofField(call *expr.Call, of shape) shape {
	from := call.Args[0].Type()
	name, ok := call.Args[len(call.Args)-1].(*expr.Literal)
	if !ok || from.Kind != types.KindStruct || name.Type().Kind != types.KindString {
		return shape{}
	}
	i := slices.IndexFunc(from.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name.Value.Str(0)) })
	if i < 0 {
		return shape{}
	}
	return shape{of.notNull && of.part(i).notNull, of.part(i).parts}
}
