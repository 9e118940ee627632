package delta_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/dev/property"
	"github.com/gleed/gleed/internal/dev/tabletest"
)

// history is a table with the rows that it should have.
type history struct {
	*rand.Rand
	trial
	path       string
	partitions []*string
	rows       tabletest.Model
	// versions has the rows of the earlier versions.
	versions map[int64][]record
	nextID   int64
}

var (
	plainPartitions   = []*string{new("a"), new("b"), new("c-1"), nil}
	escapedPartitions = []*string{new("a"), new("a b"), new("x/y=%20+é"), nil}
	// The texts differ only where statistics cut them.
	texts = []string{"a", "z", strings.Repeat("é", 40) + "a", strings.Repeat("é", 40) + "😀"}
)

const startOf2024 = 1704067200_000000

func (h *history) newRecord(id int64) record {
	r := record{ID: id, P: h.partitions[h.IntN(len(h.partitions))], At: startOf2024 + h.Int64N(3000)}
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
		h.nextID++
		return h.newRecord(h.nextID)
	})
}

// condition returns SQL that both engines take, and its meaning.
func (h *history) condition() (string, func(record) bool) {
	id, n, micros, text := h.Int64N(h.nextID+1), h.Int64N(10), h.Int64N(3000), texts[h.IntN(len(texts))]
	partition := *h.partitions[h.IntN(len(h.partitions)-1)]
	switch h.IntN(8) {
	case 0:
		return fmt.Sprint("id >= ", id, " AND id < ", id+4), func(r record) bool { return r.ID >= id && r.ID < id+4 }
	case 1:
		return fmt.Sprint("n > ", n), func(r record) bool { return r.N != nil && *r.N > n }
	case 2:
		return "n IS NULL", func(r record) bool { return r.N == nil }
	case 3:
		return "p = '" + partition + "'", func(r record) bool { return lo.FromPtr(r.P) == partition }
	case 4:
		return "p IS NULL", func(r record) bool { return r.P == nil }
	case 5:
		return "s = '" + text + "'", func(r record) bool { return lo.FromPtr(r.S) == text }
	case 6:
		return fmt.Sprintf("at >= '2024-01-01T00:00:00.%06dZ'", micros), func(r record) bool { return r.At >= startOf2024+micros }
	}
	return fmt.Sprint("id % 3 = ", id%3), func(r record) bool { return r.ID%3 == id%3 }
}

// next returns a request for an operation, and applies it to the model.
func (h *history) next(op string) request {
	r := request{Op: op, Path: h.path}
	where, meets := h.condition()
	switch op {
	case "create", "append":
		r.Rows = h.newRecords()
	case "overwrite":
		r.Where, r.Rows = h.rows.Overwrite(h.newRecords(), where, meets)
	case "update":
		r.Where = where
		h.rows.Increment(meets)
	case "delete":
		r.Where = where
		h.rows.Delete(meets)
	case "merge":
		for _, id := range h.Perm(int(h.nextID) + 1)[:min(5, h.nextID)] {
			r.Rows = append(r.Rows, h.newRecord(int64(id)))
		}
	case "restore":
		earlier := slices.Sorted(maps.Keys(h.versions))
		r.Version = &earlier[h.IntN(len(earlier))]
		h.rows = lo.KeyBy(h.versions[*r.Version], func(row record) int64 { return row.ID })
	}
	for _, row := range r.Rows {
		if lo.HasKey(h.rows, row.ID) && row.N == nil {
			delete(h.rows, row.ID)
		} else {
			h.rows[row.ID] = row
		}
	}
	return r
}

// replayed returns the rows that a change feed adds up to.
func replayed(t *testing.T, changes []record) (rows []record) {
	counts, byText := map[string]int{}, map[string]record{}
	for _, r := range changes {
		weight := map[string]int{"insert": 1, "update_postimage": 1, "delete": -1, "update_preimage": -1}[r.Change]
		r.Change = ""
		counts[r.String()] += weight
		byText[r.String()] = r
	}
	for text, count := range counts {
		if count < 0 {
			t.Fatalf("the change feed removes %s more often than it adds it", text)
		}
		rows = append(rows, slices.Repeat([]record{byText[text]}, count)...)
	}
	return rows
}

func TestHistoriesAlone(t *testing.T) {
	testHistories(t, 4, trial{engines: map[string]engine{gleed: gleedEngine}, writers: []string{gleed}})
}

