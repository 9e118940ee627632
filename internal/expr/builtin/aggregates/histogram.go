package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var histograms = []kit.Entry{{
	Usage:  "histogram_numeric(expr, bins)",
	Doc:    "Returns an approximate histogram, as an array of at most the given number of bins with a centre `x` and a height `y`.",
	Params: kit.Params{measurable, kit.Int},
	Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		limit, _ := kit.ConstantInt(b, args[1])
		if limit < 2 {
			return nil, kit.Mismatch(b, "the number of bins must be a constant of at least 2")
		}
		result := types.Array(types.Struct(types.Field{Name: "x", Type: args[0].Type()}, types.Field{Name: "y", Type: types.Double}))
		// The bins depend on the order of the values, so parts of a group cannot be merged.
		return callOf("histogram_numeric", result, &expr.Aggregate{NewReducer: reducing(result, func(r *reduction) error {
			return fillHistograms(r, int(limit))
		})}, args...), nil
	},
}}

func fillHistograms(r *reduction, limit int) error {
	r.withoutNulls()
	values, from, to := doubles(&r.arena, r.Columns[0]), int32(-1), int32(0)
	var h histogram
	return r.each(func(start, end int32) {
		if start != from { // Otherwise the group goes on from the one before.
			h, from, to = histogram{bins: h.bins[:0], random: histogramSeed}, start, start
		}
		for ; to < end; to++ {
			if h.add(values[to]); len(h.bins) > limit {
				h.joinClosest()
			}
		}
		h.appendTo(r.out)
	})
}

type bin struct{ centre, height float64 }

// histogram is Ben-Haim and Tom-Tov's, from "A streaming parallel decision tree algorithm".
type histogram struct {
	bins   []bin
	random javaRandom
}

func (h *histogram) add(value float64) {
	i, found := slices.BinarySearchFunc(h.bins, value, func(b bin, value float64) int {
		return vector.Bit(b.centre > value) - vector.Bit(b.centre < value)
	})
	if found && h.bins[i].centre == value {
		h.bins[i].height++
	} else {
		h.bins = slices.Insert(h.bins, i, bin{value, 1})
	}
}

func (h *histogram) joinClosest() {
	closest, least, ties := 0, h.bins[1].centre-h.bins[0].centre, 1.0
	for i := 1; i < len(h.bins)-1; i++ {
		if gap := h.bins[i+1].centre - h.bins[i].centre; gap < least {
			closest, least, ties = i, gap, 1
		} else if gap == least {
			if ties++; h.random.double() <= 1/ties {
				closest = i
			}
		}
	}
	a, b := h.bins[closest], h.bins[closest+1]
	height := a.height + b.height
	h.bins[closest] = bin{float64(a.centre*(a.height/height)) + float64(b.centre/height*b.height), height}
	h.bins = slices.Delete(h.bins, closest+1, closest+2)
}

func (h *histogram) appendTo(out *vector.Vector) {
	if len(h.bins) == 0 {
		out.AppendNull()
		return
	}
	entries := out.Children[0]
	for _, b := range h.bins {
		appendDouble(entries.Children[0], b.centre)
		vector.Append(entries.Children[1], b.height)
		entries.EndRow()
	}
	out.EndList()
}

// javaRandom is the state of a java.util.Random, with which Spark chooses among equally close bins.
type javaRandom uint64

const (
	javaMultiplier = 0x5DEECE66D
	histogramSeed  = 31183 ^ javaMultiplier
)

func (r *javaRandom) next(width int) uint64 {
	*r = (*r*javaMultiplier + 11) % (1 << 48)
	return uint64(*r) >> (48 - width)
}

func (r *javaRandom) double() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }
