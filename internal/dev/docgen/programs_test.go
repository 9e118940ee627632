package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var textBlock = regexp.MustCompile("(?s)```text\n(.*?)```")

// guideMark is in the pages whose Go blocks, taken together, are one program.
const guideMark = "<!-- A test runs the Go blocks of this page as one program"

// guideFrame takes a guide's imports and its statements.
const guideFrame = `package main

%s

func main() {
	if err := run(); err != nil {
		panic(err)
	}
}

func run() error {
%s
return nil
}
`

// programOf returns the program that a page holds, or "" if it has only fragments.
func programOf(page string) string {
	blocks := submatches(goBlock, page)
	switch {
	case len(blocks) == 1 && strings.HasPrefix(blocks[0], "package main\n"):
		return blocks[0]
	case strings.Contains(page, guideMark):
		return fmt.Sprintf(guideFrame, blocks[0], strings.Join(blocks[1:], "\n"))
	}
	return ""
}

func TestProgramsPrintWhatTheManualShows(t *testing.T) {
	if programOf(read(filepath.Join(root, "README.md"))) == "" {
		t.Error("the README has no whole program")
	}
	for _, page := range append(glob("README.md"), glob("docs/*.md")...) {
		program := programOf(read(page))
		if program == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			// Show ends with a blank line, which the pages leave out.
			got := strings.ReplaceAll(outputOf(t, program), "\n\n", "\n")
			want := strings.Join(submatches(textBlock, read(page)), "")
			if got != want {
				t.Errorf("the program prints:\n%s\nbut the page shows:\n%s", got, want)
			}
		})
	}
}

// outputOf builds a program against this checkout, and runs it in a folder that has no data.
func outputOf(t *testing.T, program string) string {
	folder := t.TempDir()
	source, executable := filepath.Join(folder, "main.go"), filepath.Join(folder, "program.exe")
	if err := os.WriteFile(source, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", executable, source).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	run := exec.CommandContext(t.Context(), executable)
	run.Dir = folder
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return string(output)
}
