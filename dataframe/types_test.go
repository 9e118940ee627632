package dataframe_test

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func TestGoDocShowsTheResultTypes(t *testing.T) {
	for name, members := range map[string][]string{
		"Row":             {") Values() []any", ") Get(name string)"},
		"Error":           {"Class string", "Input []any", ") Unwrap() error"},
		"Progress":        {"Stage int", "Finished bool"},
		"Profile":         {"Plan *OperatorProfile", "Functions []FunctionProfile", ") HTML() string"},
		"OperatorProfile": {"Inputs []*OperatorProfile", "SpilledBytes"},
		"FunctionProfile": {"Calls, Rows int64"},
	} {
		page, err := exec.CommandContext(t.Context(), "go", "doc", ".", name).Output()
		check(t, err)
		expectMentions(t, string(page), members...)
	}
}

func TestStructValuesAreRows(t *testing.T) {
	s := newSession(t)
	second := udf.Func1("second", func(r dataframe.Row) string { return fmt.Sprint(r.Values()[1]) })
	df := s.SQL("SELECT named_struct('a', 1, 'b', array(named_struct('c', 2))) AS p").Select("p", second.Call("p"))
	first, err := df.First(t.Context())
	check(t, err)
	p, isRow := first.Values()[0].(dataframe.Row)
	if !isRow || first.Values()[1] != "[Row(c=2)]" {
		t.Fatalf("got %#v", first)
	}
	expectRows(t, s.Range(0, 1).Select(F.Lit(p).GetField("a")), "1")
}

func TestErrorsHaveThePublicType(t *testing.T) {
	s := newSession(t)
	_, emptyErr := s.Range(0, 0).First(t.Context())
	_, sessionErr := dataframe.NewSession(dataframe.WithConf(conf.Threads, "many"))
	_, fieldErr := dataframe.Row{}.Get("a")
	for i, err := range []error{
		failure(t, s.Table("none")), emptyErr, sessionErr, fieldErr, s.Register(nil), s.Range(0, 1).CreateTempView(""),
		s.Conf().Set(conf.Threads, "many"), pandasudf.Frame{}.Col("a").Err(),
	} {
		if _, ok := err.(*dataframe.Error); !ok { //nolint:errorlint // Programs may rely on the assertion.
			t.Errorf("error %d is a %T: %v", i, err, err)
		}
	}
}

func TestErrorOfAnActionWithinAFunctionIsFound(t *testing.T) {
	s := newSession(t)
	inner := failure(t, s.SQL("SELECT 1 / 0"))
	passOn := udf.New("pass_on", func(int64) (int64, error) { return 0, inner })
	err := failure(t, s.Range(0, 1).Select(passOn.Call("id")))
	if !errors.Is(err, inner) {
		t.Errorf("%v does not wrap %v", err, inner)
	}
	expectMentions(t, fmt.Sprintf("%+v", err), "pass_on", "input: [0]")
}
