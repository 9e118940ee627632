package userfunc

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// signature is a function's type, with its optional leading context and trailing error set apart.
type signature struct {
	goType         reflect.Type
	context, fails bool
	params         []reflect.Type // the last is an element's type if variadic
	variadic       bool
	result         reflect.Type // nil unless there is exactly one
}

func signatureOf(fn any) (*signature, error) {
	v := reflect.ValueOf(fn)
	if v.Kind() != reflect.Func {
		return nil, errs.New("NOT_CALLABLE", "expected a function, but got %T", fn)
	}
	if v.IsNil() {
		return nil, errs.New("NOT_CALLABLE", "the %T is nil", fn)
	}
	return signatureOfType(v.Type()), nil
}

func signatureOfType(t reflect.Type) *signature {
	s := &signature{goType: t, params: slices.Collect(t.Ins()), variadic: t.IsVariadic()}
	if s.context = len(s.params) > 0 && s.params[0] == contextType; s.context {
		s.params = s.params[1:]
	}
	if last := len(s.params) - 1; s.variadic {
		s.params[last] = s.params[last].Elem()
	}
	results := t.NumOut()
	if s.fails = results > 0 && t.Out(results-1) == errorType; s.fails {
		results--
	}
	if results == 1 {
		s.result = t.Out(0)
	}
	return s
}

// valuedSignatureOf is signatureOf for a function that must return a value.
func valuedSignatureOf(fn any) (*signature, error) {
	s, err := signatureOf(fn)
	if err == nil && s.result == nil {
		err = s.unlike("a function that returns one value, and perhaps an error")
	}
	return s, err
}

func (s *signature) unlike(want string) error {
	return errs.New("UNSUPPORTED_SIGNATURE", "expected %s, but got %s", want, s.goType)
}

func (s *signature) arity() (int, int) {
	if s.variadic {
		return len(s.params) - 1, expr.Variadic
	}
	return len(s.params), len(s.params)
}

// param returns the Go type of argument i.
func (s *signature) param(i int) reflect.Type { return s.params[min(i, len(s.params)-1)] }

// arguments returns a list that is ready for n arguments to be appended.
func (s *signature) arguments(ctx context.Context, n int) []reflect.Value {
	args := make([]reflect.Value, 0, n+1)
	if s.context {
		args = append(args, reflect.ValueOf(ctx))
	}
	return args
}

// call calls fn through reflection, and returns its first result and its error.
func (s *signature) call(fn reflect.Value, args []reflect.Value) (result reflect.Value, err error) {
	results := fn.Call(args)
	if s.fails {
		err, _ = reflect.TypeAssert[error](results[len(results)-1])
	}
	if len(results) > 0 {
		result = results[0]
	}
	return result, err
}

// reinterpret returns fn as the function type F, whose parameters and results must have the same layouts as fn's.
// It is how a function over named types is called without reflection.
func reinterpret[F any](fn reflect.Value) F {
	cell := reflect.New(fn.Type())
	cell.Elem().Set(fn)
	return *(*F)(cell.UnsafePointer())
}

// view returns the elements of a slice whose element type has T's layout.
func view[T any](slice reflect.Value) []T {
	return unsafe.Slice((*T)(slice.UnsafePointer()), slice.Len())
}

// interpreter admits one call at a time to code from a notebook's cell, whose interpreter is not safe for more.
var interpreter = make(chan struct{}, 1)

func isInterpreted(fn any) bool {
	v := reflect.ValueOf(fn)
	if v.Kind() != reflect.Func || v.IsNil() {
		return false
	}
	name := runtime.FuncForPC(v.Pointer()).Name()
	return name == "reflect.makeFuncStub" || strings.HasPrefix(name, "github.com/cosmos72/gomacro/")
}
