package builtin_test

import (
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
)

func TestUniformNamesTheBoundThatVaries(t *testing.T) {
	_, err := builtin.NewBinder(new(runenv.Env), "").Call("uniform", expr.Double(0), expr.NewColumn("x", types.Double))
	if err == nil || !strings.Contains(err.Error(), "argument 2 must be a constant") {
		t.Errorf("got %v, want an error about argument 2", err)
	}
}
