package delta

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// logged is a table whose files exist only in its log.
type logged struct {
	*table
	t *testing.T
}

func newLogged(t *testing.T, ddl string, p properties, keys ...string) logged {
	l := logged{lo.Must(open(runenv.Default(), versioned.Place{Path: t.TempDir()})).(*table), t}
	tx := lo.Must(l.Begin(nil))
	l.must(tx.Define(&versioned.Definition{
		Columns:     lo.Must(types.ParseDeclaredSchema(ddl)),
		Properties:  p,
		PartitionBy: lo.Map(keys, func(key string, _ int) versioned.Transform { return versioned.Transform{Column: key} }),
	}))
	l.must(tx.Commit(&versioned.Change{Operation: "CREATE TABLE"}))
	return l
}

func (l logged) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l logged) latest() *snapshot {
	l.t.Helper()
	s, err := l.existing(versioned.At{})
	l.must(err)
	return s
}

func (l logged) commit(base *snapshot, c versioned.Change) error {
	return lo.Must(l.Begin(base)).Commit(&c)
}

func (l logged) names() []string {
	return lo.Map(lo.Must(l.latest().Listing()).Files, func(f *versioned.File, _ int) string { return f.Name })
}

// adding returns the change that adds a file of one id to a partition.
func adding(name, partition string, id int64) versioned.Change {
	leaf := parquet.LeafSummary{Path: []string{"id"}, Low: vector.Of(types.Long, id), High: vector.Of(types.Long, id)}
	summary := parquet.Summary{Rows: 1, Size: 9, Leaves: []parquet.LeafSummary{leaf}}
	file := versioned.NewFile{Name: name, Keys: []*vector.Vector{vector.OfStrings(partition)}, Summary: summary}
	return versioned.Change{Operation: "WRITE", Added: []versioned.NewFile{file}}
}

func equalTo(column int, value *vector.Vector) []datasource.Filter {
	return []datasource.Filter{{Column: column, Relation: expr.Equal, Values: value}}
}

func TestCheckpointsKeepTheState(t *testing.T) {
	for name, p := range map[string]properties{
		"text": nil, "struct": {statsAsStruct: "true", statsAsJSON: "false"}, "v2": {checkpointPolicy: "v2"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLogged(t, "id long, p string", p, "p")
			l.must(l.folder.PutNew(commitName(1), []byte(`{"domainMetadata":{"domain":"d","configuration":"c","removed":false}}
				{"add":{"path":"old","size":1,"partitionValues":{"p":null},"tags":{"a":"b"},"dataChange":true,
					"deletionVector":{"storageType":"u","pathOrInlineDv":"x","offset":1,"sizeInBytes":2,"cardinality":3}}}`)))
			for i := range int64(19) {
				c := adding(fmt.Sprintf("p=a%%3A b/%d", i), "a: b", i)
				c.Txn = &versioned.Txn{App: "app", Version: i}
				if i == 5 {
					c.Removed = lo.Must(l.latest().Listing()).Files[1:2]
				}
				l.must(l.commit(l.latest(), c))
			}
			s := l.latest()
			if last, _ := s.LastTxn("app"); len(s.commits) != 0 || last != 18 || s.domains["d"].Configuration != "c" {
				t.Fatalf("%d commits after the checkpoint, txn %d, domains %v", len(s.commits), last, s.domains)
			}
			if old := lo.Must(s.live())[0]; old.deletions.id() != "ux@1" || old.tags[0] != (pair{key: "a", value: "b"}) {
				t.Errorf("the oldest file is %+v", old)
			}
			if tombstones := lo.Must(s.reconcile(removeFile)); len(tombstones) != 1 || tombstones[0].path != "p=a%253A%20b/0" {
				t.Errorf("the tombstones are %+v", tombstones)
			}
			listing := lo.Must(s.Listing())
			filters := append(equalTo(0, vector.Of(types.Long, int64(7))), equalTo(1, vector.OfStrings("a: b"))...)
			found := lo.Must(listing.Matching(filters))
			if len(listing.Files) != 19 || len(found) != 1 || listing.Files[found[0]].Name != "p=a%3A b/7" {
				t.Errorf("found %v among %v", found, l.names())
			}
		})
	}
}

