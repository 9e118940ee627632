package spark_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
)

var (
	col, lit = F.Col, F.Lit
	i, x, s  = col("i"), col("x"), col("s")
	key      = lit("0123456789abcdef")
	csvText  = F.ConcatWs(",", "id", "g")
	jsonText = F.ToJSON(F.Struct("i", "s", "a"))
	url      = lit("https://example.org/p?q=1")
	rising   = window.PartitionBy("g").OrderBy("id")
)

func plus(a, b F.Column) F.Column { return a.Add(b) }
func isOdd(n F.Column) F.Column   { return n.Mod(2).Eq(1) }

var scalars = map[string][]F.Column{
	"operators": {
		i.Add(1), i.Sub(x), i.Mul("2"), i.Div(2), i.Mod(2), i.Pow(2), i.Neg(), i.BitwiseAND(6), i.BitwiseOR(8), i.BitwiseXOR(5), i.Eq(3), i.Ne(3), i.Lt(3), i.Le(3),
		i.Gt(3), i.Ge(3), i.EqNullSafe(nil), col("b").And(i.Gt(2)), col("b").Or(i.Gt(7)), col("b").Not(), i.IsNull(), i.IsNotNull(), x.IsNaN(), i.IsIn(2, 3),
		i.Between(3, 7), s.Like("%a%"), s.ILike("%SPARK%"), s.RLike("[0-9]+"), s.Contains("a"), s.StartsWith("a"), s.EndsWith("b"), s.Substr(2, 3),
		col("m").GetItem("k"), col("st").GetField("n"), col("st").WithField("z", x), col("st").DropFields("t"), i.Transform(isOdd), i.Cast("string"),
		x.AsType("int"), s.TryCast("int"), i.Name("other"), F.When(i.Gt(5), "big").When(i.Gt(2), "middling").Otherwise("small"), col("st.t"),
		F.Coalesce("i", "l"), F.IfNull("i", lit(0)), F.Nvl("i", "id"), F.Nvl2("i", "x", "u"), F.NullIf("i", lit(3)), F.NullIfZero("l"), F.ZeroIfNull("i"),
		F.Nanvl("x", "u"), F.Greatest("i", "id"), F.Least("i", "id"), F.IsNull("s"), F.IsNotNull("s"), F.IsNaN("x"), F.EqualNull("i", "id"), F.TypeOf("dec"),
		F.AssertTrue(col("id").Gt(0)), F.When(col("id").Lt(0), F.RaiseError("no")), F.CallFunction("abs", "l"), F.BitwiseNot("i"),
		F.Expr("CASE id WHEN 1 THEN 'a' WHEN 2 THEN 'b' ELSE 'c' END || (id DIV 2) || (id << 2) || (id NOT IN (1, 2)) || (DATE '2024-01-01' + INTERVAL 1 DAY)"),
	},
	"constants": {
		lit(nil), lit(false), lit(int8(1)), lit(int16(0)), lit(int64(1) << 40), lit(float32(1.5)), lit(""), lit([]byte{}), lit([]byte{0, 255}), lit([]int{1, 2}), lit([]string{}),
		lit(map[string]float64{"a": 1}), lit(struct{ A, B int }{1, 2}), lit(time.Date(2024, 1, 2, 3, 4, 5, 6000, time.UTC)), lit(90 * time.Minute),
		F.Expr("-12.50"), F.Expr("TIMESTAMP_NTZ '2024-01-02 03:04:05'"), F.Expr("INTERVAL 3 HOURS"), F.Expr("INTERVAL '1-2' YEAR TO MONTH").Cast("string"),
	},
	"maths": {
		F.Abs("l"), F.Negative("i"), F.Negate("x"), F.Positive("i"), F.Pmod("l", "i"), F.TryAdd("i", "l"), F.TrySubtract("i", "l"), F.TryMultiply("l", "l"),
		F.TryDivide("i", "l"), F.TryMod("i", "l"), F.Acos("u"), F.Acosh("x"), F.Asin("u"), F.Asinh("x"), F.Atan("x"), F.Atan2("x", "u"), F.Atanh("u"), F.Cos("x"),
		F.Cosh("x"), F.Cot("x"), F.Csc("x"), F.Sec("x"), F.Sin("x"), F.Sinh("x"), F.Tan("x"), F.Tanh("x"), F.Degrees("x"), F.Radians("x"), F.Cbrt("x"), F.Sqrt("x"),
		F.Exp("x"), F.Expm1("x"), F.Ln("x"), F.Log("x"), F.Log(lit(2.0), "x"), F.Log10("x"), F.Log1p("x"), F.Log2("x"), F.Pow("x", "i"), F.Power("x", "u"), F.Hypot("x", "u"),
		F.E(), F.Pi(), F.Ceil("x"), F.Ceiling("dec", 1), F.Floor("x"), F.Round("dec", 1), F.Bround("x"), F.Rint("x"), F.Sign("l"), F.Signum("x"), F.Factorial("i"),
		F.Bin("l"), F.Hex("l"), F.Unhex(F.Hex("s")), F.Conv("i", 10, 2), F.BitCount("l"), F.BitGet("l", lit(1)), F.GetBit("l", lit(0)), F.ShiftLeft("i", 2),
		F.ShiftRight("l", 1), F.ShiftRightUnsigned("l", 1), F.WidthBucket("x", lit(0.0), lit(20.0), 4),
		F.Rand(7), F.Randn(7), F.Uniform(0, 10, 7), F.Randstr(5, 7), F.Length(F.UUID()), F.MonotonicallyIncreasingID(), F.SparkPartitionID(), F.InputFileName(),
	},
	"text": {
		F.ASCII("s"), F.Base64("bin"), F.Unbase64(F.Base64("bin")), F.BitLength("s"), F.OctetLength("s"), F.Length("s"), F.CharLength("s"), F.CharacterLength("s"),
		F.Btrim("s", lit(" a")), F.Trim("s"), F.Trim("s", lit("a2")), F.Ltrim("s", lit("a ")), F.Rtrim("s"), F.Char(i.Add(64)), F.Chr(i.Add(96)), F.Concat("s", "g"), csvText,
		F.Contains("s", lit("a")), F.StartsWith("s", lit("a")), F.EndsWith("s", lit("b")), F.Decode("bin", "UTF-8"), F.Encode("s", "UTF-16BE"), F.Elt(lit(2), "s", "g"),
		F.FindInSet(lit("ab"), "s"), F.FormatNumber("l", 2), F.FormatString("%d-%s", "id", "g"), F.Printf(lit("%05d"), "id"), F.InitCap("s"), F.Upper("s"), F.Ucase("s"),
		F.Lower("s"), F.Lcase("s"), F.Instr("s", "a"), F.Locate("a", "s", 2), F.Position(lit("a"), "s"), F.Left("s", "i"), F.Right("s", "i"), F.Levenshtein("s", "g"),
		F.Like("s", lit("a%")), F.ILike("s", lit("A%")), F.Lpad("s", 7, "*"), F.Rpad("s", 7, "*"), F.Mask("s"), F.Overlay("s", "g", 2), F.Quote("s"), F.Repeat("g", 2),
		F.Replace("s", lit("a"), lit("o")), F.Reverse("s"), F.Soundex("s"), F.Split("s", "[ ,]"), F.SplitPart("s", lit(" "), lit(2)), F.Substr("s", lit(2)),
		F.Substring("s", 2, 3), F.SubstringIndex("s", "a", 1), F.Translate("s", "ab", "x"), F.IsValidUTF8("s"), F.MakeValidUTF8("s"), F.ValidateUTF8("s"), F.TryValidateUTF8("s"),
		F.ToBinary("g", lit("utf-8")), F.TryToBinary("s", lit("hex")), F.ToChar("dec", lit("S999.99")), F.ToVarchar("dec", lit("000.00")),
		F.ToNumber(lit("12.5"), lit("99.9")), F.TryToNumber("s", lit("99")), F.ParseURL(url, lit("QUERY"), lit("q")), F.TryParseURL(url, lit("HOST")),
		F.URLEncode("s"), F.URLDecode(F.URLEncode("s")), F.TryURLDecode(lit("%")),
		F.RLike("s", lit("a.")), F.Regexp("s", lit("^a")), F.RegexpLike("s", lit("b$")), F.RegexpCount("s", lit("[0-9]")), F.RegexpExtract("s", "([0-9]+)", 1),
		F.RegexpExtractAll("s", lit("([0-9]+)")), F.RegexpInstr("s", lit("[0-9]")), F.RegexpReplace("s", "[aeiou]", "_"), F.RegexpSubstr("s", lit("[0-9]+")),
		F.CRC32("bin"), F.MD5("s"), F.SHA("s"), F.SHA1("s"), F.SHA2("s", 256), F.Hash("i", "s", "a"), F.XXHash64("l", "d"),
		F.AESDecrypt(F.AESEncrypt("s", key), key), F.TryAESDecrypt(F.AESEncrypt("s", key, lit("ECB")), key, lit("ECB")),
	},
	"dates": {
		F.AddMonths("d", 1), F.DateAdd("d", "i"), F.DateSub("d", 3), F.DateDiff("d", lit("2000-01-01")), F.DateFormat("ts", "EEE d MMM yyyy HH:mm"), F.DateFromUnixDate("i"),
		F.DatePart(lit("year"), "d"), F.Extract(lit("minute"), "ts"), F.DateTrunc("hour", "ts"), F.Trunc("d", "month"), F.Day("d"), F.DayName("d"), F.DayOfMonth("d"),
		F.DayOfWeek("d"), F.DayOfYear("d"), F.Weekday("d"), F.WeekOfYear("d"), F.Month("d"), F.MonthName("d"), F.Quarter("d"), F.Year("d"), F.Hour("ts"), F.Minute("ts"),
		F.Second("ts"), F.LastDay("d"), F.NextDay("d", "Mon"), F.MonthsBetween("ts", lit("2000-01-15"), false), F.ConvertTimezone(lit("UTC"), lit("Asia/Tokyo"), "ts"),
		F.FromUTCTimestamp("ts", "Asia/Tokyo"), F.ToUTCTimestamp("ts", "America/New_York"), F.FromUnixTime("l", "yyyy"), F.UnixTimestamp("ts"), F.ToUnixTimestamp("d"),
		F.UnixDate("d"), F.UnixMicros("ts"), F.UnixMillis("ts"), F.UnixSeconds("ts"), F.TimestampMicros("l"), F.TimestampMillis("l"), F.TimestampSeconds("l"),
		F.TimestampAdd("DAY", "i", "ts"), F.TimestampDiff("HOUR", "d", "ts"), F.MakeDate(lit(2024), "id", "i"), F.MakeDTInterval("i", "id"),
		F.MakeInterval("i", "id").Cast("string"), F.TryMakeInterval("i").Cast("string"), F.MakeYMInterval("i", "id").Cast("string"),
		F.MakeTimestamp(lit(2024), "id", "i", "i", "i", "x"), F.MakeTimestampLTZ(lit(2024), "id", "i", "i", "i", "x", lit("CET")), F.MakeTimestampNTZ(lit(2024), "id", "i", "i", "i", "x"),
		F.TryMakeTimestamp(lit(2024), i.Add(5), "i", "i", "i", "x"), F.TryMakeTimestampLTZ(lit(2024), i.Add(5), "i", "i", "i", "x"), F.TryMakeTimestampNTZ(lit(2024), i.Add(5), "i", "i", "i", "x"),
		F.ToDate(lit("31/12/99"), "dd/MM/yy"), F.TryToDate("s"), F.ToTimestamp("d"), F.ToTimestampLTZ(lit("2024"), lit("yyyy")), F.ToTimestampNTZ("d"), F.TryToTimestamp("s"),
		F.CurrentTimezone(), F.CurrentDate().Gt(col("d")), F.CurDate().Gt(col("d")), F.CurrentTimestamp().Gt(col("ts")), F.Now().Gt(col("ts")), F.LocalTimestamp().Gt(col("ts")),
	},
	"collections": {
		F.Array("i", "id"), F.ArrayAppend("a", 9), F.ArrayPrepend("a", 9), F.ArrayCompact("a"), F.ArrayContains("a", 2), F.ArrayDistinct("a"), F.ArrayExcept("a", lit([]int32{3})),
		F.ArrayInsert("a", 1, 0), F.ArrayIntersect("a", F.Array("i")), F.ArrayUnion("a", F.Array("i")), F.ArrayJoin("a", "-", "?"), F.ArrayMax("a"), F.ArrayMin("a"),
		F.ArrayPosition("a", 2), F.ArrayRemove("a", 3), F.ArrayRepeat("g", 2), F.ArraySize("a"), F.Size("m"), F.Cardinality("a"), F.ArraySort("a"), F.SortArray("a", false),
		F.ArraySort(F.ArrayCompact("a"), func(a, b F.Column) F.Column { return b.Sub(a) }), F.SortArray(F.Shuffle("a")), F.ArraysOverlap("a", F.Array("i")), F.ArraysZip("a", F.Array("i")),
		F.ElementAt(F.Array("i"), 1), F.TryElementAt("a", lit(2)), F.Get("a", 1), F.Flatten(F.Array("a", "a")), F.Sequence("id", lit(3)), F.Slice("a", 1, 2),
		F.Transform("a", isOdd), F.Transform("a", plus), F.Filter("a", isOdd), F.Exists("a", isOdd), F.Forall("a", isOdd), F.Aggregate("a", lit(0), plus), F.Reduce("a", lit(0), plus, isOdd),
		F.ZipWith("a", "a", plus), F.Transform("a", func(outer F.Column) F.Column {
			return F.Transform("a", func(inner F.Column) F.Column { return outer.Mul(inner).Add(i) })
		}),
		F.CreateMap("g", "i"), F.MapConcat("m", F.CreateMap("g", "id")), F.MapContainsKey("m", "k"), F.MapEntries("m"), F.MapKeys("m"), F.MapValues("m"),
		F.MapFromArrays(F.Array("g"), F.Array("x")), F.MapFromEntries(F.Array(F.Struct("g", "x"))), F.StrToMap(lit("a:1,b:2")),
		F.MapFilter("m", func(_, v F.Column) F.Column { return isOdd(v) }), F.MapZipWith("m", "m", func(_, a, b F.Column) F.Column { return a.Add(b) }),
		F.TransformKeys("m", func(k, _ F.Column) F.Column { return F.Upper(k) }), F.TransformValues("m", func(_, v F.Column) F.Column { return v.Neg() }),
		F.Struct("i", x.Alias("y")), F.NamedStruct(lit("n"), "i"), jsonText, F.FromJSON(jsonText, "i int, a array<long>", map[string]string{"mode": "FAILFAST"}),
		F.GetJSONObject(jsonText, "$.a[0]"), F.JSONArrayLength(F.ToJSON("a")), F.JSONObjectKeys(jsonText), F.SchemaOfJSON(`{"a": [1]}`),
		F.FromCSV(csvText, "n int, t string"), F.ToCSV(F.Struct("i", "g")), F.SchemaOfCSV("1,a"),
	},
}

