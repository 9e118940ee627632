package versioned

import (
	"errors"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

// Transaction is one change of a table. Nothing of it shows before Commit. The shared code writes its data files, and removes
// them if it fails.
type Transaction interface {
	// Define gives the table a whole new definition. It comes first in a creation, and in a replacement, which removes all files.
	Define(d *Definition) error
	// Alter edits the definition.
	Alter(a Alteration) error
	// Definition and Layout take in the edits so far.
	Definition() *Definition
	Layout() (*Layout, error)
	// Commit makes the change the next version. If others have committed meanwhile, it tries again on top of theirs, unless that
	// is a Conflict or ErrAlreadyCommitted. After an error that is neither of those nor Refused, the version may yet appear.
	Commit(c *Change) error
}

// Alteration is one of the structs below. Their paths have the exact names of a column and of struct fields within it, which
// have been checked to exist.
type Alteration interface{ isAlteration() }

type (
	// AddColumn puts a nullable field at the end of a struct or, if Parent is empty, of the table. On the way to a struct,
	// "element", "key" and "value" lead into arrays and maps.
	AddColumn struct {
		Parent []string
		Field  types.Field
	}
	// RenameColumn gives a field another name.
	RenameColumn struct {
		Path []string
		To   string
	}
	// DropColumn removes a field.
	DropColumn struct{ Path []string }
	// ChangeColumn changes what is set. The format decides which types it can widen. Rows have been checked against NotNull.
	ChangeColumn struct {
		Path    []string
		Type    *types.Type
		NotNull *bool
		Comment *string
	}
	// SetProperties edits the properties and, if it is set, the comment.
	SetProperties struct {
		Set     map[string]string
		Unset   []string
		Comment *string
	}
	// SetCheck adds a constraint, which the rows have been checked against. An empty Condition drops it.
	SetCheck struct{ Name, Condition string }
)

func (AddColumn) isAlteration()     {}
func (RenameColumn) isAlteration()  {}
func (DropColumn) isAlteration()    {}
func (ChangeColumn) isAlteration()  {}
func (SetProperties) isAlteration() {}
func (SetCheck) isAlteration()      {}

// Layout says how new files are written.
type Layout struct {
	Folder *store.Folder
	// Stored has, for each column and nested field, its name in the files and its field id. Its plain types are the columns'.
	Stored []types.Field
	Keys   []Key
	// OmitsKeys leaves the columns of the keys out of the files.
	OmitsKeys bool
	// FolderOf returns the folder for the files of a partition, from one row for each key, of which there may be none. Rows that
	// get the same folder share files.
	FolderOf func(keys []*vector.Vector) string
	// ChangeFolder, if set, makes UPDATE, DELETE, MERGE and ReplaceWhere write change data too, into the partitions' folders
	// below it. Those files have the further column _change_type.
	ChangeFolder string
	// Compression is the table's codec, or nil.
	Compression *string
}

// Key is a value by which the rows are partitioned.
type Key struct {
	// Path leads to a column or, through structs, to a field, by positions.
	Path []int
	// Apply, unless nil, maps a flat vector of that field to a new one of the Type. It is called concurrently.
	Apply func(*vector.Vector) (*vector.Vector, error)
	Type  types.Type
}

// NewFile is a file that was written for a transaction.
type NewFile struct {
	// Name is relative to the layout's Folder.
	Name string
	// Keys has one row for each of the layout's.
	Keys []*vector.Vector
	parquet.Summary
}

// Change is what a transaction commits, beside the edits of the definition.
type Change struct {
	// Operation is Delta Lake's name for it, such as WRITE, MERGE or ADD COLUMNS.
	Operation           string
	Parameters, Metrics map[string]string
	Added, ChangeData   []NewFile
	// Removed has files of the base snapshot's listing. It is a conflict if another commit has removed one, or rows of one.
	Removed []*File
	// Compacts says that the table's rows stay the same.
	Compacts bool
	// Read is nil if the change does not depend on the table's rows.
	Read *Read
	Txn  *Txn
}

// Read is the part of a table that a change depends on.
type Read struct {
	// Files must not have been removed, nor have lost rows.
	Files []*File
	// Filters are on the base snapshot's columns. No file may have been added in which a row could pass them all, other than by
	// a compaction.
	Filters []datasource.Filter
}

// Txn is an application's own number for a change.
type Txn struct {
	App     string
	Version int64
}

// ErrAlreadyCommitted says that another process has just committed the change's Txn, or a later one.
var ErrAlreadyCommitted = errors.New("the application has committed this version already")

// The classes of a Conflict.
const (
	ConcurrentAppend   = "CONCURRENT_APPEND"
	ConcurrentDelete   = "CONCURRENT_DELETE"
	ConcurrentMetadata = "CONCURRENT_METADATA_CHANGE"
	// ConcurrentCreate says that another process has just created the table.
	ConcurrentCreate = "CONCURRENT_CREATE"
)

// Conflict returns the error of a change that lost to another. what says what the other did: "version 7 added x.parquet".
func Conflict(class, location, what string) error {
	return Refused(errs.New(class, "%s was changed during this write, as %s: nothing was written, so run it again",
		location, what))
}

// Refused marks an error of Commit after which the version surely will not appear.
func Refused(err error) error { return refusal{err} }

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }
