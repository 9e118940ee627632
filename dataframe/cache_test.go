package dataframe_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/udf"
)

func TestCacheComputesOnce(t *testing.T) {
	var calls atomic.Int64
	var broken atomic.Bool
	counted := udf.Try1("counted", func(id int64) (int64, error) {
		if broken.Load() {
			return 0, errors.New("broken")
		}
		calls.Add(1)
		return id, nil
	})
	df := newSession(t).Range(0, 1000).Select(counted.Call("id").Alias("id"))
	total := df.Agg(F.Sum("id"))
	df.Cache()

	broken.Store(true)
	expectMentions(t, failure(t, total).Error(), "broken")
	broken.Store(false)
	var actions sync.WaitGroup
	for range 8 {
		actions.Go(func() { expectRows(t, total, "499500") })
	}
	if actions.Wait(); calls.Load() != 1000 {
		t.Errorf("%d calls", calls.Load())
	}
	expectMentions(t, explain(t, total, dataframe.Simple), "InMemoryTableScan")
	df.Unpersist()
	if expectRows(t, total, "499500"); calls.Load() != 2000 {
		t.Errorf("%d calls after Unpersist", calls.Load())
	}
}

func TestCacheKeepsOneDictionaryForFewValues(t *testing.T) {
	s := newSession(t, dataframe.WithConf(conf.ArrowDictionaries, true))
	df := s.Range(0, 200_000).SelectExpr("nullif(string(id div 50000), '0') AS few", "string(id) AS many").Cache()
	table, err := df.ToTable(t.Context())
	check(t, err)
	for _, chunk := range table.Column(0).Data().Chunks() {
		if coded, ok := chunk.(*array.Dictionary); !ok || coded.Dictionary().Len() != 4 {
			t.Fatalf("a chunk of few values is %v", chunk.DataType())
		}
	}
	if _, ok := table.Column(1).Data().Chunk(0).(*array.String); !ok {
		t.Errorf("unique values are %v", table.Column(1).DataType())
	}
	expectRowsInAnyOrder(t, df.GroupBy("few").Count(), "null 50000", "1 50000", "2 50000", "3 50000")
}