var aggregates = []F.Column{
	F.Count("*"), F.Count("i"), F.CountDistinct("b", "g"), F.CountIf("b"), F.Sum("dec"), F.SumDistinct("i"), F.TrySum("l"), F.Avg("i"), F.Mean("dec"), F.TryAvg("x"), F.Product("x"),
	F.Min("s"), F.Max("ts"), F.MinBy("s", "x"), F.MaxBy("s", "x"), F.First("i"), F.FirstValue("i", true), F.Last("i", true), F.LastValue("i"), F.AnyValue("g"),
	F.BoolAnd("b"), F.BoolOr("b"), F.Every("b"), F.Some("b"), F.BitAnd("i"), F.BitOr("i"), F.BitXor("i"), F.CollectList("i"), F.ArrayAgg("s"), F.SortArray(F.CollectSet("i")),
	F.Listagg("s", "|"), F.ListaggDistinct("g"), F.StringAgg("s"), F.StringAggDistinct("g", ","), F.Median("x"), F.Mode("i", true), F.Percentile("x", 0.25),
	F.PercentileApprox("x", []float64{0.5, 1}), F.ApproxPercentile("i", 0.5), F.ApproxCountDistinct("i", 0.1), F.HistogramNumeric("x", lit(2)),
	F.Std("x"), F.Stddev("x"), F.StddevPop("x"), F.StddevSamp("x"), F.Variance("x"), F.VarPop("x"), F.VarSamp("x"), F.Skewness("x"), F.Kurtosis("x"),
	F.Corr("x", "u"), F.CovarPop("x", "u"), F.CovarSamp("x", "u"), F.RegrAvgx("x", "u"), F.RegrAvgy("x", "u"), F.RegrCount("x", "u"), F.RegrIntercept("x", "u"),
	F.RegrR2("x", "u"), F.RegrSlope("x", "u"), F.RegrSxx("x", "u"), F.RegrSxy("x", "u"), F.RegrSyy("x", "u"),
	F.Expr("sum(i) FILTER (WHERE b) + percentile_disc(0.5) WITHIN GROUP (ORDER BY x DESC)"), F.Expr("last(i) IGNORE NULLS"),
}

