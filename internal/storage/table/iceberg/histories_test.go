package iceberg_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/dev/tabletest"
)

// state is what a table should have.
type state struct {
	rows tabletest.Model
	// counter is the name of the column n.
	counter string
}

func (s state) clone() state { return state{maps.Clone(s.rows), s.counter} }

// history makes random operations, and applies them to its state.
type history struct {
	*rand.Rand
	state
	// ids has those of the snapshots, in order.
	ids       []int64
	snapshots map[int64]state
	lastID    int64
	// isWidened is set once n has been promoted, after which PyIceberg fails on its old bounds.
	isWidened, hasPeer bool
}

var (
	partitions = []*string{new("a"), new("a b"), new("x/y=%20+é"), nil}
	// The texts differ only where bounds cut them.
	texts = []string{"a", "z", strings.Repeat("é", 20) + "a", strings.Repeat("é", 20) + "😀"}
	specs = [][]key{
		nil, {{"p", "identity"}}, {{"id", "bucket[3]"}}, {{"at", "day"}, {"p", "truncate[1]"}},
		{{"id", "truncate[10]"}, {"at", "year"}},
	}
)

// moment is near the start of 1970, where the transforms of time change their sign.
func (h *history) moment() int64 {
	return (h.Int64N(5)-2)*24*time.Hour.Microseconds() + h.Int64N(3) - 1
}

func (h *history) newRecord(id int64) record {
	r := record{ID: id, P: partitions[h.IntN(len(partitions))], At: h.moment()}
	if h.IntN(4) > 0 {
		r.N = new(h.Int64N(10))
	}
	if h.IntN(4) > 0 {
		r.S = &texts[h.IntN(len(texts))]
	}
	return r
}

func (h *history) newRecords() []record {
	return lo.Times(1+h.IntN(8), func(int) record {
		h.lastID++
		return h.newRecord(h.lastID)
	})
}

// condition returns SQL that both engines take, and its meaning.
func (h *history) condition() (string, func(record) bool) {
	id, n, at := h.Int64N(h.lastID+1), h.Int64N(10), h.moment()
	text, partition := texts[h.IntN(len(texts))], *partitions[h.IntN(len(partitions)-1)]
	moment := time.UnixMicro(at).UTC().Format("'2006-01-02T15:04:05.000000-07:00'")
	switch h.IntN(9) {
	case 0:
		return fmt.Sprint("id >= ", id, " AND id < ", id+4), func(r record) bool { return r.ID >= id && r.ID < id+4 }
	case 1:
		if h.isWidened && h.hasPeer {
			break
		}
		return fmt.Sprint(h.counter, " > ", n), func(r record) bool { return r.N != nil && *r.N > n }
	case 2:
		return h.counter + " IS NULL", func(r record) bool { return r.N == nil }
	case 3:
		return "p = '" + partition + "'", func(r record) bool { return lo.FromPtr(r.P) == partition }
	case 4:
		return "p IS NULL", func(r record) bool { return r.P == nil }
	case 5:
		return "s = '" + text + "'", func(r record) bool { return lo.FromPtr(r.S) == text }
	case 6:
		return "at >= " + moment, func(r record) bool { return r.At >= at }
	case 7:
		return "at < " + moment, func(r record) bool { return r.At < at }
	}
	return fmt.Sprintf("id IN (%d, %d)", id, id+2), func(r record) bool { return r.ID == id || r.ID == id+2 }
}

func (h *history) next(op string) operation {
	o := operation{Op: op, Table: "t"}
	where, meets := h.condition()
	switch op {
	case "create":
		o.Rows, o.Keys = h.newRecords(), specs[h.IntN(len(specs))]
		o.Properties = map[string]string{"commit.manifest.min-count-to-merge": fmt.Sprint(2 + h.IntN(6))}
	case "append":
		o.Rows = h.newRecords()
	case "overwrite":
		o.Where, o.Rows = h.rows.Overwrite(h.newRecords(), where, meets)
	case "update":
		o.Where = where
		h.rows.Increment(meets)
	case "delete":
		o.Where = where
		h.rows.Delete(meets)
	case "upsert", "merge", "delete by position", "delete by equality":
		for _, id := range h.Perm(int(h.lastID) + 1)[:min(5, h.lastID)] {
			o.Rows = append(o.Rows, h.newRecord(int64(id)))
		}
	case "restore":
		o.Version = &h.ids[h.IntN(len(h.ids))]
		h.state = h.snapshots[*o.Version].clone()
	case "repartition":
		o.Keys = specs[h.IntN(len(specs))]
	case "widen":
		h.isWidened = true
	case "rename":
		h.counter += "x"
	case "renew":
		for id, r := range h.rows {
			r.S = nil
			h.rows[id] = r
		}
	}
	for _, r := range o.Rows {
		if strings.HasPrefix(op, "delete") || op == "merge" && lo.HasKey(h.rows, r.ID) && r.N == nil {
			delete(h.rows, r.ID)
		} else {
			h.rows[r.ID] = r
		}
	}
	o.Counter = h.counter
	return o
}

