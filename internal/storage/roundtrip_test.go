package storage_test

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

var textTypes = []types.Type{
	types.String, types.Boolean, types.Byte, types.Short, types.Int, types.Long, types.Float, types.Double, types.Date, types.Timestamp,
	types.TimestampNTZ, types.DayTime, types.YearMonth, types.Decimal(7, 2), types.Decimal(18, 3), types.Decimal(38, 10), types.Void,
}

func drawType(t *rapid.T, depth int) types.Type {
	switch shape := rapid.IntRange(0, 6).Draw(t, "shape"); {
	case shape == 6:
		return types.Binary
	case depth == 0 || shape < 3:
		return rapid.SampledFrom(textTypes).Draw(t, "type")
	case shape == 3:
		return types.Array(drawType(t, depth-1))
	case shape == 4:
		return types.Map(types.String, drawType(t, depth-1))
	}
	return types.Struct(types.Field{Name: "a", Type: drawType(t, depth-1)}, types.Field{Name: "b", Type: drawType(t, depth-1)})
}

var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune("ab1 \",;\t|\r\n#é\ufeff")), 0, 40, -1)

func appendDrawn(t *rapid.T, v *vector.Vector) {
	if v.Type.Kind == types.KindVoid || rapid.IntRange(0, 3).Draw(t, "null") == 3 {
		v.AppendNull()
		return
	}
	limit := int64(math.MaxInt64)
	if v.Type.Kind == types.KindDecimal && v.Type.Precision <= types.MaxShortPrecision {
		limit = int64(math.Pow10(v.Type.Precision)) - 1
	}
	switch n := rapid.Int64Range(-limit, limit).Draw(t, "bits"); v.Type.Storage() {
	case types.StoreBool:
		vector.Append(v, n&1 == 1)
	case types.StoreInt8:
		vector.Append(v, int8(n))
	case types.StoreInt16:
		vector.Append(v, int16(n))
	case types.StoreInt32, types.StoreFloat32:
		vector.Append(v, int32(n))
	case types.StoreInt64, types.StoreFloat64:
		vector.Append(v, n)
	case types.StoreInt128:
		vector.Append(v, int128.Product(n, 1<<60))
	case types.StoreBytes:
		v.AppendString(awkwardText.Draw(t, "text"))
	case types.StoreStruct:
		for _, child := range v.Children {
			appendDrawn(t, child)
		}
		v.EndRow()
	default:
		for i := range n & 3 {
			if elements := v.Children[0]; v.Type.Kind == types.KindMap {
				elements.Children[0].AppendString(strconv.FormatInt(i, 10))
				appendDrawn(t, elements.Children[1])
				elements.EndRow()
			} else {
				appendDrawn(t, elements)
			}
		}
		v.EndList()
	}
}

// drawVector repeats a few values, in any encoding, and returns a view that does not start at the first.
func drawVector(t *rapid.T, columnType types.Type, rows int) *vector.Vector {
	values := vector.New(columnType, 0)
	for range rapid.IntRange(1, 8).Draw(t, "values") {
		appendDrawn(t, values)
	}
	codes := rapid.SliceOfN(rapid.Int32Range(0, int32(values.Len-1)), rows+1, rows+1).Draw(t, "rows")
	var arena *vector.Arena
	v := arena.Take(values, codes)
	switch encoding := rapid.IntRange(0, 3).Draw(t, "encoding"); {
	case encoding == 2:
		return v.Repeat(0, rows)
	case encoding == 3 && !columnType.IsNested() && columnType.Kind != types.KindVoid:
		coded := arena.NewCodes(values.WithoutNulls(), len(codes))
		copy(coded.Codes(), codes)
		coded.AddNulls(v.Nulls)
		v = coded
	}
	return v.Slice(1, rows+1)
}

func drawData(t *rapid.T, columnType func() types.Type) (d data) {
	for i := range rapid.IntRange(1, 4).Draw(t, "columns") {
		d.fields = append(d.fields, types.Field{Name: "c" + strconv.Itoa(i), Type: columnType()})
	}
	for partition := range rapid.IntRange(0, 4).Draw(t, "batches") {
		b := &vector.Batch{Rows: rapid.IntRange(1, 70).Draw(t, "size"), Origin: vector.Origin{Partition: partition / 3}}
		for _, f := range d.fields {
			b.Columns = append(b.Columns, drawVector(t, f.Type, b.Rows))
		}
		d.batches = append(d.batches, b)
	}
	return d
}

func TestParquetRoundTrip(t *testing.T) {
	path := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return drawType(t, 3) })
		codec := rapid.SampledFrom([]string{"snappy", "none", "zstd", "gzip", "lz4_raw", "brotli"}).Draw(t, "codec")
		must(t, d.write(dfio.Parquet(path, dfio.Compression(codec), dfio.Mode(dfio.Overwrite))))
		got, err := readSource(source(dfio.Parquet(path)), rapid.IntRange(1, 200).Draw(t, "batch"))
		must(t, err)
		got.want(t, d.lines()...)
	})
}

func TestCSVRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return rapid.SampledFrom(textTypes).Draw(t, "type") })
		sep, header := rapid.SampledFrom([]string{",", ";", "\t", "|", "::", " ", "-"}).Draw(t, "sep"), dfio.Header(rapid.Bool().Draw(t, "header"))
		codec := rapid.SampledFrom([]string{"none", "gzip", "zstd"}).Draw(t, "codec")
		must(t, d.write(dfio.CSV(path, header, dfio.Sep(sep), dfio.Compression(codec), dfio.Mode(dfio.Overwrite))))
		var ddl []string
		for _, f := range d.fields {
			ddl = append(ddl, f.Name+" "+f.Type.String())
		}
		options := []dfio.Option{header, dfio.Schema(strings.Join(ddl, ","))}
		if !strings.Contains(",;\t|", sep) || rapid.Bool().Draw(t, "given") {
			options = append(options, dfio.Sep(sep))
		}
		read(t, dfio.CSV(path, options...)).want(t, d.lines()...)
	})
}
