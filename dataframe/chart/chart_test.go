package chart

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/gleed/gleed/dataframe"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func days(t *testing.T, n int64) *dataframe.DataFrame {
	s := must(dataframe.NewSession())
	t.Cleanup(func() { _ = s.Close() })
	return s.Range(0, n).SelectExpr("id", "date_add(DATE '2024-03-01', int(id % 99)) AS day", "'<b>Huế</b> & ' || id AS name",
		"CASE id WHEN 1 THEN NULL WHEN 2 THEN double('NaN') WHEN 3 THEN double('-Inf') ELSE id * id END AS `<y>`")
}

func TestChartsAreImagesWithTheirText(t *testing.T) {
	ctx, df := t.Context(), days(t, 20)
	for wanted, c := range map[string]*Chart{
		"2024-03-":       must(Line(ctx, df, "day", "<y>", "id")),
		"id":             must(Scatter(ctx, df, "id", "<y>")),
		"<b>Huế</b> & 4": must(Bar(ctx, df, "name", "<y>")),
		"rows":           must(Histogram(ctx, df.Limit(1), "<y>", 5)),
	} {
		path := filepath.Join(t.TempDir(), "chart.SVG")
		must(0, c.Title("<script>").Save(path))
		var svg struct {
			Texts   []string `xml:"g>text"`
			Rotated []string `xml:"g>g>text"`
		}
		must(0, xml.Unmarshal(must(os.ReadFile(path)), &svg))
		for _, text := range []string{wanted, "<y>", "<script>"} {
			if !strings.Contains(strings.Join(append(svg.Texts, svg.Rotated...), "\n"), text) {
				t.Errorf("%q is not among %q", text, svg)
			}
		}
		if size := must(png.Decode(bytes.NewReader(c.SimpleRender()["image/png"].([]byte)))).Bounds(); size.Dx() < 600 {
			t.Errorf("the image is %v", size)
		}
	}
}

func TestBinsHoldEveryValue(t *testing.T) {
	got := must(countInBins(t.Context(), days(t, 11).SelectExpr("double(id - 2) AS value"), 2))
	if want := []plotter.HistogramBin{{Min: -2, Max: 3, Weight: 5}, {Min: 3, Max: 8, Weight: 6}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	ctx, df := t.Context(), days(t, maxPoints+1)
	failure := func(_ *Chart, err error) error { return err }
	for want, err := range map[string]error{
		"`name` is string":    failure(Line(ctx, df, "id", "name")),
		"UNRESOLVED_COLUMN":   failure(Scatter(ctx, df, "dya", "id")),
		"at most 100000 rows": failure(Line(ctx, df, "day", "id")),
		"at most 100 rows":    failure(Bar(ctx, df, "name", "id")),
		"needs a column":      failure(Line(ctx, df, "id")),
		"nothing to draw":     failure(Histogram(ctx, df.Filter("id IN (1, 2)"), "<y>", 3)),
		"1 to 1000 bins":      failure(Histogram(ctx, df, "id", 0)),
		".svg or .png":        must(Histogram(ctx, df, "id", 3)).Save("chart.jpg"),
		"there is no chart":   (*Chart)(nil).Title("t").Save("chart.png"),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleLine() {
	s, _ := dataframe.NewSession()
	defer func() { _ = s.Close() }()

	waves := s.Range(0, 100).SelectExpr("id / 10 AS x", "sin(id / 10) AS sine", "cos(id / 10) AS cosine")
	c, err := Line(context.Background(), waves, "x", "sine", "cosine")
	if err == nil {
		err = c.Title("Waves").Save(filepath.Join(os.TempDir(), "waves.svg"))
	}
	fmt.Println(err)
	// Output: <nil>
}
