package conformance_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var (
	describes   = regexp.MustCompile(`(?i)^\s*desc`)
	listsTables = regexp.MustCompile(`(?i)^\s*show\s+(tables|views)`)
	dayTimeType = regexp.MustCompile(`^interval (day|hour|minute|second)`)
	dayTimeText = regexp.MustCompile(`^INTERVAL '(-?\d+ [\d:]+)\.?(\d*)'`)
)

// withIntervalsAsText casts the columns whose values may be too long for a time.Duration.
func withIntervalsAsText(df *dataframe.DataFrame, fields []dataframe.Field) *dataframe.DataFrame {
	if !slices.ContainsFunc(fields, func(f dataframe.Field) bool { return strings.HasPrefix(f.Type, "interval") }) {
		return df
	}
	names := lo.Times(len(fields), func(i int) string { return fmt.Sprint("c", i) })
	columns := lo.Map(fields, func(f dataframe.Field, i int) F.Column {
		switch column := F.Col(names[i]); {
		case dayTimeType.MatchString(f.Type):
			return column.Cast("interval day to second").Cast("string")
		case f.Type == "interval":
			return column.Cast("string")
		default:
			return column
		}
	})
	return df.ToDF(names...).Select(columns)
}

// hiveLines prints the result of a statement as Spark's result files have it.
func hiveLines(sql string, fields []dataframe.Field, rows []dataframe.Row, zone *time.Location) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := lo.Map(row.Values(), func(value any, c int) string {
			text := hiveText(value, false, zone)
			if parts := dayTimeText.FindStringSubmatch(text); parts != nil && dayTimeType.MatchString(fields[c].Type) {
				return parts[1] + "." + (parts[2] + "000000000")[:9]
			}
			if value == nil && describes.MatchString(sql) && fields[c].Name == "comment" {
				return ""
			}
			return text
		})
		if listsTables.MatchString(sql) {
			cells = cells[1:2]
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func hiveText(value any, isNested bool, zone *time.Location) string {
	part := func(value any, _ int) string { return hiveText(value, true, zone) }
	switch value := value.(type) {
	case nil:
		if isNested {
			return "null"
		}
		return "NULL"
	case string:
		if isNested {
			return `"` + value + `"`
		}
		return value
	case []byte:
		return string([]rune(string(value)))
	case json.RawMessage:
		return string(value)
	case decimal.Decimal:
		return value.StringFixed(max(0, -value.Exponent()))
	case time.Duration:
		return hiveDuration(value)
	case arrow.MonthInterval:
		if value < 0 {
			return fmt.Sprintf("-%d-%d", -int64(value)/12, -int64(value)%12)
		}
		return fmt.Sprintf("%d-%d", value/12, value%12)
	case []any:
		return "[" + strings.Join(lo.Map(value, part), ",") + "]"
	case map[string]any:
		return hiveMap(value, zone)
	case map[any]any:
		return hiveMap(value, zone)
	case dataframe.Row:
		fields := lo.Map(value.Values(), func(field any, i int) string {
			return `"` + value.Columns()[i] + `":` + part(field, i)
		})
		return "{" + strings.Join(fields, ",") + "}"
	}
	v, err := govalue.Literal(value)
	if err != nil {
		return err.Error()
	}
	return string(valuetext.AppendValue(nil, v, 0, valuetext.Style{Zone: zone}))
}

func hiveMap[K comparable](m map[K]any, zone *time.Location) string {
	entries := lo.MapToSlice(m, func(key K, value any) string {
		return hiveText(key, true, zone) + ":" + hiveText(value, true, zone)
	})
	slices.Sort(entries)
	return "{" + strings.Join(entries, ",") + "}"
}

func hiveDuration(d time.Duration) string {
	if d < 0 {
		return "-" + hiveDuration(-d)
	}
	hours := int64(d / time.Hour)
	return fmt.Sprintf("%d %02d:%02d:%02d.%09d", hours/24, hours%24, d/time.Minute%60, d/time.Second%60, d%time.Second)
}
