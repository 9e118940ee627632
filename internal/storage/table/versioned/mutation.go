package versioned

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
)

// Mutation gathers the changes of rows in a transaction. Rows change by copy on write: a plan says what happens to each row that
// it touches, the new rows are written at once, and then the other rows of the touched files are copied.
type Mutation struct {
	Transaction
	// Change is for the caller to name the operation. The rest is filled in here.
	Change
	Counts
	env     *runenv.Env
	table   Table
	base    Snapshot // nil in a creation
	options format.Options
	layout  *Layout
	listing *Listing
	touched map[int32]*touchedFile // by position in the listing

	mutex   sync.Mutex
	created []string
	// isSpent is set once the files may be part of a version.
	isSpent bool
}

// Counts has how many rows a mutation has changed.
type Counts struct{ Inserted, Updated, Deleted int64 }

// Begin starts to change a table's latest snapshot or, if that is nil, to create the table. Unless it is committed, its files are
// removed when the action ends. It takes the options Compression, MaxRecordsPerFile and Txn.
func Begin(env *runenv.Env, table Table, base Snapshot, options format.Options) (*Mutation, error) {
	tx, err := table.Begin(base)
	if err != nil {
		return nil, err
	}
	m := &Mutation{Transaction: tx, env: env, table: table, base: base, options: options, touched: map[int32]*touchedFile{}}
	m.Txn = (*Txn)(options.Txn)
	env.OnClose(func() error {
		env.CleanUp(m.removeFiles)
		return nil
	})
	return m, nil
}

// HasCommitted reports whether a snapshot, which may be nil, has an application's version or a later one.
func HasCommitted(s Snapshot, txn *format.Txn) bool {
	if s == nil || txn == nil {
		return false
	}
	last, ok := s.LastTxn(txn.App)
	return ok && last >= txn.Version
}

// Layout ends the edits of the definition.
func (m *Mutation) Layout() (_ *Layout, err error) {
	if m.layout != nil {
		return m.layout, nil
	}
	if m.layout, err = m.Transaction.Layout(); err != nil {
		return nil, err
	}
	if m.base == nil {
		return m.layout, checkVacant(m.layout.Folder)
	}
	watcherOf(m.env).Store(m)
	return m.layout, nil
}

// Listing returns that of the base snapshot.
func (m *Mutation) Listing() (_ *Listing, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.listing == nil {
		m.listing, err = m.base.Listing()
	}
	return m.listing, err
}

func (m *Mutation) noteCreated(name string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.created = append(m.created, name)
}

func (m *Mutation) removeFiles() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.isSpent || m.created == nil {
		return
	}
	if err := m.layout.Folder.Remove(m.created...); err != nil {
		m.env.Logger.Warn("gleed: a failed write has left files behind, which VACUUM will remove", "error", err)
	}
}

// RemoveAll removes all the rows that the table had.
func (m *Mutation) RemoveAll() error {
	if m.base == nil {
		return nil
	}
	listing, err := m.Listing()
	if err == nil {
		m.Removed = listing.Files
		m.dependOn(listing.Files, nil)
	}
	return err
}

// RemoveWrittenPartitions removes the rows that the table had in the partitions which have got new ones.
func (m *Mutation) RemoveWrittenPartitions() error {
	listing, err := m.Listing()
	if err != nil || len(m.Added) == 0 {
		return err
	}
	isWritten := lo.Keyify(lo.Map(m.Added, func(f NewFile, _ int) string { return m.layout.FolderOf(f.Keys) }))
	for _, f := range listing.Files {
		folder, ok := f.Partition()
		if !ok {
			return errs.New("UNSUPPORTED_FEATURE", "%s was written when the table had other partitions, so they cannot be "+
				"replaced one by one: use ReplaceWhere, or run OPTIMIZE first", listing.Folder.Path(f.Name))
		}
		if lo.HasKey(isWritten, folder) {
			m.Removed = append(m.Removed, f)
		}
	}
	m.dependOn(m.Removed, m.writtenKeys())
	return nil
}

// writtenKeys returns filters that all the rows of the written partitions pass.
func (m *Mutation) writtenKeys() (filters []datasource.Filter) {
	for k, key := range m.layout.Keys {
		values := vector.New(m.Added[0].Keys[k].Type, 0)
		for _, f := range m.Added {
			values.AppendRow(f.Keys[k], 0)
		}
		// A format may take the empty string for null.
		hasNull := lo.SomeBy(m.Added, func(f NewFile) bool {
			return f.Keys[k].IsNull(0) || values.Type.IsUnbounded() && len(f.Keys[k].Bytes(0)) == 0
		})
		if key.Apply == nil && len(key.Path) == 1 && !hasNull {
			filters = append(filters, datasource.Filter{Column: key.Path[0], Relation: expr.In, Values: values.Freeze()})
		}
	}
	return filters
}

// HasFiles reports whether files were added or removed.
func (m *Mutation) HasFiles() bool { return len(m.Added)+len(m.Removed) > 0 }

// Commit makes the mutation the table's next version. That another process has committed its Txn is no error.
func (m *Mutation) Commit() error {
	m.Metrics = lo.MapValues(map[string]int64{
		"numAddedFiles": int64(len(m.Added)), "numRemovedFiles": int64(len(m.Removed)),
		"numOutputRows":   lo.SumBy(m.Added, func(f NewFile) int64 { return f.Rows }),
		"numOutputBytes":  lo.SumBy(m.Added, func(f NewFile) int64 { return f.Size }),
		"numInsertedRows": m.Inserted, "numUpdatedRows": m.Updated, "numDeletedRows": m.Deleted,
	}, func(count int64, _ string) string { return strconv.FormatInt(count, 10) })
	if err := m.env.Err(); err != nil {
		return err
	}
	err := m.Transaction.Commit(&m.Change)
	_, isRefused := errors.AsType[refusal](err)
	isDone := errors.Is(err, ErrAlreadyCommitted)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.isSpent = !isRefused && !isDone
	if isDone {
		return nil
	}
	return err
}

// CommitOrAppend is Commit for a creation whose rows may as well go into a like table that another process has just created.
func (m *Mutation) CommitOrAppend() error {
	lost := m.Commit()
	if errs.ClassOf(lost) != ConcurrentCreate {
		return lost
	}
	base, err := m.table.Snapshot(At{})
	if err != nil || base == nil {
		return cmp.Or(err, lost)
	}
	if HasCommitted(base, m.options.Txn) {
		return nil
	}
	tx, err := m.table.Begin(base)
	if err != nil {
		return err
	}
	layout, err := tx.Layout()
	if err != nil {
		return err
	}
	theirs, ours := base.Definition(), m.Definition()
	isAlike := reflect.DeepEqual(layout.Stored, m.layout.Stored) && slices.Equal(theirs.PartitionBy, ours.PartitionBy)
	if !isAlike || len(theirs.Checks)+len(theirs.Generated) > 0 {
		return lost
	}
	m.Transaction = tx
	return m.Commit()
}
