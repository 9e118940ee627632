package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
)

// The save modes.
const (
	ErrorIfExists = "error"
	Overwrite     = "overwrite"
	Append        = "append"
	Ignore        = "ignore"

	OverwritePartitions = "overwrite_partitions"
	Upsert              = "upsert"
)

// Save is what a write's options and settings ask for, whatever the format and the target.
type Save struct {
	Path    string // for messages
	Mode    string
	Single  bool
	MaxRows int // in a file
	// FileID, if set, is the part of the files' names that is otherwise random.
	FileID string
}

// KeepsData reports whether the new files join those that the folder has.
func (s Save) KeepsData() bool { return s.Mode == Append || s.Mode == OverwritePartitions }

// Failed names the path in an error that writing it gave. Nil stays nil.
func (s Save) Failed(err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return err
	}
	return errs.New("TASK_WRITE_FAILED", "cannot write %s: %w", s.Path, err)
}

// Inspect returns what is at the path, and fails if the mode does not allow a write over it. partitions has the folders
// that the write is known to change, and extension ends the names of its files.
func (s Save) Inspect(target Target, extension string, partitions []string) (Presence, error) {
	found, err := target.Stat()
	switch {
	case err != nil || found == Absent || s.Mode == Ignore:
		return found, err
	case s.Mode == ErrorIfExists:
		return found, errs.New("PATH_ALREADY_EXISTS", "%s: %w; to write there, give Mode(Overwrite) or Mode(Append)", s.Path, fs.ErrExist)
	case s.KeepsData() && (s.Single || found == IsFile):
		return found, errors.New("files can be added only to a folder, and without SingleFile")
	case s.Mode == Overwrite && found == IsFolder:
		return found, checkOnlyData(target, extension, func(string) bool { return true })
	case s.Mode == OverwritePartitions && len(partitions) > 0:
		replaced, depth := lo.Keyify(partitions), strings.Count(partitions[0], "/")+1
		return found, checkOnlyData(target, extension, func(name string) bool {
			levels := strings.Split(name, "/")
			return len(levels) > depth && lo.HasKey(replaced, path.Join(levels[:depth]...))
		})
	}
	return found, nil
}

// FoldersOf returns the folder of each named file, once. The top one is ".".
func FoldersOf(names []string) []string {
	return lo.UniqMap(names, func(name string, _ int) string { return path.Dir(name) })
}

// These match what Gleed, Spark and their peers put in a dataset's folder.
var (
	dataName = regexp.MustCompile(`(?i)^(part-([mr]-)?\d{5}.*|\d{6}_\d+|_SUCCESS|_metadata|_common_metadata|_(started|committed)_\d+|\.DS_Store|\..*\.crc|` +
		`.*\.(parquet|parq|pq|csv|tsv|jsonl|ndjson|arrows?|feather)(\.gz|\.zst)?|)$`)
	workFolder = regexp.MustCompile(`^(_temporary$|\.spark-staging-|` + regexp.QuoteMeta(StagePrefix) + `)`)
	// A name such as package.json counts as data only to a write of JSON.
	jsonName = regexp.MustCompile(`(?i)\.json(\.gz|\.zst)?$`)
)

// IsWorkFolder reports whether a folder of that name holds a write in progress, by Gleed or by Spark.
func IsWorkFolder(name string) bool { return workFolder.MatchString(name) }

// checkOnlyData stops a mistyped path from costing someone a folder of other things.
func checkOnlyData(target Target, extension string, isReplaced func(name string) bool) error {
	for name, err := range target.Walk() {
		if err != nil {
			return err
		}
		if isReplaced(name) && !isData(name, extension) {
			return fmt.Errorf("it holds %s, which is no part of a dataset, so it will not be overwritten: choose another path, or remove that first", name)
		}
	}
	return nil
}

func isData(name, extension string) bool {
	first, rest, isFolder := strings.Cut(name, "/")
	if isFolder {
		return workFolder.MatchString(first) || strings.Contains(first, "=") && isData(rest, extension)
	}
	return dataName.MatchString(name) || jsonName.MatchString(name) && jsonName.MatchString(extension)
}