func TestHistoriesWithDeltaRS(t *testing.T) {
	engines := map[string]engine{gleed: gleedEngine, deltaRS: startPeer(t)}
	t.Run("both write", func(t *testing.T) { testHistories(t, 10, trial{engines: engines, writers: []string{gleed, deltaRS}}) })
	// delta-rs 1.5 reads tables with these, and does not write them all.
	for name, properties := range map[string]map[string]string{
		"column mapping": {"delta.columnMapping.mode": "name"},
		"struct stats":   {"delta.checkpoint.writeStatsAsStruct": "true", "delta.checkpoint.writeStatsAsJson": "false"},
		"v2 checkpoints": {"delta.checkpointPolicy": "v2", "delta.enableInCommitTimestamps": "true"},
	} {
		t.Run(name, func(t *testing.T) { testHistories(t, 1, trial{engines, []string{gleed}, properties}) })
	}
}

const gleed, deltaRS = "Gleed", "delta-rs"

// trial says who takes part in a history. All the engines read each version.
type trial struct {
	engines map[string]engine
	writers []string
	// properties, if set, take the place of the change feed.
	properties map[string]string
}

func testHistories(t *testing.T, cases int, trial trial) {
	for seed := range property.Seeds(t, cases) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &history{
				Rand: rand.New(rand.NewPCG(seed, 0)), trial: trial, path: t.TempDir(), partitions: plainPartitions,
				rows: tabletest.Model{}, versions: map[int64][]record{},
			}
			h.run(t)
		})
	}
}

func (h *history) run(t *testing.T) {
	const steps, feedProperty = 16, "delta.enableChangeDataFeed"
	keys := slices.Repeat([]string{"p"}, min(h.IntN(3), 1))
	hasEscapes := h.IntN(2) == 0
	if hasEscapes {
		h.partitions = escapedPartitions
	}
	if h.properties == nil {
		h.properties = map[string]string{feedProperty: fmt.Sprint(h.IntN(2) == 0)}
	}
	ops := []string{"append", "append", "overwrite", "update", "delete", "merge", "merge", "compact", "checkpoint", "restore"}
	for step := range steps {
		op, writer := ops[h.IntN(len(ops))], h.anyWriter()
		switch {
		case step == 0:
			op = "create"
		case op == "restore", op == "merge" && hasEscapes && len(keys) > 0:
			// The MERGE of delta-rs 1.5 duplicates rows in a folder whose name has an escape, also in tables of its own.
			writer = gleed
		}
		r := h.next(op)
		r.Keys, r.Properties = keys, h.properties
		h.write(t, writer, r)
	}
	for version, want := range h.versions {
		h.wantOfAll(t, request{Op: "read", Version: &version}, want)
	}
	if h.properties[feedProperty] == "true" {
		h.wantOfAll(t, request{Op: "changes"}, lo.Values(h.rows))
	}
	cleaner := h.anyWriter()
	if len(keys) > 0 {
		cleaner = gleed // The VACUUM of delta-rs 1.5 fails once a file of the null partition has been removed.
	}
	h.write(t, cleaner, request{Op: "vacuum", Path: h.path})
}

func (h *history) anyWriter() string { return h.writers[h.IntN(len(h.writers))] }

// write has an engine do what the model has done, and compares the outcomes.
func (h *history) write(t *testing.T, writer string, r request) {
	t.Logf("%s: %s", writer, lo.Must(json.Marshal(r)))
	h.engines[writer](t, r)
	want := lo.Values(h.rows)
	commits := lo.Must(filepath.Glob(filepath.Join(h.path, "_delta_log", "*.json")))
	h.versions[int64(len(commits)-1)] = want
	h.wantOfAll(t, request{Op: "read"}, want)
	where, meets := h.condition()
	h.wantOfAll(t, request{Op: "read", Where: where}, lo.Filter(want, func(r record, _ int) bool { return meets(r) }))
}

func (h *history) wantOfAll(t *testing.T, r request, want []record) {
	r.Path = h.path
	for name, run := range h.engines {
		got := run(t, r)
		if r.Op == "changes" {
			got = replayed(t, got)
		}
		tabletest.WantRecords(t, fmt.Sprintf("%s's answer to %s", name, lo.Must(json.Marshal(r))), got, want)
	}
}
