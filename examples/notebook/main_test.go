package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// text is a string or its lines, as a notebook has either.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = text(strings.Join(lines, ""))
	return nil
}

type notebook struct {
	Cells []struct {
		Outputs []struct {
			Data map[string]text
			Text text // what was printed
		}
	}
}

func TestTheTutorialRunsInTheKernel(t *testing.T) {
	jupyter := os.Getenv("GLEED_JUPYTER")
	if jupyter == "" {
		t.Skip("GLEED_JUPYTER does not name a jupyter that has nbclient")
	}
	dir := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", dir)
	t.Setenv("PATH", filepath.Dir(jupyter)+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := install(t.Context()); err != nil {
		t.Fatal(err)
	}
	executed := filepath.Join(dir, "executed.ipynb")
	if output, err := exec.CommandContext(t.Context(), jupyter, "execute", "--output", executed, "tutorial.ipynb").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var run notebook
	data, err := os.ReadFile(executed)
	if err != nil || json.Unmarshal(data, &run) != nil {
		t.Fatalf("got %v and %.500s", err, data)
	}
	var shown []map[string]text
	for _, cell := range run.Cells {
		for _, output := range cell.Outputs {
			if output.Text != "" {
				t.Errorf("a cell printed %.1000q", output.Text)
			}
			if output.Data != nil {
				shown = append(shown, output.Data)
			}
		}
	}

	const png = "^iVBORw0KGgo"
	want := []struct{ kind, pattern string }{
		{"text/html", `<table.*amount.*double.*2025-01-01.*>east<`},
		{"text/plain", `^\[UNRESOLVED_COLUMN\].*amuont.*\?$`},
		{"text/plain", `^\[DIVIDE_BY_ZERO\]`},
		{"text/html", `>Wed<.*>100\.0<.*>NORTH!<`},
		{"text/html", `>north<.*>8572<.*>1\.0<`},
		{"text/html", `HashAggregate.*InMemoryTableScan.*>closure<`},
		{"image/png", png}, {"image/png", png}, {"image/png", png}, {"image/png", png},
	}
	if len(shown) != len(want) {
		t.Fatalf("%d cells show something, want %d: %.300q", len(shown), len(want), shown)
	}
	for i, w := range want {
		if !regexp.MustCompile("(?s)" + w.pattern).MatchString(string(shown[i][w.kind])) {
			t.Errorf("output %d has no %s like %s: %.2000q", i, w.kind, w.pattern, shown[i])
		}
	}
}