// writer is an engine with the operations that it does.
type writer struct {
	name string
	engine
	ops []string
}

var (
	sharedOps   = []string{"append", "append", "overwrite", "delete", "upsert", "rename", "widen", "renew"}
	gleedWriter = writer{"Gleed", gleedEngine, append([]string{"update", "merge", "merge", "compact", "restore"}, sharedOps...)}
)

func TestHistoriesAlone(t *testing.T) {
	testHistories(t, 3, hadoopLake, []writer{gleedWriter}, gleedWriter)
}

func TestHistoriesWithDeleteFiles(t *testing.T) {
	deleter := writer{"iceberg-go", deleteFilesEngine, []string{"delete by position", "delete by equality"}}
	testHistories(t, 6, restLake, []writer{gleedWriter, gleedWriter, deleter}, gleedWriter)
}

func TestHistoriesWithPyIceberg(t *testing.T) {
	peer := writer{"PyIceberg", startPeer(t), sharedOps}
	t.Run("hadoop", func(t *testing.T) { testHistories(t, 2, hadoopLake, []writer{gleedWriter}, gleedWriter, peer) })
	t.Run("rest", func(t *testing.T) {
		repartitioner := writer{peer.name, peer.engine, append([]string{"repartition", "repartition"}, sharedOps...)}
		testHistories(t, 5, restLake, []writer{gleedWriter, repartitioner}, gleedWriter, peer)
	})
	t.Run("position deletes", func(t *testing.T) {
		// PyIceberg reads no equality deletes, and those that iceberg-go writes by position miss the files of an older spec.
		deleter := writer{"iceberg-go", deleteFilesEngine, []string{"delete by position"}}
		testHistories(t, 3, restLake, []writer{gleedWriter, peer, deleter}, gleedWriter, peer)
	})
}

// testHistories has one of the first two writers create each table.
func testHistories(t *testing.T, cases int, newLake func(*testing.T) *lake, writers []writer, readers ...writer) {
	const steps = 16
	for seed := range property.Seeds(t, cases) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := newLake(t)
			h := &history{
				Rand: rand.New(rand.NewPCG(seed, 0)), state: state{tabletest.Model{}, "n"},
				snapshots: map[int64]state{}, hasPeer: len(readers) > 1,
			}
			h.step(l, writers[h.IntN(min(len(writers), 2))], "create", readers)
			for range steps {
				w := writers[h.IntN(len(writers))]
				h.step(l, w, w.ops[h.IntN(len(w.ops))], readers)
			}
			for _, reader := range readers {
				for _, id := range h.ids {
					got := reader.engine(l, operation{Op: "read", Table: "t", Version: &id})
					tabletest.WantRecords(t, fmt.Sprint(reader.name, "'s snapshot ", id), got, lo.Values(h.snapshots[id].rows))
				}
			}
			l.vacuumAll("t")
			h.check(l, readers)
		})
	}
}

func (h *history) step(l *lake, w writer, op string, readers []writer) {
	o := h.next(op)
	l.t.Logf("%s: %s", w.name, lo.Must(json.Marshal(o)))
	w.engine(l, o)
	if id := l.version("t"); !slices.Contains(h.ids, id) {
		h.ids, h.snapshots[id] = append(h.ids, id), h.clone()
	}
	h.check(l, readers)
}

func (h *history) check(l *lake, readers []writer) {
	all := lo.Values(h.rows)
	where, meets := h.condition()
	some := lo.Filter(all, func(r record, _ int) bool { return meets(r) })
	for _, reader := range readers {
		tabletest.WantRecords(l.t, reader.name+"'s read", reader.engine(l, operation{Op: "read", Table: "t"}), all)
		got := reader.engine(l, operation{Op: "read", Table: "t", Where: where})
		tabletest.WantRecords(l.t, reader.name+"'s read where "+where, got, some)
	}
}
