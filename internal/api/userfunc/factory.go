package userfunc

import (
	"encoding/json"
	"reflect"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
)

// factoryBody is a function that waits for its parameter.
type factoryBody struct{ build reflect.Value }

var errUnbound = errs.New("", "it is a factory: give it its parameter with Bind first")

func (factoryBody) arity() (int, int) { return 0, expr.Variadic }

func (factoryBody) bind(*Function, expr.Binder, []expr.Expr) (types.Type, expr.Impl, error) {
	return types.Void, nil, errUnbound
}

var functionType = reflect.TypeFor[*Function]()

// asFunction returns the Function that v is, if it is a *udf.Function.
func asFunction(v reflect.Value) (*Function, bool) {
	if !v.IsValid() || !v.CanConvert(functionType) {
		return nil, false
	}
	return v.Convert(functionType).Interface().(*Function).valid(), true
}

// Factory returns a function that Bind completes. build is a func(P) *udf.Function.
func Factory(name string, build any) *Function {
	s, err := signatureOf(build)
	if err == nil && !isFactory(s) {
		err = s.unlike("func(P) *udf.Function")
	}
	return define(name, factoryBody{reflect.ValueOf(build)}, err)
}

func isFactory(s *signature) bool {
	isPlain := !s.context && !s.fails && !s.variadic
	return isPlain && len(s.params) == 1 && s.result != nil && s.result.ConvertibleTo(functionType)
}

// Bind builds a factory's function. It has the factory's name, and the options of both, the factory's first.
func (f *Function) Bind(param any) *Function {
	return f.with(func(f *Function) error {
		factory, ok := f.body.(factoryBody)
		if !ok {
			return errs.New("", "Bind needs a function from udf.Factory that is not bound yet")
		}
		arg, err := parameter(param, factory.build.Type().In(0))
		if err != nil {
			return err
		}
		var built *Function
		if err := protect(func() error {
			built, _ = asFunction(factory.build.Call([]reflect.Value{arg})[0])
			return built.err
		}); err != nil {
			return failure("its factory failed", err)
		}
		f.body = built.body
		f.parameter = arg
		f.inherit(built.options)
		return nil
	})
}

// parameter returns value as type t. A value of another type goes by way of JSON, so that 2 serves as a float64.
func parameter(value any, t reflect.Type) (reflect.Value, error) {
	converted := reflect.New(t)
	if v := reflect.ValueOf(value); v.IsValid() && v.Type().AssignableTo(t) && v.Type() != reflect.TypeFor[encodedParameter]() {
		converted.Elem().Set(v)
		return converted.Elem(), nil
	}
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, converted.Interface())
	}
	if err != nil {
		return reflect.Value{}, errs.New("DATATYPE_MISMATCH", "its parameter is a %s, but Bind got a %T: %w", t, value, err)
	}
	return converted.Elem(), nil
}
