package chart

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/errs"
)

const (
	maxPoints, maxBars, maxBins = 100_000, 100, 1000
	maxLabelLength              = 30
	// levelLabelBytes is about how much text fits side by side under the bars.
	levelLabelBytes = 80
)

// Line draws a line for each numeric column y, in the order of x, which is a number, date or timestamp.
// The frame has at most 100,000 rows.
func Line(ctx context.Context, df *dataframe.DataFrame, x string, y ...string) (*Chart, error) {
	return plane(ctx, df, x, y, func(p *plot.Plot, points plotter.XYs, series int) (plot.Thumbnailer, error) {
		line, err := plotter.NewLine(points)
		if err == nil {
			line.Color, line.Width = plotutil.Color(series+2), 1.5
			p.Add(line)
		}
		return line, err
	})
}

// Scatter is Line with a dot for each row.
func Scatter(ctx context.Context, df *dataframe.DataFrame, x string, y ...string) (*Chart, error) {
	return plane(ctx, df, x, y, func(p *plot.Plot, points plotter.XYs, series int) (plot.Thumbnailer, error) {
		dots, err := plotter.NewScatter(points)
		if err == nil {
			dots.GlyphStyle = draw.GlyphStyle{Color: plotutil.Color(series + 2), Radius: 2, Shape: draw.CircleGlyph{}}
			p.Add(dots)
		}
		return dots, err
	})
}

func plane(ctx context.Context, df *dataframe.DataFrame, x string, ys []string, add func(*plot.Plot, plotter.XYs, int) (plot.Thumbnailer, error)) (*Chart, error) {
	if len(ys) == 0 {
		return nil, errs.Public(errs.New("WRONG_NUM_ARGS", "a chart needs a column to draw against `%s`", x))
	}
	across, isTime, err := axis(ctx, df, x)
	columns := []F.Column{across}
	for i := 0; err == nil && i < len(ys); i++ {
		var up F.Column
		up, err = number(ctx, df, ys[i])
		columns = append(columns, up)
	}
	if err != nil {
		return nil, err
	}
	rows, err := collect(ctx, df.Select(columns), maxPoints)
	if err != nil {
		return nil, err
	}
	series := lo.Times(len(ys), func(i int) plotter.XYs {
		points := lo.FilterMap(rows, func(row []any, _ int) (plotter.XY, bool) {
			px, hasX := row[0].(float64)
			py, hasY := row[i+1].(float64)
			return plotter.XY{X: px, Y: py}, hasX && hasY
		})
		slices.SortStableFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
		return points
	})
	if lo.EveryBy(series, func(points plotter.XYs) bool { return len(points) == 0 }) {
		return nil, errs.Public(errNothing)
	}
	ys = slices.Clone(ys)
	return &Chart{draw: func(p *plot.Plot) error {
		p.Add(plotter.NewGrid())
		for i, points := range series {
			drawn, err := add(p, points, i)
			if err != nil {
				return err
			}
			if len(ys) > 1 {
				p.Legend.Add(lo.Ellipsis(ys[i], maxLabelLength), drawn)
			}
		}
		p.X.Label.Text = x
		if len(ys) == 1 {
			p.Y.Label.Text = ys[0]
		}
		if isTime {
			p.X.Tick.Marker = timeTicks{}
		}
		return nil
	}}, nil
}

// Bar draws a bar for each row, in the frame's order, named by column x and as high as the number y.
// The frame has at most 100 rows.
func Bar(ctx context.Context, df *dataframe.DataFrame, x, y string) (*Chart, error) {
	up, err := number(ctx, df, y)
	if err != nil {
		return nil, err
	}
	rows, err := collect(ctx, df.Select(F.Coalesce(F.Col(x).Cast("string"), F.Lit("NULL")), up).ToDF("name", "height").DropNA(), maxBars)
	if err != nil {
		return nil, err
	}
	names := lo.Map(rows, func(row []any, _ int) string { return lo.Ellipsis(row[0].(string), maxLabelLength) })
	heights := lo.Map(rows, func(row []any, _ int) float64 { return row[1].(float64) })
	return &Chart{draw: func(p *plot.Plot) error {
		bars, err := plotter.NewBarChart(plotter.Values(heights), 0.6*width/vg.Length(len(heights)+1))
		if err != nil {
			return err
		}
		bars.Color, bars.LineStyle.Width, p.X.Label.Text, p.Y.Label.Text = plotutil.Color(2), 0, x, y
		p.Add(bars)
		if p.NominalX(names...); len(names)*lo.Max(lo.Map(names, func(name string, _ int) int { return len(name) })) > levelLabelBytes {
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
		}
		return nil
	}}, nil
}

// Histogram counts a numeric column's values in 1 to 1,000 bins of equal width. The frame may have any size; its plan
// runs twice.
func Histogram(ctx context.Context, df *dataframe.DataFrame, col string, bins int) (*Chart, error) {
	if bins < 1 || bins > maxBins {
		return nil, errs.Public(errs.New("INVALID_PARAMETER_VALUE", "a histogram has 1 to %d bins, not %d", maxBins, bins))
	}
	value, err := number(ctx, df, col)
	if err != nil {
		return nil, err
	}
	counted, err := countInBins(ctx, df.Select(value.Alias("value")).DropNA(), bins)
	if err != nil {
		return nil, err
	}
	return &Chart{draw: func(p *plot.Plot) error {
		p.X.Label.Text, p.Y.Label.Text = col, "rows"
		p.Add(&plotter.Histogram{Bins: counted, FillColor: plotutil.Color(2), LineStyle: plotter.DefaultLineStyle})
		return nil
	}}, nil
}
