package storage_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	dfio "github.com/gleed/gleed/io"
)

const cleanCSV = "name,amount,day,ok\nAli,1234.5,2024-03-25,true\nBudi,-2,2024-01-02,false\n"

var everydayForms = map[string]string{
	"clean":          cleanCSV,
	"CRLF":           strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
	"CR":             strings.ReplaceAll(cleanCSV, "\n", "\r"),
	"no last ending": strings.TrimSpace(cleanCSV),
	"mark":           "\ufeff" + cleanCSV,
	"UTF-16":         "\xff\xfe" + strings.Join(strings.Split(cleanCSV, ""), "\x00") + "\x00",
	"tabs":           strings.ReplaceAll(cleanCSV, ",", "\t"),
	"pipes":          strings.ReplaceAll(cleanCSV, ",", "|"),
	"spaces":         strings.ReplaceAll(cleanCSV, ",", " , "),
	"sep line":       "sep=^\n" + strings.ReplaceAll(cleanCSV, ",", "^"),
	"title":          "Sales, March 2024\n\n" + cleanCSV,
	"padded title":   "Sales,,,\n" + cleanCSV,
	"comment":        "# made by a tool, in March, by hand\n" + cleanCSV,
	"gaps":           "\n" + strings.ReplaceAll(cleanCSV, "\n", "\n\n,,,\n"),
	"last separator": strings.ReplaceAll(cleanCSV, "\n", ",\n"),
	"German":         "name;amount;day;ok\nAli;1.234,5;25.03.2024;TRUE\nBudi;-2;02.01.2024;FALSE\n",
	"American":       "name,amount,day,ok\nAli,\"1,234.50\",3/25/2024,True\nBudi,-2,1/2/2024,False\n",
	"French":         "name;amount;day;ok\nAli;1\u202f234,5;25/03/2024;true\nBudi;−2;02/01/2024;false\n",
	"ledger":         "name,amount,day,ok\nAli,１２３４．５,2024-03-25,true\nBudi,(2.00),2024-01-02,false\n",
	"last minus":     "name;amount;day;ok\nAli;1234,5;2024-03-25;true\nBudi;2,0-;2024-01-02;false\n",
	"month names":    "name,amount,day,ok\nAli,1.2345e3,25-Mar-2024,true\n\"Budi\",\"-2\",\"January 2, 2024\",false\n",
}

func TestEverydayForms(t *testing.T) {
	for name, content := range everydayForms {
		t.Run(name, func(t *testing.T) {
			path := put(t, t.TempDir(), "a.csv", content)
			for _, options := range [][]dfio.Option{nil, {dfio.Schema("name string, amount double, day date, ok boolean")}} {
				read(t, dfio.CSV(path, options...)).want(t, "name:string,amount:double,day:date,ok:boolean", "Ali|1234.5|2024-03-25|true", "Budi|-2.0|2024-01-02|false")
			}
		})
	}
}

func TestInference(t *testing.T) {
	for _, c := range []struct{ content, want, warning string }{
		{"zip\n00501\n010", "zip:string 00501 010", ""},
		{"country\nNA\nDE", "country:string NA DE", ""},
		{"n\n1\n3000000000", "n:bigint 1 3000000000", ""},
		{"n\n1\n12345678901234567890", "n:string 1 12345678901234567890", ""},
		{"phone\n+6281234567890", "phone:string +6281234567890", ""},
		{"ip\n192.168.100.200", "ip:string 192.168.100.200", "DecimalMark"},
		{"n\n3 400\n5", "n:string 3 400 5", "DecimalMark"},
		{"n;x\n3 400;0,5", "n:int,x:double 3400|0.5", ""},
		{"all\nn\n1\n2", "all:string n 1 2", "SkipRows"},
		{"x\n1,5\n2", "x:double 1.5 2.0", ""},
		{"x\n1\nNaN", "x:double 1.0 NaN", ""},
		{"x\n1\n2\nn/a", "x:string 1 2 n/a", "n/a"},
		{"x;y\n1,234;a", "x:string,y:string 1,234|a", "column=x"},
		{"x;y\n1,234;0,5", "x:double,y:double 1.234|0.5", ""},
		{"x,y\n1.234,a", "x:double,y:string 1.234|a", ""},
		{"d\n03/04/2024", "d:string 03/04/2024", "column=d"},
		{"t\n2024-03-25\n2024-03-25T01:02:03+01:00\n3/25/2024 1:05 PM", "t:timestamp 2024-03-25 00:00:00 2024-03-25 00:02:03 2024-03-25 13:05:00", ""},
		{"d\n3/25/24", "d:string 3/25/24", "M/d/yy"},
		{"version\n1.2.24", "version:string 1.2.24", ""},
		{"d\n2024-03-25\n2024-03-26\nnever", "d:string 2024-03-25 2024-03-26 never", "never"},
		{"note\n(1)\n2", "note:string (1) 2", "Schema"},
		{"price\n$5\n-$6.50", "price:string $5 -$6.50", "unit"},
		{"mass\n5 kg\n6 kg", "mass:string 5 kg 6 kg", "unit"},
		{"street\n5 Elm\n6 Oak", "street:string 5 Elm 6 Oak", ""},
		{"who,n\nAli,1\nTotal,1\n", "who:string,n:int Ali|1 Total|1", "total"},
		{"a,A,\n1,2,3", "a0:int,A1:int,_c2:int 1|2|3", ""},
		{"id,tags\n1,a|b|c\n2,d|e|f", "id:int,tags:string 1|a|b|c 2|d|e|f", ""},
		{"size,note\n5\" disk,\"a\nb\"", "size:string,note:string 5\" disk|a\nb", ""},
		{"a,b\n", "a:string,b:string", ""},
	} {
		got := read(t, dfio.CSV(put(t, t.TempDir(), "a.csv", c.content)))
		if text := strings.Join(got.lines(), " "); text != c.want {
			t.Errorf("%q reads as %q, want %q", c.content, text, c.want)
		}
		if !strings.Contains(got.warnings, c.warning) || c.warning == "" && got.warnings != "" {
			t.Errorf("%q warns %q, want %q", c.content, got.warnings, c.warning)
		}
	}
}

