package delta

import (
	"math"
	"slices"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet"
)

// statsCharacters is where long text is cut.
const statsCharacters = 32

// statsSelector returns what picks the leaves of a file that get statistics.
func (l *layout) statsSelector(p properties) func(leaf parquet.LeafSummary, position int) bool {
	if !lo.HasKey(p, statsColumns) {
		limit := p.number(indexedColumns)
		return func(_ parquet.LeafSummary, position int) bool { return limit < 0 || int64(position) < limit }
	}
	var wanted [][]string
	for _, names := range p.statsPaths() {
		if l.root.find(names) != nil {
			wanted = append(wanted, lo.Map(names, func(_ string, i int) string {
				return l.root.find(names[:i+1]).storedName(l.mode)
			}))
		}
	}
	return func(leaf parquet.LeafSummary, _ int) bool {
		return slices.ContainsFunc(wanted, func(names []string) bool { return lo.HasPrefix(leaf.Path, names) })
	}
}

// statsOf returns the JSON of a file's statistics.
func statsOf(rows int64, leaves []parquet.LeafSummary) string {
	var lows, highs, nulls []leafValue
	for _, leaf := range leaves {
		nulls = append(nulls, leafValue{leaf.Path, strconv.AppendInt(nil, leaf.Nulls, 10)})
		if low, high := boundJSON(leaf.Low, false), boundJSON(leaf.High, true); low != nil && high != nil {
			lows, highs = append(lows, leafValue{leaf.Path, low}), append(highs, leafValue{leaf.Path, high})
		}
	}
	stats := strconv.AppendInt([]byte(`{"numRecords":`), rows, 10)
	stats = appendTree(appendKey(stats, "minValues"), lows, 0)
	stats = appendTree(appendKey(stats, "maxValues"), highs, 0)
	stats = appendTree(appendKey(stats, "nullCount"), nulls, 0)
	return string(append(stats, '}'))
}

type leafValue struct {
	path []string
	json []byte
}

// appendTree writes values as objects that are nested by their paths, from a depth on.
func appendTree(dst []byte, leaves []leafValue, depth int) []byte {
	dst = append(dst, '{')
	for _, group := range lo.PartitionBy(leaves, func(leaf leafValue) string { return leaf.path[depth] }) {
		dst = appendKey(dst, group[0].path[depth])
		if len(group[0].path) == depth+1 {
			dst = append(dst, group[0].json...)
		} else {
			dst = appendTree(dst, group, depth+1)
		}
	}
	return append(dst, '}')
}

// boundJSON returns nil for a bound that not every reader could parse.
func boundJSON(v *vector.Vector, isHigh bool) []byte {
	if v == nil || !hasBounds(v.Type) {
		return nil
	}
	switch {
	case v.Type.Kind == types.KindString:
		if !utf8.ValidString(v.Str(0)) {
			return nil
		}
		return appendString(nil, shorten(v.Str(0), isHigh))
	case v.Type.IsDatetime():
		return timeJSON(v, isHigh)
	case v.Type.IsFloating():
		// A float is written as the double that equals it, which stays right if the column is widened.
		x := vector.Values[float64](fileschema.Convert(nil, v, types.Double))[0]
		if math.IsInf(x, 0) || math.IsNaN(x) {
			return nil
		}
		return valuetext.AppendFloat(nil, x, 64)
	}
	return valuetext.AppendValue(nil, v, 0, valuetext.Style{})
}

// shorten cuts long text to a prefix, and ends an upper bound with a character above the one that followed.
func shorten(text string, isHigh bool) string {
	characters := 0
	for i, r := range text {
		switch characters++; {
		case characters <= statsCharacters:
		case !isHigh:
			return text[:i]
		case r < unicode.MaxRune:
			return text[:i] + string(unicode.MaxRune)
		}
	}
	return text
}

// timeJSON rounds outwards to milliseconds, so the bound holds also for a reader that does not allow for truncation.
func timeJSON(v *vector.Vector, isHigh bool) []byte {
	t, pattern := time.UnixMicro(v.Integer(0)), "2006-01-02T15:04:05.000"
	switch v.Type.Kind {
	case types.KindDate:
		t, pattern = time.Unix(v.Integer(0)*calendar.SecondsPerDay, 0), time.DateOnly
	case types.KindTimestamp:
		pattern += "Z"
	}
	if isHigh {
		t = t.Add(time.Millisecond - time.Microsecond)
	}
	if !hasFourDigitYear(t.UTC()) {
		return nil
	}
	return appendString(nil, t.UTC().Format(pattern))
}