func TestConflicts(t *testing.T) {
	type change func(files []*versioned.File) versioned.Change
	add := func(partition string, id int64) change {
		return func([]*versioned.File) versioned.Change { return adding(uuid.NewString(), partition, id) }
	}
	remove := func(i int) change {
		return func(files []*versioned.File) versioned.Change { return versioned.Change{Removed: files[i : i+1]} }
	}
	read := func(filters []datasource.Filter) change {
		return func(files []*versioned.File) versioned.Change {
			return versioned.Change{Read: &versioned.Read{Files: files[:1], Filters: filters}}
		}
	}
	compact := func(files []*versioned.File) versioned.Change {
		c := adding("compacted", "b", 2)
		c.Removed, c.Compacts = files[1:], true
		return c
	}
	inA, idIs5 := equalTo(1, vector.OfStrings("a")), equalTo(0, vector.Of(types.Long, int64(5)))
	for name, c := range map[string]struct {
		winner, loser change
		class         string
	}{
		"two appends":              {add("a", 3), add("a", 4), ""},
		"append after removal":     {remove(0), add("a", 4), ""},
		"same removal":             {remove(0), remove(0), versioned.ConcurrentDelete},
		"other removal":            {remove(0), remove(1), ""},
		"removal of what was read": {remove(0), read(inA), versioned.ConcurrentDelete},
		"append to what was read":  {add("a", 3), read(inA), versioned.ConcurrentAppend},
		"append to all":            {add("b", 3), read(nil), versioned.ConcurrentAppend},
		"append elsewhere":         {add("b", 3), read(inA), ""},
		"append within bounds":     {add("b", 5), read(idIs5), versioned.ConcurrentAppend},
		"append outside bounds":    {add("b", 6), read(idIs5), ""},
		"compaction elsewhere":     {compact, read(nil), ""},
		"compaction of removed":    {remove(1), compact, versioned.ConcurrentDelete},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLogged(t, "id long, p string", nil, "p")
			l.must(l.commit(l.latest(), adding("first", "a", 1)))
			l.must(l.commit(l.latest(), adding("second", "b", 2)))
			base := l.latest()
			files := lo.Must(base.Listing()).Files
			l.must(l.commit(base, c.winner(files)))
			err := l.commit(base, c.loser(files))
			if errs.ClassOf(err) != c.class || (err == nil) != (l.latest().version == base.version+2) {
				t.Errorf("got %v at version %d, want the class %q", err, l.latest().version, c.class)
			}
		})
	}
}

func TestLosingToMetadataCreationAndTxn(t *testing.T) {
	l := newLogged(t, "id long, p string", nil, "p")
	creation := lo.Must(l.Begin(nil))
	l.must(creation.Define(l.latest().Definition()))
	if err := creation.Commit(&versioned.Change{}); errs.ClassOf(err) != versioned.ConcurrentCreate {
		t.Errorf("a second creation: %v", err)
	}
	base, c := l.latest(), adding("x", "a", 1)
	c.Txn = &versioned.Txn{App: "app", Version: 3}
	l.must(l.commit(base, c))
	if err := l.commit(base, c); !errors.Is(err, versioned.ErrAlreadyCommitted) {
		t.Errorf("a second Txn: %v", err)
	}
	constrain := func(base *snapshot) error {
		tx := lo.Must(l.Begin(base))
		l.must(tx.Alter(versioned.SetCheck{Name: "c", Condition: "id > 0"}))
		return tx.Commit(&versioned.Change{})
	}
	if err := constrain(base); errs.ClassOf(err) != versioned.ConcurrentAppend {
		t.Errorf("a constraint on rows that it has not seen: %v", err)
	}
	base = l.latest()
	l.must(constrain(base))
	if err := l.commit(base, adding("y", "a", -1)); errs.ClassOf(err) != versioned.ConcurrentMetadata {
		t.Errorf("an append after a new constraint: %v", err)
	}
}

func TestACommitThatWasSentTwiceLandsOnce(t *testing.T) {
	l := newLogged(t, "id long, p string", nil, "p")
	p := &pending{transaction: lo.Must(l.begin(l.latest())), change: &versioned.Change{}, id: "own"}
	for range 2 {
		if version, err := p.publish(); version != 1 || err != nil {
			t.Fatalf("got version %d, %v", version, err)
		}
	}
}