var windowed = []F.Column{
	F.RowNumber().Over(rising), F.Rank().Over(rising), F.DenseRank().Over(rising), F.PercentRank().Over(rising), F.CumeDist().Over(rising), F.Ntile(2).Over(rising),
	F.Lag("i").Over(rising), F.Lead("i", 1, -1).Over(rising), F.NthValue("i", 2, true).Over(rising), F.Expr("lag(i) IGNORE NULLS OVER (PARTITION BY g ORDER BY id)"),
	F.Sum("i").Over(rising.RowsBetween(-1, 1)), F.Sum("i").Over(rising.RangeBetween(window.UnboundedPreceding, -1)), F.Count("*").Over(window.PartitionBy("g")),
	F.Max("i").Over(window.OrderBy(F.Desc("id")).RowsBetween(window.CurrentRow, window.UnboundedFollowing)),
}

var generators = []F.Column{
	F.Explode("a"), F.ExplodeOuter("m"), F.Posexplode("a").Alias("at", "value"), F.PosexplodeOuter("a"), F.Inline(F.Array("st")), F.InlineOuter(F.MapEntries("m")),
	F.Stack(lit(2), "i", "id"), F.JSONTuple(jsonText, "i", "s"),
}

var orders = []F.Column{
	F.Asc("i"), F.AscNullsFirst("i"), F.AscNullsLast("i"), F.Desc("i"), F.DescNullsFirst("i"), F.DescNullsLast("i"),
	x.Asc(), x.AscNullsFirst(), x.AscNullsLast(), x.Desc(), x.DescNullsFirst(), x.DescNullsLast(),
}

