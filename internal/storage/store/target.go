package store

import (
	"crypto/rand"
	"io"
	"iter"
	"strings"
)

// SuccessMarker is the empty file that a commit puts in a folder last.
const SuccessMarker = "_SUCCESS"

// StagePrefix starts the name of the hidden folder in which a write gathers its files.
const StagePrefix = ".gleed-staging-"

// MaxSyncs is how many files may wait for the disk or the network at once.
const MaxSyncs = 16

// NewID returns a random part for the names of one write's files.
func NewID() string { return strings.ToLower(rand.Text()) }

// Presence says what is at a path.
type Presence int

// The presences.
const (
	Absent Presence = iota
	IsFile
	IsFolder
)

// Target is where the files of one write go, and how they become visible. Whether they may is Save's business. Names
// are relative to the write's path, with slashes; that of a SingleFile is empty. Errors need not name the path.
type Target interface {
	// Stat says what is at the path now.
	Stat() (Presence, error)
	// Walk gives the names of the files under the path, which is a folder, hidden ones too, until the caller stops.
	// It may give folders as well, before their files and with a slash at the end.
	Walk() iter.Seq2[string, error]
	// Begin comes before any Create.
	Begin(found Presence) error
	// Create starts a file. It is called concurrently.
	Create(name string) (Part, error)
	// Commit makes the created files visible as the save mode says, and adds SuccessMarker to a folder. They are all
	// closed, and the mode has just been checked against what was found. If it fails, the old data must still be there.
	// Under OverwritePartitions, the emptied folders go too.
	Commit(names, emptied []string, found Presence) error
	// Abort removes what was created. It may follow a failed Begin or Commit. The action may have ended by then.
	Abort()
}

// CaseFolder is a Target that may take names that differ only in case to be the same.
type CaseFolder interface {
	// FoldsCase may be called after Begin.
	FoldsCase() bool
}

// Part is a file being written. Its calls come one at a time, and the last is Close or Abandon.
type Part interface {
	// Close may wait until the file is durable, as many run at once.
	io.WriteCloser
	// Abandon gives up on the file.
	Abandon()
}
