package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// cell is a value of an answer, in a form that does not depend on the engine's choice of type.
type cell struct {
	isNull bool
	number float64
	text   string
}

// answerRows is an answer, in an order that depends only on its values.
type answerRows struct {
	rows [][]cell
	// slack is how far each column's numbers may have been rounded.
	slack []float64
}

// compareAnswers says how two answers differ, or returns nil. It ignores the order of the rows, as ties may come in any.
func compareAnswers(ctx context.Context, own, peer *dataframe.DataFrame) error {
	got, err := readAnswer(ctx, own)
	if err != nil {
		return err
	}
	want, err := readAnswer(ctx, peer)
	if err != nil {
		return err
	}
	if len(got.rows) != len(want.rows) || len(got.slack) != len(want.slack) {
		return fmt.Errorf("the answers differ: Gleed has %d rows of %d columns, and DuckDB %d of %d",
			len(got.rows), len(got.slack), len(want.rows), len(want.slack))
	}
	for i, row := range got.rows {
		for c, value := range row {
			if !value.isNear(want.rows[i][c], max(got.slack[c], want.slack[c])) {
				return fmt.Errorf("the answers differ in column %d: Gleed has %v, and DuckDB %v", c+1, row, want.rows[i])
			}
		}
	}
	return nil
}

func (c cell) isNear(other cell, slack float64) bool {
	const relative = 1e-9
	near := c.number == other.number || math.Abs(c.number-other.number) <= slack+relative*math.Abs(c.number)
	return near && c.isNull == other.isNull && c.text == other.text
}

func readAnswer(ctx context.Context, df *dataframe.DataFrame) (*answerRows, error) {
	fields, err := df.Dtypes(ctx)
	if err != nil {
		return nil, err
	}
	answer := &answerRows{slack: make([]float64, len(fields))}
	names, casts := make([]string, len(fields)), make([]string, len(fields))
	for i, f := range fields {
		names[i] = fmt.Sprint("c", i)
		casts[i] = "string(" + names[i] + ")"
		var precision, scale int
		if _, err := fmt.Sscanf(f.Type, "decimal(%d,%d)", &precision, &scale); err == nil && scale > 0 {
			answer.slack[i] = math.Pow10(-scale) // DuckDB divides decimals as doubles.
		}
		if precision > 0 || f.Type == "double" || f.Type == "float" || strings.HasSuffix(f.Type, "int") {
			casts[i] = "double(" + names[i] + ")"
		}
	}
	rows, err := df.ToDF(names...).SelectExpr(casts...).Collect(ctx)
	for _, row := range rows {
		cells := make([]cell, len(fields))
		for i, value := range row.Values() {
			cells[i].isNull = value == nil
			cells[i].number, _ = value.(float64)
			cells[i].text, _ = value.(string)
		}
		answer.rows = append(answer.rows, cells)
	}
	slices.SortFunc(answer.rows, compareRows)
	return answer, err
}

// compareRows orders by text first, and then by numbers, ignoring the digits that rounding may have changed.
func compareRows(a, b []cell) int {
	byText := slices.CompareFunc(a, b, func(x, y cell) int {
		return cmp.Or(strings.Compare(x.text, y.text), vector.Bit(x.isNull)-vector.Bit(y.isNull))
	})
	if byText != 0 {
		return byText
	}
	return slices.CompareFunc(a, b, func(x, y cell) int {
		if x.isNear(y, 0) {
			return 0
		}
		return cmp.Compare(x.number, y.number)
	})
}

func (c cell) String() string {
	if c.isNull {
		return "null"
	}
	return cmp.Or(c.text, fmt.Sprint(c.number))
}
