package dataframe_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/samber/lo"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

var documents = []string{
	`{"id":1,"name":"Ann","tags":["a",2,null],"home":{"zip":"007"}}`, `{"id":"two","extra":1.25}`, `{"id":null}`, `{}`,
	`[1,[2]]`, `"text"`, `null`, `12345678901234567890.5`, `{"home":5,"id":3000000000,"tags":"none"}`,
}

func documentsOf(s *dataframe.Session) *dataframe.DataFrame {
	rows := lo.Map(documents, func(text string, i int) []any { return []any{i, json.RawMessage(text)} })
	return s.FromRows("n int, v variant", append(rows, []any{len(rows), nil}))
}

func wantDocuments(t *testing.T, df *dataframe.DataFrame) {
	t.Helper()
	rows, err := dataframe.Collect[struct{ V json.RawMessage }](t.Context(), df.OrderBy("n").Select("v"))
	succeed(t, err)
	if len(rows) != len(documents)+1 || rows[len(documents)].V != nil {
		t.Fatalf("got %s", rows)
	}
	for i, text := range documents {
		var got, want any
		succeed(t, errors.Join(json.Unmarshal(rows[i].V, &got), json.Unmarshal([]byte(text), &want)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", rows[i].V, text)
		}
	}
}

func TestVariantsGoThroughFilesAndArrow(t *testing.T) {
	s, folder := frametest.Session(t), t.TempDir()
	df := documentsOf(s)
	wantDocuments(t, df)
	for _, files := range []dfio.Dataset{dfio.Parquet(filepath.Join(folder, "p")), dfio.Arrow(filepath.Join(folder, "a"))} {
		succeed(t, df.Write(t.Context(), files))
		wantDocuments(t, s.Read(files))
	}
	succeed(t, df.Write(t.Context(), dfio.JSON(filepath.Join(folder, "j"))))
	wantDocuments(t, s.Read(dfio.JSON(filepath.Join(folder, "j"), dfio.Schema("n int, v variant"))))
	table, err := df.ToTable(t.Context())
	succeed(t, err)
	wantDocuments(t, s.FromTable(table))
	_ = frametest.Failure(t, df.Write(t.Context(), dfio.CSV(filepath.Join(folder, "c"))), "variant")
}

// Spark 4.1 wrote the documents with the shredding schema "id bigint, tags array<string>, home struct<zip: string>".
func TestShreddedVariantsAreRead(t *testing.T) {
	df := frametest.Session(t).Read(dfio.Parquet(filepath.Join("testdata", "shredded.parquet")))
	frametest.WantTypes(t, df, "n int, v variant")
	wantDocuments(t, df)
}

func TestArrowGoReadsTheVariantEncoding(t *testing.T) {
	table, err := documentsOf(frametest.Session(t)).Filter("v IS NOT NULL").Select("v").ToTable(t.Context())
	succeed(t, err)
	parts := table.Column(0).Data().Chunk(0).(*array.Struct)
	part := func(name string, row int) []byte {
		i, _ := parts.DataType().(*arrow.StructType).FieldIdx(name)
		return parts.Field(i).(interface{ Value(int) []byte }).Value(row)
	}
	for row, text := range documents {
		value, err := variant.New(part("metadata", row), part("value", row))
		succeed(t, err)
		encoded, err := value.MarshalJSON()
		var got, want any
		succeed(t, errors.Join(err, json.Unmarshal(encoded, &got), json.Unmarshal([]byte(text), &want)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", encoded, text)
		}
	}
}

func TestAFunctionTakesAndReturnsVariants(t *testing.T) {
	wrap := udf.New("wrap", func(v json.RawMessage) string { return string(v) + "!" })
	s := frametest.Session(t)
	frametest.Want(t, s.SQL(`SELECT parse_json('{"a": 1}') v`).Select(wrap.Call("v")), `{"a":1}!`)
	_ = frametest.WantError(t, s.SQL("SELECT map(parse_json('1'), 1)"), "a key cannot be")
	_ = frametest.WantError(t, s.FromRows("v variant", [][]any{{json.RawMessage("{")}}), "is not JSON")
}

// BenchmarkTwoFields extracts two fields from a million cached events of about 230 bytes.
func BenchmarkTwoFields(b *testing.B) {
	events := frametest.Session(b).SQL(`SELECT to_json(named_struct(
		'id', id, 'time', timestamp_seconds(id), 'kind', 'click', 'page', concat('/shop/item/', id % 5000),
		'agent', 'Mozilla/5.0 (X11; Linux x86_64)', 'tags', array('a', 'b', string(id % 7)),
		'user', named_struct('name', concat('user', id % 999), 'age', id % 80), 'amount',
			id % 1000 / 8)) text FROM range(1000000)`)
	for _, c := range []struct{ name, input, fields string }{
		{"text", "text", "sum(bigint(get_json_object(e, '$.user.age'))) + sum(length(get_json_object(e, '$.page')))"},
		{"variant", "parse_json(text)", "sum(e:user.age::bigint) + sum(length(e:page::string))"},
	} {
		b.Run(c.name, func(b *testing.B) {
			cached := events.SelectExpr(c.input + " AS e").Cache()
			defer cached.Unpersist()
			query := cached.SelectExpr(c.fields)
			frametest.Want(b, query, "54278000")
			for b.Loop() {
				frametest.Want(b, query, "54278000")
			}
		})
	}
}