func TestLateValueWidensColumn(t *testing.T) {
	got := read(t, dfio.CSV(put(t, t.TempDir(), "a.csv", "x,pad\n"+strings.Repeat("1,so that there are several chunks\n", 100_000)+"2.5,\n")))
	if lines := got.lines(); len(lines) != 100_002 || lines[0] != "x:double,pad:string" || lines[100_001] != "2.5|NULL" {
		t.Errorf("got %d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
	}
}

func TestMalformedCSV(t *testing.T) {
	for _, c := range []struct {
		content, want string
		option        dfio.Option
	}{
		{"a,b\n\"x\ny\",2\n3\n", "line 4, column 2 (b): the row has 1 fields", nil},
		{"a,b\r\n1,2,3\r\n4,5,6\r\n", "line 2, column 3: the row has 3 fields", nil},
		{"a,b\n1,2\n3,\"4\n", "line 3, column 2 (b): a quote is never closed", nil},
		{"a,b\n1,2\n\"3\"x,4\n", "line 3, column 1 (a): text follows a closing quote", nil},
		{"a,b\n1,caf\xe9\n", "line 2: the text is not UTF-8: name its encoding with the option Encoding", nil},
		{"a,b\n1,2\n3,300\n", `line 3, column 2 (b): "300" cannot be read as tinyint`, dfio.Schema("a int, b tinyint")},
		{"1,2\n3,4\n", "Header(false)", dfio.Schema("a int, b int")},
		{"a,b\n1,2\n3,\"" + strings.Repeat("x", 70<<20), "line 3, column 2 (b): the row is longer than the limit of 64 MiB", nil},
		{strings.Repeat("a,", 70000), "limit of 65536 fields", dfio.Sep(",")},
	} {
		path := put(t, t.TempDir(), "a.csv", c.content)
		wantError(t, tryRead(dfio.CSV(path, c.option)), "MALFORMED_RECORD_IN_PARSING", path, c.want)
	}
}

func TestCSVOptions(t *testing.T) {
	path := put(t, t.TempDir(), "a.csv", "a,b\n1,caf\xe9\n")
	latin := dfio.Encoding("windows-1252")
	read(t, dfio.CSV(path, latin, dfio.Header(false))).want(t, "_c0:string,_c1:string", "a|b", "1|café")
	read(t, dfio.CSV(path, latin, dfio.Sep(";"))).want(t, "a,b:string", "1,café")
	read(t, dfio.CSV(path, latin, dfio.Schema("B string, a long"))).want(t, "B:string,a:bigint", "café|1")
	read(t, dfio.CSV(path, latin, dfio.Schema("a double, word string"))).want(t, "a:double,word:string", "1.0|café")
	wantError(t, tryRead(dfio.CSV(path, latin, dfio.Schema("b string, c int"))), "UNRESOLVED_COLUMN", `"c"`, path)
}

func TestCSVKeepsEmptyAndNull(t *testing.T) {
	texts := vector.OfStrings("", "")
	texts.Nulls = []bool{false, true}
	path := filepath.Join(t.TempDir(), "a.csv.gz")
	d := column("s", texts)
	must(t, d.write(dfio.CSV(path, dfio.SingleFile())))
	read(t, dfio.CSV(path)).want(t, "s:string", "", "NULL")

	numbers := vector.Of[int32](types.Int, 1, 0)
	numbers.Nulls = texts.Nulls
	d.fields, d.batches[0].Columns = append(d.fields, types.Field{Name: "n", Type: types.Int}), append(d.batches[0].Columns, numbers)
	must(t, d.write(dfio.CSV(path, dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
	read(t, dfio.CSV(path)).want(t, "s:string,n:int", "|1", "NULL|NULL")
}

func TestOtherWritersCSV(t *testing.T) {
	for _, path := range outsideFiles(t, "csv") {
		content, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		must(t, err)
		var rows []map[string]string
		must(t, json.Unmarshal(content, &rows))
		names := types.Names(read(t, dfio.CSV(path)).fields)
		want := []string{strings.Join(names, ":string,") + ":string"}
		for _, row := range rows {
			var cells []string
			for _, name := range names {
				cells = append(cells, row[name])
			}
			want = append(want, strings.Join(cells, "|"))
		}
		read(t, dfio.CSV(path, dfio.Schema(strings.ReplaceAll(want[0], ":", " ")))).want(t, want...)
	}
}

func FuzzCSV(f *testing.F) {
	for _, content := range everydayForms {
		f.Add([]byte(content))
	}
	f.Add([]byte("a,b\n\"x\"\"\ny\",3/25/2024 1:05 PM\n"))
	folder := f.TempDir()
	withOptions := func(path string, _ ...dfio.Option) dfio.Dataset {
		return dfio.CSV(path, dfio.ParseMode(dfio.Permissive), dfio.Escape(`\`), dfio.Comment("#"), dfio.NullValue("0"), dfio.SkipRows(1))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_ = checkSurvives(t, withOptions, folder, content)
		if err := checkSurvives(t, dfio.CSV, folder, content); err != nil && strings.Contains(err.Error(), "cannot be read as") {
			t.Fatalf("a value does not fit the type that was inferred: %v", err)
		}
	})
}
