package main

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
)

var (
	goBlock    = regexp.MustCompile("(?s)```go\n(.*?)```")
	goCell     = regexp.MustCompile("(?m)^\\|.*\\| `([^`]+)` \\|$")
	importDecl = regexp.MustCompile(`(?ms)^import (\(.*?\)|[^\n]*)$`)
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

// surroundings has the names that code in the manual may take for granted.
const surroundings = `package manual

import (
	"context"; "database/sql"; "errors"; "io/fs"; "log"; "net/http"; "strconv"; "strings"; "time"

	"github.com/apache/arrow-go/v18/arrow"

	"gleed/conf"; "gleed/dataframe"; "gleed/dataframe/chart"; "gleed/dataframe/spark"; F "gleed/functions"; "gleed/functions/window"
	"gleed/groupby"; dfio "gleed/io"; "gleed/pandasudf"; "gleed/udf"
)
`

const variables = `
var (
	ctx context.Context; s *dataframe.Session; df, other, orders, customers *dataframe.DataFrame
	db *sql.DB; embedded fs.FS; request *http.Request; response http.ResponseWriter
	since time.Time; table arrow.Table
	a, b F.Column; w window.Spec; mask, score *udf.Function; fn func(pandasudf.Frame) pandasudf.Frame
)
`

func glob(pattern string) []string { return lo.Must(filepath.Glob("../../../" + pattern)) }
func read(path string) string      { return string(lo.Must(os.ReadFile(path))) }

func submatches(pattern *regexp.Regexp, text string) []string {
	return lo.Map(pattern.FindAllStringSubmatch(text, -1), func(match []string, _ int) string { return match[1] })
}

func TestCodeInTheManualCompiles(t *testing.T) {
	files := token.NewFileSet()
	packages := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		export, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(export)))
	})
	for _, page := range append(glob("docs/*.md"), glob("README.md")...) {
		if programOf(read(page)) != "" {
			continue // TestProgramsPrintWhatTheManualShows runs it.
		}
		snippets := submatches(goBlock, read(page))
		if filepath.Base(page) == "pyspark.md" {
			snippets = append(snippets, submatches(goCell, read(page))...)
		}
		for _, snippet := range snippets {
			// Compiling the cloud SDKs takes minutes, and an import of them declares nothing.
			imports := strings.ReplaceAll(importDecl.FindString(snippet), "/io/cloud", "/io")
			body := importDecl.ReplaceAllString(snippet, "")
			if !strings.Contains(body, "func main()") {
				body = "func _() error { {\n" + body + "\n}; return nil }"
			}
			source := strings.ReplaceAll(surroundings, `"gleed/`, `"github.com/gleed/gleed/`) + variables + body
			for _, text := range []string{source, "package manual\n" + imports} {
				file, err := parser.ParseFile(files, page, text, 0)
				if err != nil {
					t.Fatalf("%v in:\n%s", err, snippet)
				}
				_, _ = (&types.Config{Importer: packages, Error: func(err error) {
					// A snippet stops short of using what it makes.
					if !strings.Contains(err.Error(), "not used") {
						t.Errorf("%v in:\n%s", err, snippet)
					}
				}}).Check("manual", files, []*ast.File{file}, nil)
			}
		}
	}
}

func TestTutorialsQuoteTheirPrograms(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, page := range glob("examples/*/*.md") {
		sources := lo.Must(filepath.Glob(filepath.Join(filepath.Dir(page), "*.go")))
		program := words(strings.Join(lo.Map(sources, func(path string, _ int) string { return read(path) }), "\n"))
		for _, snippet := range submatches(goBlock, read(page)) {
			if !strings.Contains(program, words(snippet)) {
				t.Errorf("%s quotes what its program does not have:\n%s", page, snippet)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	anchor := func(title string, _ int) string {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
	}
	for _, page := range slices.Concat(glob("README.md"), glob("docs/*.md"), glob("examples/README.md"),
		glob("examples/*/*.md")) {
		for _, match := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(read(page), ""), -1) {
			target := lo.Ternary(match[1] == "", page, filepath.Join(filepath.Dir(page), match[1]))
			if _, err := os.Stat(target); err != nil || match[2] != "" && !slices.Contains(lo.Map(submatches(heading, read(target)), anchor), match[2]) {
				t.Errorf("%s has the dead link %s", page, match[0])
			}
		}
	}
}
