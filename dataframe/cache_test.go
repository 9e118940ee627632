package dataframe_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

var (
	diskLevels = []dataframe.StorageLevel{dataframe.MemoryAndDisk, dataframe.MemoryAndDiskSer, dataframe.DiskOnly}
	allLevels  = append([]dataframe.StorageLevel{dataframe.MemoryOnly}, diskLevels...)
)

// cacheCase is a frame of about 40 bytes a row, whose rows pass through a function that counts them.
type cacheCase struct {
	*testing.T
	session *dataframe.Session
	df      *dataframe.DataFrame
	dir     string
	rows    int64
	calls   atomic.Int64
	onRow   func(id int64) error
}

func atLevels(t *testing.T, levels []dataframe.StorageLevel, limit string, rows int64, test func(*cacheCase, dataframe.StorageLevel)) {
	for _, level := range levels {
		t.Run(fmt.Sprint("level ", level), func(t *testing.T) {
			c := &cacheCase{T: t, dir: t.TempDir(), rows: rows, onRow: func(int64) error { return nil }}
			c.session = newSession(t, dataframe.WithConf(conf.MemoryLimit, limit), dataframe.WithConf(conf.LocalDir, c.dir), dataframe.WithConf(conf.Threads, 3))
			counted := udf.Try1("counted", func(id int64) (int64, error) {
				c.calls.Add(1)
				return id, c.onRow(id)
			})
			c.df = c.session.Range(0, rows, 1, 5).Select(counted.Call("id").Alias("id")).
				SelectExpr("id", "nullif(string(id % 7), '0') AS few", "string(xxhash64(id)) AS many").Persist(level)
			test(c, level)
			c.df.Unpersist()
			c.expectFiles(0)
		})
	}
}

func (c *cacheCase) expectRight() {
	c.Helper()
	right := c.df.Where("few <=> nullif(string(id % 7), '0') AND many = string(xxhash64(id))")
	expectRows(c.T, right.Agg(F.Count("*"), F.Sum("id")), fmt.Sprint(c.rows, c.rows*(c.rows-1)/2))
}

func (c *cacheCase) expectComputed(times int64) {
	c.Helper()
	if calls := c.calls.Swap(0); calls != times*c.rows {
		c.Errorf("%d calls for %d rows, want %d for each", calls, c.rows, times)
	}
}

func (c *cacheCase) expectFiles(want int) {
	c.Helper()
	frametest.WantTempFiles(c, c.dir, want)
}

func (c *cacheCase) concurrently(n int, action func()) {
	var actions sync.WaitGroup
	for range n {
		actions.Go(action)
	}
	actions.Wait()
}

// press runs a query that holds nearly all of a limit of 8MB.
func (c *cacheCase) press() {
	table, err := c.session.Range(0, 900_000).ToTable(c.Context())
	if err != nil || table.NumRows() != 900_000 {
		c.Errorf("a query beside the cache failed: %v", err)
	}
}

func fileCount(onDisk bool) int {
	if onDisk {
		return 1
	}
	return 0
}

func TestCacheComputesOnce(t *testing.T) {
	atLevels(t, allLevels, "64MB", 20_000, func(c *cacheCase, level dataframe.StorageLevel) {
		c.concurrently(32, c.expectRight)
		c.expectComputed(1)
		c.expectFiles(fileCount(level == dataframe.DiskOnly))
		expectMentions(c.T, explain(c.T, c.df.Select("id"), dataframe.Simple), "InMemoryTableScan")
		c.df.Unpersist()
		c.expectRight()
		c.expectComputed(1)
	})
}

func TestCacheLargerThanMemory(t *testing.T) {
	atLevels(t, diskLevels, "1MB", 100_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		c.concurrently(3, c.expectRight)
		c.expectComputed(1)
		c.expectFiles(1)
		check(c, c.session.Close())
		c.expectFiles(0)
	})
}

func TestCacheFillsInBoundedMemory(t *testing.T) {
	const limit, rows = 4 << 20, 1_100_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	atLevels(t, diskLevels[:2], fmt.Sprint(limit), rows, func(c *cacheCase, _ dataframe.StorageLevel) {
		before := heap()
		c.onRow = func(id int64) error {
			if id == rows-1 && heap()-before > 3*limit {
				return fmt.Errorf("the heap grew by %d bytes", heap()-before)
			}
			return nil
		}
		expectRows(c.T, c.df.Agg(F.Count("*")), fmt.Sprint(rows))
	})
}

func TestMemoryOnlyRecomputesWhatDoesNotFit(t *testing.T) {
	atLevels(t, allLevels[:1], "1MB", 100_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		c.expectRight()
		c.calls.Store(0)
		c.expectRight()
		c.expectComputed(1)
		c.expectFiles(0)
		c.expectPartitions(c.df, 5)

		check(c, c.session.Conf().Set(conf.MemoryLimit, "64MB"))
		c.calls.Store(0)
		c.concurrently(2, c.expectRight)
		c.expectComputed(1)
	})
}

func TestCacheYieldsToQueries(t *testing.T) {
	atLevels(t, allLevels, "8MB", 100_000, func(c *cacheCase, level dataframe.StorageLevel) {
		c.expectRight()
		c.expectComputed(1)
		c.expectFiles(fileCount(level == dataframe.DiskOnly))
		c.press()
		c.expectRight()
		c.expectComputed(int64(fileCount(level == dataframe.MemoryOnly)))
		c.expectFiles(fileCount(level != dataframe.MemoryOnly))
	})
}

