package govalue

import (
	"reflect"
	"slices"
	"unicode"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Inference finds the Spark types that Go types stand for.
type Inference struct {
	snakeCase bool
	// sample, if valid, holds values that can tell the type of a driver.Valuer.
	sample reflect.Value
}

// InferenceIn returns the inference that an action's settings ask for.
func InferenceIn(env *runenv.Env) Inference { return Inference{snakeCase: env.SnakeCase} }

// TypeOf is [Inference.TypeOf] with the default settings.
func TypeOf(t reflect.Type) (types.Type, error) { return Inference{}.TypeOf(t) }

// TypeOf returns the Spark type that a Go type stands for.
func (in Inference) TypeOf(t reflect.Type) (types.Type, error) { return in.typeOf(t, nil) }

func (in Inference) typeOf(t reflect.Type, within []reflect.Type) (types.Type, error) {
	if scalar, ok := scalarType(t); ok {
		return scalar, nil
	}
	if slices.Contains(within, t) {
		return types.Void, errs.New("UNSUPPORTED_DATATYPE", "Go type %s contains itself, as no column type can", t)
	}
	within = append(within, t)
	switch {
	case t.Kind() == reflect.Pointer:
		return in.typeOf(t.Elem(), within)
	case isNullWrapper(t):
		return in.typeOf(t.Field(0).Type, within)
	case isOpaque(t):
		return opaqueType(t, in.sample)
	case t.Kind() == reflect.Slice:
		element, err := in.typeOf(t.Elem(), within)
		return types.Array(element), err
	case t.Kind() == reflect.Map:
		key, err := in.typeOf(t.Key(), within)
		if err != nil {
			return types.Void, err
		}
		value, err := in.typeOf(t.Elem(), within)
		return types.Map(key, value), err
	case IsRecord(t):
		return in.recordType(t, within)
	}
	return types.Void, errs.New("UNSUPPORTED_DATATYPE", "Go type %s stands for no column type", t)
}

func (in Inference) recordType(t reflect.Type, within []reflect.Type) (types.Type, error) {
	members, err := membersOf(t)
	if err != nil {
		return types.Void, err
	}
	fields := make([]types.Field, len(members))
	for i, m := range members {
		fields[i].Name = m.name
		if in.snakeCase && !m.tagged {
			fields[i].Name = snakeCase(m.name)
		}
		if fields[i].Type, err = in.typeOf(m.goType, within); err != nil {
			return types.Void, inField(m.name, err)
		}
	}
	return types.Struct(fields...), nil
}

// snakeCase follows Go's way with initialisms: HTTPStatus is http_status, and UserIDs is user_ids. Digits stay with their word.
func snakeCase(name string) string {
	letters := []rune(name)
	isLower := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	var snake []rune
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' {
			isPlural := isLower(i+1) && letters[i+1] == 's' && !isLower(i+2)
			if !unicode.IsUpper(letters[i-1]) || isLower(i+1) && !isPlural {
				snake = append(snake, '_')
			}
		}
		snake = append(snake, unicode.ToLower(letter))
	}
	return string(snake)
}
