package iceberg_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyThisPackageLinksIcebergGo(t *testing.T) {
	const module = "github.com/gleed/gleed/"
	const template = `{{$name := .ImportPath}}{{range .Deps}}{{if eq . "github.com/apache/iceberg-go"}}{{$name}}{{end}}{{end}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-f", template,
		"./conf/...", "./dataframe/...", "./functions/...", "./groupby/...", "./io/...", "./pandasudf/...", "./udf/...")
	list.Dir = "../.."
	linking, err := list.Output()
	if got := strings.TrimSpace(string(linking)); err != nil || got != module+"io/iceberg" {
		t.Errorf("these link it: %s (%v)", got, err)
	}
}
