package hive

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// key is a partition column as the folders spell it.
type key struct {
	name  string
	texts []string // for each file; empty is null
}

// keysOf fails unless all the files are partitioned by the same columns.
func keysOf(listed []store.File) ([]key, error) {
	var keys []key
	for i, f := range listed {
		levels := levelsOf(f)
		for k := 0; i == 0 && k < len(levels); k++ {
			if slices.ContainsFunc(keys, func(before key) bool { return strings.EqualFold(before.name, levels[k].key) }) {
				return nil, errs.New("COLUMN_ALREADY_EXISTS", "two of the folders above %s name the column %q", f.Path, levels[k].key)
			}
			keys = append(keys, key{levels[k].key, make([]string, len(listed))})
		}
		if !slices.EqualFunc(keys, levels, func(k key, l level) bool { return strings.EqualFold(k.name, l.key) }) {
			return nil, errs.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s is partitioned by [%s], but %s by [%s]: read them apart, and join the frames with UnionByName",
				listed[0].Path, strings.Join(KeysOf(listed[0]), ", "), f.Path, strings.Join(KeysOf(f), ", "))
		}
		for k, l := range levels {
			keys[k].texts[i] = l.value
		}
	}
	return keys, nil
}

// Only what a writer makes of a number or a time is one. So codes such as 007, +44 and 1e5 stay as they are.
var (
	wholeText    = regexp.MustCompile(`^(0|-?[1-9]\d{0,37})$`)
	fractionText = regexp.MustCompile(`^(-?(0|[1-9]\d*)\.\d+([Ee][-+]?\d+)?|NaN|-?Infinity)$`)
	momentText   = regexp.MustCompile(`^\d{4}-\d\d-\d\d( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?)?$`)
)

func typeOf(text string) types.Type {
	switch {
	case wholeText.MatchString(text):
		switch n, fits := valuetext.ParseInt([]byte(text)); {
		case !fits:
			return types.Decimal(len(strings.TrimPrefix(text, "-")), 0)
		case n != int64(int32(n)):
			return types.Long
		}
		return types.Int
	case fractionText.MatchString(text):
		return types.Double
	case momentText.MatchString(text):
		if _, isDate := valuetext.ParseDate([]byte(text)); isDate && strings.Contains(text, " ") {
			return types.Timestamp
		} else if isDate {
			return types.Date
		}
	}
	return types.String
}

// infer returns the narrowest type that holds all the values. That of nulls alone is string, which any later value fits.
func (k key) infer() types.Type {
	found := types.Void
	for i, text := range k.texts {
		if text == "" || i > 0 && text == k.texts[i-1] {
			continue
		}
		next := typeOf(text)
		wider, ok := fileschema.Widen(found, next)
		switch {
		case ok:
			found = wider
		case found.IsDatetime() && next.IsDatetime():
			found = types.Timestamp
		default:
			return types.String
		}
	}
	if found.Kind == types.KindVoid {
		return types.String
	}
	return found
}

// values casts the texts to a type.
func (k key) values(env *runenv.Env, to types.Type, listed []store.File) (*vector.Vector, error) {
	if len(listed) == 0 {
		return vector.New(to, 0).Freeze(), nil
	}
	texts := vector.New(types.String, 0)
	for _, text := range k.texts {
		if text == "" {
			texts.AppendNull()
		} else {
			texts.AppendString(text)
		}
	}
	column := expr.NewColumn(k.name, types.String)
	converted, err := cast.Try(env, column, to)
	if err != nil {
		return nil, errs.New("INVALID_PARTITION_COLUMN_DATA_TYPE", "the column %q is %s, which cannot name a folder", k.name, to)
	}
	program, err := eval.Compile(env, []*expr.Column{column}, converted)
	if err != nil {
		return nil, err
	}
	results, err := program.Eval(&vector.Batch{Columns: []*vector.Vector{texts}, Rows: texts.Len})
	if err != nil {
		return nil, err
	}
	values := program.Arena().Flatten(results[0]).Freeze()
	for i, text := range k.texts {
		if text != "" && values.IsNull(i) {
			return nil, errs.New("INVALID_PARTITION_VALUE", "the column %q is %s, but %s is in a folder for %q: give it a wider type in a Schema", k.name, to, listed[i].Path, text)
		}
	}
	return values, nil
}