func TestCacheIsEvictedAndDroppedWhileInUse(t *testing.T) {
	atLevels(t, allLevels, "8MB", 40_000, func(c *cacheCase, level dataframe.StorageLevel) {
		var turn atomic.Int64
		c.concurrently(6, func() {
			for range 3 {
				if c.expectRight(); turn.Add(1)%4 == 0 {
					c.df.Unpersist().Persist(level)
				} else {
					c.press()
				}
			}
		})
	})
}

func TestUnpersistWaitsForReaders(t *testing.T) {
	atLevels(t, diskLevels[2:], "8MB", 20_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		drop := udf.Try1("drop", func(id int64) (int64, error) {
			if id == 0 {
				c.df.Unpersist()
				c.expectFiles(1)
			}
			return 1, nil
		})
		expectRows(c.T, c.df.Agg(F.Sum(drop.Call("id"))), "20000")
		c.expectFiles(0)
	})
}

func TestFailedFillLeavesNothing(t *testing.T) {
	atLevels(t, allLevels, "1MB", 60_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		c.onRow = func(id int64) error {
			if id == c.rows-1 {
				return errors.New("broken")
			}
			return nil
		}
		expectMentions(c.T, failure(c.T, c.df.Agg(F.Sum("id"))).Error(), "broken")
		c.expectFiles(0)
		c.onRow = func(int64) error { return nil }
		c.expectRight()
	})
}

func TestCancelledFillDoesNotFailOthers(t *testing.T) {
	atLevels(t, allLevels, "64MB", 60_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		var others sync.WaitGroup
		interrupt := sync.OnceFunc(func() {
			others.Go(func() { c.concurrently(2, c.expectRight) })
			cancel()
		})
		c.onRow = func(id int64) error {
			if id == c.rows/2 {
				interrupt()
			}
			return nil
		}
		if _, err := c.df.Count(ctx); !errors.Is(err, context.Canceled) {
			c.Errorf("the cancelled action returned %v", err)
		}
		others.Wait()
		c.calls.Store(0)
		c.expectRight()
		c.expectComputed(0)
	})
}

func TestCacheOnFullDisk(t *testing.T) {
	atLevels(t, diskLevels, "1MB", 100_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		var writes atomic.Int64
		_, err := c.df.Count(spill.WithFault(c.Context(), func() error {
			if writes.Add(1) > 4 {
				return syscall.ENOSPC
			}
			return nil
		}))
		if expectError(c.T, err, "", c.dir); !errors.Is(err, syscall.ENOSPC) {
			c.Errorf("the cause is lost in %v", err)
		}
		c.expectFiles(0)
		c.expectRight()
	})
}

func TestFailedEvictionLosesNoRows(t *testing.T) {
	atLevels(t, diskLevels[:2], "8MB", 100_000, func(c *cacheCase, _ dataframe.StorageLevel) {
		var writes atomic.Int64
		_, err := c.df.Count(spill.WithFault(c.Context(), func() error {
			writes.Add(1)
			return syscall.ENOSPC
		}))
		check(c, err)
		if c.press(); writes.Load() == 0 {
			c.Error("nothing was evicted")
		}
		c.expectRight()
		c.expectComputed(1)
	})
}

func (c *cacheCase) expectPartitions(df *dataframe.DataFrame, want int) {
	c.Helper()
	if got, err := df.NumPartitions(c.Context()); got != want || err != nil {
		c.Errorf("got %d partitions (%v), want %d", got, err, want)
	}
}

func TestCacheKeepsPartitionsAndValues(t *testing.T) {
	atLevels(t, allLevels, "8MB", 20, func(c *cacheCase, level dataframe.StorageLevel) {
		df := c.df.SelectExpr("*", "array(few, 'x') AS list", "struct(id, few) AS pair", "map(id, many) AS map", "NULL AS void", "1.5 AS constant").Repartition(50, "few")
		labelled := df.WithColumn("partition", F.SparkPartitionID())
		want := lines(c, labelled)
		df.Persist(level)
		c.expectPartitions(df, 50)
		expectRows(c.T, labelled, want...)
		df.Unpersist()

		expectRows(c.T, c.df.Where("false").Persist(level))
		columnless := c.df.Select().Persist(level)
		expectRows(c.T, columnless.Agg(F.Count("*")), "20")
	})
}

func TestPersistRefusesUnknownLevel(t *testing.T) {
	expectError(t, failure(t, students(newSession(t)).Persist(4)), "INVALID_PARAMETER_VALUE", "DiskOnly")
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

func TestCachedBlocksAreSkippedByTheirText(t *testing.T) {
	df := frametest.Session(t).Range(0, 200_000).
		SelectExpr("format_string('k%06d', id) AS code", "repeat('x', if(id % 99992 = 7, 2000, 0)) AS long").
		Limit(100_000).Cache()
	for range 2 {
		found := df.Filter("code IN ('k000007', 'k099999', 'z') AND long > 'x'").Select("code")
		frametest.Want(t, found, "k000007; k099999")
		scan := lo.Must(found.Profile(t.Context())).Plan
		for len(scan.Inputs) > 0 {
			scan = scan.Inputs[0]
		}
		if scan.RowsOut > 70_000 {
			t.Errorf("%d rows were read", scan.RowsOut)
		}
	}
}
