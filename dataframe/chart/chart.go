// Package chart draws quick charts of a frame, on gonum.org/v1/plot. A notebook shows a chart inline, and
// [Chart.Save] writes it as SVG or PNG.
//
// Making a chart is an action: it runs the frame's plan. Rows where a drawn value is null, NaN or infinite are left out.
package chart

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"gonum.org/v1/plot/vg/draw"

	"github.com/gleed/gleed/internal/base/errs"
)

const width, height = 18 * vg.Centimeter, 10 * vg.Centimeter

// Chart is a finished chart, which no longer needs its frame. It is immutable.
type Chart struct {
	title string
	// draw fills a new plot each time, since drawing changes a plot.
	draw func(*plot.Plot) error
}

// Title returns the chart with a title.
func (c *Chart) Title(text string) *Chart {
	if c == nil {
		return nil
	}
	return &Chart{text, c.draw}
}

// Save writes the chart to a file whose name ends in .svg or .png.
func (c *Chart) Save(path string) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if format != "svg" && format != "png" {
		return errs.Public(errs.New("INVALID_PARAMETER_VALUE", "a chart is saved as .svg or .png, not as %q", path))
	}
	image, err := c.encode(format)
	if err != nil {
		return err
	}
	return errs.Public(os.WriteFile(path, image, 0o666))
}

// SimpleRender is how gophernotes shows the chart.
func (c *Chart) SimpleRender() map[string]any {
	image, err := c.encode("png")
	if err != nil {
		return map[string]any{"text/plain": err.Error()}
	}
	return map[string]any{"image/png": image, "text/plain": strings.TrimSpace("[chart] " + c.title)}
}

func (c *Chart) encode(format string) (_ []byte, err error) {
	if c == nil || c.draw == nil {
		return nil, errs.Public(errs.New("", "there is no chart: check the error of the call that made it"))
	}
	defer errs.Recover(&err)
	p := plot.New()
	p.Title.Text = c.title
	if err := c.draw(p); err != nil {
		return nil, errs.Public(err)
	}
	canvas, err := draw.NewFormattedCanvas(width, height, format)
	if err != nil {
		return nil, errs.Public(err)
	}
	drawBesideLegend(p, draw.New(canvas))
	var image bytes.Buffer
	_, err = canvas.WriteTo(&image)
	return image.Bytes(), errs.Public(err)
}

// drawBesideLegend gives the legend a margin of its own, where the plot would draw it over the data.
func drawBesideLegend(p *plot.Plot, canvas draw.Canvas) {
	const gap = 3 * vg.Millimeter
	legend := p.Legend
	legend.Top, legend.Left, legend.YOffs = true, true, -2*gap
	p.Legend = plot.NewLegend()
	margin := legend.Rectangle(canvas).Size().X + gap
	p.Draw(draw.Crop(canvas, 0, -margin-gap, 0, 0))
	legend.Draw(draw.Crop(canvas, width-margin, 0, 0, 0))
}
