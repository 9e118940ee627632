package main

import (
	"reflect"
	"slices"
	"testing"

	"github.com/samber/lo"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func TestBuiltInsListTheirWrappers(t *testing.T) {
	wrappers := lo.Must(wrappersByFunction(root))
	for sqlName, want := range map[string][]string{
		"/":                {"Column.Div"},
		"div":              nil,
		"%":                {"Column.Mod"},
		"+":                {"Column.Add"},
		"=":                {"Column.Eq"},
		"in":               {"Column.IsIn"},
		"~":                {"BitwiseNot"},
		"map":              {"CreateMap"},
		"isnull":           {"IsNull", "Column.IsNull"},
		"transform":        {"Transform"},                               // Column.Transform only has the same name.
		"sum":              {"Sum", "SumDistinct"},                      // The second delegates to the first.
		"when":             {"When", "Column.Otherwise", "Column.When"}, // The methods call it through a helper.
		"current_timezone": {"CurrentTimezone"},                         // ConvertTimezone only uses it as an argument.
	} {
		if got := wrappers[lo.Must(builtin.Lookup(sqlName))]; !slices.Equal(got, want) {
			t.Errorf("%s has the wrappers %q, want %q", sqlName, got, want)
		}
	}
}

func TestEveryWrapperIsTraced(t *testing.T) {
	notCalls := []string{"CallFunction", "Col", "Expr", "Lit"}
	for _, order := range []string{"Asc", "AscNullsFirst", "AscNullsLast", "Desc", "DescNullsFirst", "DescNullsLast"} {
		notCalls = append(notCalls, order, methodPrefix+order)
	}
	for _, method := range []string{"Alias", "AsType", "Cast", "GetField", "Name", "Over", "Transform", "TryCast"} {
		notCalls = append(notCalls, methodPrefix+method)
	}
	declared := lo.Must(parseDeclarations(root))
	for _, goName := range declared.exported() {
		want := 1
		if slices.Contains(notCalls, goName) {
			want = 0
		}
		if got := declared.sqlNames(goName); len(got) != want {
			t.Errorf("%s calls the built-ins %q, want %d of them", goName, got, want)
		}
	}
}

// Methods can be listed by reflection, so for them the reading of the source is checked by calling each one.
func TestMethodsCallWhatTheirSourceSays(t *testing.T) {
	declared := lo.Must(parseDeclarations(root))
	receiver := F.When(F.Col("a"), 1) // When and Otherwise accept no other.
	for method, bound := range reflect.ValueOf(receiver).Methods() {
		want := declared.sqlNames(methodPrefix + method.Name)
		if len(want) == 0 {
			continue
		}
		var args []reflect.Value
		for parameter := range bound.Type().Ins() {
			args = append(args, reflect.Zero(parameter))
		}
		if bound.Type().IsVariadic() {
			args = args[:len(args)-1]
		}
		built := unresolved.Unwrap(unresolved.Handle(bound.Call(args)[0].Interface().(F.Column)))
		if call, ok := built.(*unresolved.Call); !ok || call.Name != want[0] {
			t.Errorf("Column.%s builds %#v, want a call of %s", method.Name, built, want[0])
		}
	}
}