// expectSameColumns runs many columns in each job, as a job takes long.
func expectSameColumns(t *testing.T, columns []F.Column, frame func(df *dataframe.DataFrame, columns ...any) *dataframe.DataFrame) {
	t.Parallel()
	named := make([]any, len(columns))
	for c, column := range columns {
		named[c] = column.Alias(fmt.Sprint("column ", c))
	}
	compare := func(columns ...any) error {
		return differences(t, func(s *dataframe.Session) *dataframe.DataFrame { return frame(sample(s), columns...) }, true)
	}
	for together := range slices.Chunk(named, 40) {
		if err := compare(together...); err != nil {
			t.Errorf("%.1000s", err)
		}
	}
}

func TestEveryFunctionAgrees(t *testing.T) {
	needCluster(t)
	for family, columns := range scalars {
		t.Run(family, func(t *testing.T) { expectSameColumns(t, columns, (*dataframe.DataFrame).Select) })
	}
	t.Run("aggregates", func(t *testing.T) {
		expectSameColumns(t, aggregates, func(df *dataframe.DataFrame, columns ...any) *dataframe.DataFrame {
			return df.GroupBy("g").Agg(columns...).OrderBy("g")
		})
	})
	t.Run("windows", func(t *testing.T) {
		expectSameColumns(t, windowed, func(df *dataframe.DataFrame, columns ...any) *dataframe.DataFrame {
			return df.Select("id", columns).OrderBy("id")
		})
	})
	frames := map[string]build{
		"grouping": func(s *dataframe.Session) *dataframe.DataFrame {
			return sample(s).Cube("g", "b").Agg(F.Grouping("g"), F.GroupingID())
		},
		"time windows": func(s *dataframe.Session) *dataframe.DataFrame {
			return sample(s).GroupBy(F.Window("ts", "1 hour", "30 minutes")).Count().Select("window", "count", F.WindowTime("window").Alias("last"))
		},
	}
	for n, generator := range generators {
		frames[fmt.Sprint("ordered generator ", n)] = func(s *dataframe.Session) *dataframe.DataFrame { return sample(s).Select("id", generator) }
	}
	for n, order := range orders {
		frames[fmt.Sprint("ordered by ", n)] = func(s *dataframe.Session) *dataframe.DataFrame { return sample(s).OrderBy(order).Select("id") }
	}
	expectSame(t, frames)
}
