package storage

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// StreamSink is a dataset that WriteStream writes each batch to.
type StreamSink struct{ Dataset }

// NewStreamSink checks that a dataset can take the batches of an output mode, and gives it the save mode that does so.
func NewStreamSink(d Dataset, outputMode string) (StreamSink, error) {
	o, wanted := &d.options, store.Append
	isFolder := d.table == nil && !d.kind.IsVersioned() && d.kind != Kafka
	switch {
	case o.Txn != nil || o.ReplaceWhere != nil || o.SingleFile || o.Writer != nil:
		return StreamSink{}, errs.New("INVALID_OPTIONS",
			"WriteStream takes no Txn, ReplaceWhere, SingleFile or Writer: use ForeachBatch")
	case d.kind == Kafka:
	case isFolder && outputMode != store.Append:
		return StreamSink{}, errs.New("STREAMING_OUTPUT_MODE",
			"rows in a folder cannot be replaced, so it takes only append mode: write to a Delta table, or use ForeachBatch")
	case o.Key != nil || strings.EqualFold(format.Or(o.Mode, ""), store.Upsert):
		wanted = store.Upsert
	case outputMode == "update":
		return StreamSink{}, errs.New("STREAMING_OUTPUT_MODE",
			"in update mode new rows replace old ones, so the table needs Mode(Upsert) and the Key that says which")
	case outputMode == "complete":
		wanted = store.Overwrite
	}
	if o.Mode != nil && !strings.EqualFold(*o.Mode, wanted) {
		return StreamSink{}, errs.New("INVALID_OPTIONS", "in %s mode a stream writes with the save mode %s, not %s",
			outputMode, wanted, *o.Mode)
	}
	o.Mode = &wanted
	if d.kind.IsVersioned() {
		return StreamSink{d}, CheckTableOptions(d.kind, *o, true)
	}
	return StreamSink{d}, nil
}

// Check fails if rows of a schema cannot be written. It changes nothing.
func (s StreamSink) Check(env *runenv.Env, schema []types.Field) error {
	if s.kind.IsVersioned() {
		table, err := s.openTable(env)
		if err == nil {
			_, err = table.Snapshot(versioned.At{})
		}
		return err
	}
	write, err := NewSink(s.Dataset, nil).Begin(env, schema)
	if write != nil && err == nil {
		write.Abort()
	}
	return err
}

// Batch says which rows a stream is about to write.
type Batch struct {
	// Query is the same in each run from one checkpoint, and is empty without one.
	Query    string
	Number   int64
	HasRows  bool
	IsReplay bool
}

// Prepare returns where to write a batch so that a replay does no harm, or reports false if there is nothing to write.
func (s StreamSink) Prepare(env *runenv.Env, b Batch) (_ Dataset, isWanted bool, err error) {
	d := s.Dataset
	isTable := d.table != nil || d.kind.IsVersioned()
	// An empty first batch creates a table.
	isWanted = b.HasRows || isTable && (b.Number == 0 || *d.options.Mode == store.Overwrite)
	switch {
	case d.kind == Kafka:
		d.options.WasReached = true
	case !isWanted || b.Query == "" || d.table != nil:
	case isTable:
		d.options.Txn = &format.Txn{App: b.Query, Version: b.Number}
	default:
		d.options.FileID = fmt.Sprintf("%s-b%d", b.Query, b.Number)
		if b.IsReplay {
			err = removeFiles(env, d.path, "-"+d.options.FileID+".")
		}
	}
	return d, isWanted, err
}

// removeFiles deletes the files that have some text in their names.
func removeFiles(env *runenv.Env, location, mark string) error {
	folder, err := store.OpenFolder(env, location)
	if err != nil {
		return err
	}
	found, err := folder.Walk("")
	if err != nil {
		return err
	}
	return folder.Remove(lo.FilterMap(found, func(e store.Entry, _ int) (string, bool) {
		return e.Name, strings.Contains(e.Name, mark)
	})...)
}

// ForCluster returns the sink as Spark's own streams take it.
func (s StreamSink) ForCluster(env *runenv.Env) (ForSpark, error) {
	if s.table != nil {
		return ForSpark{}, errs.New("UNSUPPORTED_FEATURE",
			"a cluster cannot reach a *sql.DB: write to a table or to Kafka, or run the stream on the embedded engine")
	}
	return s.ForSpark(env, true)
}
