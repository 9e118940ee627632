package storage_test

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
	dfio "github.com/gleed/gleed/io"
)

func TestCSVDialects(t *testing.T) {
	checkCases(t, dfio.CSV, []textCase{
		{"a,b\n'x,''y',\"z\n", "a:string,b:string x,'y|\"z", "", with(dfio.Quote("'"))},
		{"a\tb\n\"x\t\"y\"z\n", "a:string,b:string \"x|\"y\"z", "", with(dfio.Quote(""))},
		{`a,b` + "\n" + `"x\"y\\z\d""",u\\v`, `a:string,b:string x"y\z\d"|u\\v`, "", with(dfio.Escape(`\`))},
		{"%it's \"odd\na\n1\n%,\"\n\"%\"\n%", "a:string 1 %", "", with(dfio.Comment("%"))},
		{"n,s\nNA,NA\n\"NA\",\"NA\"\n3,\n", "n:int,s:string NULL|NULL NULL|NA 3|NULL", "", with(dfio.NullValue("NA"))},
		{"n\n-999\n1\n", "n:int NULL 1", "", with(dfio.NullValue("-999"), dfio.Schema("n int"))},
		{"x,\"y\n\nu,v\na,b\n1,2\n", "a:int,b:int 1|2", "", with(dfio.SkipRows(3))},
		{"x,y\n1,2\n", "_c0:int,_c1:int 1|2", "", with(dfio.SkipRows(1), dfio.Header(false))},
		{"a,,\nb,c,d\n1,2,3\n", "a:string,_c1:string,_c2:string b|c|d 1|2|3", "", with(dfio.SkipRows(0))},
	})
}

func TestASeparatorWithinQuotesIsText(t *testing.T) {
	checkCases(t, dfio.CSV, []textCase{
		{"id,\"a;b\"\n1,\"x;y\"\n", "id:int,a;b:string 1|x;y", "", nil},
		{"id|\"a,b\"\n1|\"x,y\"\n", "id:int,a,b:string 1|x,y", "", nil},
		{"1,\"a;b\",true\n2,\"c;d\",false\n", "_c0:int,_c1:string,_c2:boolean 1|a;b|true 2|c;d|false", "", with(dfio.Header(false))},
		{`1,"a;"";b"`, `_c0:int,_c1:string 1|a;";b`, "", with(dfio.Header(false))},
		{"5\",a;1\n7\",b;2\n", `_c0:string,_c1:int 5",a|1 7",b|2`, "", with(dfio.Header(false))},
	})
}

func TestWarningsNameTheOptionThatSettlesThem(t *testing.T) {
	const numbers, dates, times = "x;y\n1,234;1.234\n", "d,iso\n3/4/2024,2024-01-02\n", "t\n03-04-2024 5:06\n"
	checkCases(t, dfio.CSV, []textCase{
		{numbers, "x:string,y:double 1,234|1.234", "DecimalMark", nil},
		{numbers, "x:double,y:int 1.234|1234", "", with(dfio.DecimalMark(","))},
		{numbers, "x:int,y:double 1234|1.234", "", with(dfio.DecimalMark("."))},
		{numbers, "x:double,y:double 1.234|1234.0", "", with(dfio.DecimalMark(","), dfio.Schema("x double, y double"))},
		{dates, "d:string,iso:date 3/4/2024|2024-01-02", "DateFormat, with a pattern such as d/M/yyyy or M/d/yyyy", nil},
		{dates, "d:date,iso:date 2024-03-04|2024-01-02", "", with(dfio.DateFormat("M/d/yyyy"))},
		{dates, "d:date 2024-04-03", "", with(dfio.DateFormat("d/M/yyyy"), dfio.Schema("d date"))},
		{times, "t:string 03-04-2024 5:06", "TimestampFormat, with a pattern such as d-M-yyyy H:mm[:ss]", nil},
		{times, "t:timestamp 2024-04-03 05:06:00", "", with(dfio.TimestampFormat("d-M-yyyy H:mm[:ss]"))},
		{times, "t:timestamp_ntz 2024-04-03 05:06:00", "", with(dfio.TimestampFormat("d-M-yyyy H:mm"), dfio.Schema("t timestamp_ntz"))},
		{"x\n1\n2\nn/a", "x:string 1 2 n/a", "NullValue", nil},
		{"Sales,,\na,b,c\n1,2,3\n", "a:int,b:int,c:int 1|2|3", "SkipRows", nil},
	})
	path := put(t, t.TempDir(), "a.csv", dates)
	wantError(t, tryRead(dfio.CSV(path, dfio.Schema("d date"))), "MALFORMED_RECORD_IN_PARSING", "(d)", "DateFormat")
}

func TestCSVParseModes(t *testing.T) {
	const body = "1,a\n2\n3,b,c\nx,d\n\"4\"x,e\n5,\"f\n6,g\n"
	permissive, drop, schema := dfio.ParseMode(dfio.Permissive), dfio.ParseMode(dfio.DropMalformed), dfio.Schema("a int, b string, _corrupt_record string")
	const kept = `a:int,b:string,_corrupt_record:string 1|a|NULL 2|NULL|2 3|b|3,b,c NULL|d|x,d NULL|NULL|"4"x,e 5|NULL|5,"f 6|g|NULL`
	checkCases(t, dfio.CSV, []textCase{
		{"a,b\n" + body, kept, "rows=5", with(permissive, schema)},
		{body, kept, "line 2, column 2 (b): the row has 1 fields", with(permissive, schema, dfio.Header(false))},
		{"a,b\n" + body, "a:int,b:string 1|a 6|g", "rows=5", with(drop, dfio.Schema("a int, b string"))},
		{"a,b\n" + body, "a:string,b:string 1|a x|d 6|g", "rows=4", with(drop)},
		{"a,b\n1,2\nx,y,z\n3,4\n", "a:int,b:int,_corrupt_record:string 1|2|NULL NULL|NULL|x,y,z 3|4|NULL", "rows=1", with(permissive)},
		{"a,b\n1,x\n", "a:int,b:string,_corrupt_record:string 1|x|NULL", "", with(schema)},
		{"a;b\n1,5;25/03/2024\nn/a;?\n2,5;01/02/2024\n", "a:double,b:date 1.5|2024-03-25 2.5|2024-02-01", "rows=1", with(drop, dfio.Schema("a double, b date"))},
	})
}

func TestBadCSVOptions(t *testing.T) {
	path := put(t, t.TempDir(), "a.csv", "a\n1\n")
	for class, options := range map[string][]dfio.Option{
		"INVALID_PARAMETER_VALUE":     {dfio.Quote("«"), dfio.Escape("ab"), dfio.Comment("\n"), dfio.DecimalMark(""), dfio.SkipRows(-1), dfio.NullValue(`"`), dfio.DateFormat("")},
		"INVALID_OPTIONS":             {dfio.EscapeFormulas(), dfio.MultiLine(true), dfio.IgnoreNullFields(true), dfio.Comment(`"`)},
		"PARSE_MODE_UNSUPPORTED":      {dfio.ParseMode("lenient")},
		"INVALID_CORRUPT_RECORD_TYPE": {dfio.Schema("_corrupt_record int")},
	} {
		for _, option := range options {
			wantError(t, tryRead(dfio.CSV(path, option)), class)
		}
	}
	for _, option := range with(dfio.Comment("#"), dfio.SkipRows(1), dfio.ParseMode(dfio.Permissive), dfio.NullValue("a,b"), dfio.Quote("")) {
		wantError(t, column("s", vector.OfStrings("a,b")).write(dfio.CSV(path+".out", option)), "INVALID_OPTIONS")
	}
	wantError(t, tryRead(dfio.Parquet(path, dfio.NullValue("NA"))), "INVALID_OPTIONS", "NullValue")
}

func TestCSVText(t *testing.T) {
	d := read(t, dfio.CSV(put(t, t.TempDir(), "a.csv", "s,x,day,at\n"+`"a""b\",-1.5,2024-03-25,2024-03-25 01:02:03`+"\nNA,,,\n")))
	for want, options := range map[string][]dfio.Option{
		`"a""b\",-1.5,2024-03-25,2024-03-25T01:02:03.000Z NA,,,`:       nil,
		`"a\"b\\",-1.5,2024-03-25,2024-03-25T01:02:03.000Z NA,,,`:      with(dfio.Escape(`\`)),
		`a"b\,-1.5,2024-03-25,2024-03-25T01:02:03.000Z 'NA',NA,NA,NA`:  with(dfio.Quote("'"), dfio.NullValue("NA")),
		`a"b\;-1,5;25.03.2024;01:02 NA;;;`:                             with(dfio.Quote(""), dfio.Sep(";"), dfio.DecimalMark(","), dfio.DateFormat("dd.MM.yyyy"), dfio.TimestampFormat("HH:mm")),
		`"a""b\","-1,5","Mar 25, 2024",2024-03-25T01:02:03.000Z NA,,,`: with(dfio.DecimalMark(","), dfio.DateFormat("MMM d, yyyy")),
	} {
		if got := strings.ReplaceAll(d.written(t, dfio.CSV, append(options, dfio.Header(false))...), "\n", " "); got != want+" " {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEscapeFormulas(t *testing.T) {
	d := column("=name", vector.OfStrings("=1+1", "+1", "-1", "@a", "\tx", " =1,2", "＝1", "a=b", ""))
	if got, want := d.written(t, dfio.CSV, dfio.EscapeFormulas()), "'=name\n'=1+1\n'+1\n'-1\n'@a\n\"'\tx\"\n\"' =1,2\"\n'＝1\na=b\n\"\"\n"; got != want {
		t.Errorf("got %q", got)
	}
	wantError(t, d.write(dfio.CSV(filepath.Join(t.TempDir(), "out"), dfio.EscapeFormulas(), dfio.Escape(`\`))), "INVALID_OPTIONS", "EscapeFormulas")
	if got := longs(-1).written(t, dfio.CSV, dfio.EscapeFormulas()); got != "n\n-1\n" {
		t.Errorf("got %q", got)
	}
}

func TestCSVRoundTripWithOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	property.Check(t, func(t *rapid.T) {
		d := drawData(t, func() types.Type { return rapid.SampledFrom(textTypes).Draw(t, "type") })
		var options []dfio.Option
		draw := func(option func(string) dfio.Option, values ...string) {
			options = append(options, option(rapid.SampledFrom(values).Draw(t, "option")))
		}
		draw(dfio.Sep, ",", ";", "\t", "::")
		draw(dfio.Quote, `"`, "'", "b")
		draw(dfio.Escape, "", `\`, "a", `"`)
		draw(dfio.NullValue, "", `\N`, "é")
		draw(dfio.DecimalMark, ".", ",")
		must(t, d.write(dfio.CSV(path, append(options, dfio.Mode(dfio.Overwrite))...)))
		options = append(options, dfio.Comment("#"), dfio.Schema(types.Struct(d.fields...).String()))
		read(t, dfio.CSV(path, options...)).want(t, d.lines()...)
	})
}

func TestRowsAreSkippedAsATitleOnlyOnEvidence(t *testing.T) {
	const names, kept = "Lee, Ann\nRoy, Bo\nKim, Cy\n", "name:string Lee, Ann Roy, Bo Kim, Cy"
	checkCases(t, dfio.CSV, []textCase{
		{"name\n" + names, kept, "SkipRows", nil},
		{"name\n" + names, kept, "", with(dfio.SkipRows(0))},
		{"name\n" + names, kept, "SkipRows", with(dfio.Schema("name string"))},
		{"name\n\n" + names, "name:string NULL Lee, Ann Roy, Bo Kim, Cy", "SkipRows", nil},
		{"tags\na;b\nc;d\n", "tags:string a;b c;d", "SkipRows", nil},
		{"tags\n\na|b\n\nc|d\n", "tags:string NULL a|b NULL c|d", "SkipRows", nil},
		{"id,,\na,b,c\nd,e,f\n", "id:string,_c1:string,_c2:string a|b|c d|e|f", "SkipRows", nil},
		{"id;note\nx;a,b\ny;c,d\n", "id:string,note:string x|a,b y|c,d", "", nil},
		{"Staff\nname,age\nAli,30\n", "name:string,age:int Ali|30", "skipped as a title", nil},
		{"Staff\nname,since\nAli,2024-03-25\n", "name:string,since:date Ali|2024-03-25", "skipped as a title", nil},
		{"Staff\n\nname,city\nAli,Oslo\n", "name:string,city:string Ali|Oslo", "skipped as a title", nil},
		{"# staff\nname,city\nAli,Oslo\n", "name:string,city:string Ali|Oslo", "skipped as a title", nil},
	})
}

func TestCommasAreDecimalOnlyIfNothingSpeaksAgainstIt(t *testing.T) {
	const picks = "picks,score\n\"2,3\",8.25\n\"4,10\",7.0\n"
	checkCases(t, dfio.CSV, []textCase{
		{picks, "picks:string,score:double 2,3|8.25 4,10|7.0", "DecimalMark", nil},
		{picks, "picks:string,score:double 2,3|8.25 4,10|7.0", "", with(dfio.DecimalMark("."))},
		{"picks;score\n2,3;8.25\n", "picks:string,score:double 2,3|8.25", "DecimalMark", nil},
		{"id,picks\n1,\"2,3\"\n", "id:int,picks:string 1|2,3", "DecimalMark", nil},
		{"id,price\n1,\"2,3\"\n", "id:int,price:double 1|2.3", "", with(dfio.DecimalMark(","))},
		{"id,price\n1,\"2,3\"\n", "id:int,price:double 1|2.3", "", with(dfio.Schema("id int, price double"))},
		{"sum,price\n\"1.234,5\",\"2,3\"\n", "sum:double,price:double 1234.5|2.3", "", nil},
		{"picks\tx\n2,3\t1.234\n", "picks:string,x:double 2,3|1.234", "", with(dfio.Schema("picks string, x double"))},
	})
}
