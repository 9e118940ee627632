package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/errs"
)

const (
	stagePrefix   = ".gleed-staging-"
	successMarker = "_SUCCESS"
)

// stage is a hidden folder, on the target's file system, in which a write's output waits to be committed.
type stage struct {
	path   string // as the user gave it
	target string // absolute, and not a link
	mode   string
	single bool

	id, folder string
	parts      []string
}

// newStage returns nil if there is nothing to write.
func newStage(path, mode string, single bool) (*stage, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	s := &stage{path: path, single: single, id: strings.ToLower(rand.Text())}
	switch s.mode = strings.ToLower(mode); s.mode {
	case ErrorIfExists, Overwrite, Append, Ignore:
	case "errorifexists":
		s.mode = ErrorIfExists
	default:
		return nil, errs.New("UNKNOWN_SAVE_MODE", "%q is not a save mode: use ErrorIfExists, Overwrite, Append or Ignore", mode)
	}
	var err error
	if s.target, err = filepath.Abs(path); err != nil {
		return nil, s.failed(err)
	}
	if resolved, err := filepath.EvalSymlinks(s.target); err == nil {
		s.target = resolved
	}
	existing, err := s.inspect()
	if err != nil || existing != nil && s.mode == Ignore {
		return nil, s.failed(err)
	}
	home := s.target
	if existing == nil || s.mode != Append {
		home = existingAncestor(s.target)
	}
	s.folder = filepath.Join(home, stagePrefix+s.id)
	// The outer folder keeps the data private until it has the permissions of what it replaces.
	if err = os.Mkdir(s.folder, 0o700); err == nil && !single {
		err = os.Mkdir(s.output(), 0o777)
	}
	if err != nil {
		s.discard()
		return nil, s.failed(err)
	}
	return s, nil
}

func existingAncestor(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

// output is the file or folder that will take the target's name.
func (s *stage) output() string { return filepath.Join(s.folder, "new") }

func (s *stage) failed(err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return err
	}
	return errs.New("TASK_WRITE_FAILED", "cannot write %s: %w", s.path, err)
}

// inspect returns what is at the target, or nil, and fails if the save mode does not allow a write over it.
func (s *stage) inspect() (fs.FileInfo, error) {
	info, err := os.Lstat(s.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || s.mode == Ignore:
		return info, err
	case s.mode == ErrorIfExists:
		return nil, errs.New("PATH_ALREADY_EXISTS", "%s: %w; to write there, give Mode(Overwrite) or Mode(Append)", s.path, fs.ErrExist)
	case s.mode == Append && (s.single || !info.IsDir()):
		return nil, errors.New("only a folder of part files can be appended to, and without SingleFile")
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, errors.New("it is neither a file nor a folder")
	case s.mode == Overwrite && info.IsDir():
		if here, err := os.Stat("."); err == nil && os.SameFile(here, info) {
			return nil, errors.New("it is the working directory, which Overwrite does not replace")
		}
		return info, checkOnlyData(s.target)
	}
	return info, nil
}

// dataName matches what Gleed, Spark and their peers put in a dataset's folder.
var dataName = regexp.MustCompile(`(?i)^(part-\d.*|_SUCCESS|_metadata|_common_metadata|_(started|committed)_\d+|\.DS_Store|\..*\.crc|.*\.(parquet|parq|pq|csv|tsv)(\.gz|\.zst)?)$`)

// checkOnlyData stops a mistyped path from costing someone a folder of other things.
func checkOnlyData(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case err != nil:
		case !entry.IsDir() && dataName.MatchString(name), name == "_temporary", strings.HasPrefix(name, stagePrefix):
		case entry.IsDir() && strings.Contains(name, "="):
			err = checkOnlyData(filepath.Join(folder, name))
		default:
			err = fmt.Errorf("it holds %s, which is no part of a dataset, so Overwrite will not replace it: choose another path, or remove the folder first",
				filepath.Join(folder, name))
		}
	}
	return err
}

// create starts the next file.
func (s *stage) create(extension string) (*os.File, error) {
	path := s.output()
	if !s.single {
		s.parts = append(s.parts, fmt.Sprintf("part-%05d-%s%s", len(s.parts), s.id, extension))
		path = filepath.Join(path, s.parts[len(s.parts)-1])
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (s *stage) commit() error {
	if !s.single {
		if err := os.WriteFile(filepath.Join(s.output(), successMarker), nil, 0o666); err != nil {
			return err
		}
		syncFolder(s.output())
	}
	// The target may have changed while the plan ran.
	existing, err := s.inspect()
	switch {
	case err != nil:
	case existing == nil:
		err = s.moveIn()
	case s.mode == Append:
		err = s.addParts()
	case s.mode == Overwrite:
		err = s.replace(existing)
	}
	if err != nil {
		return err
	}
	syncFolder(filepath.Dir(s.target))
	s.discard()
	return nil
}

func (s *stage) moveIn() error {
	if err := os.MkdirAll(filepath.Dir(s.target), 0o777); err != nil {
		return err
	}
	err := os.Rename(s.output(), s.target)
	if s.mode == Append && errors.Is(err, fs.ErrExist) {
		return s.addParts() // Another append made the folder first.
	}
	return err
}

func (s *stage) addParts() error {
	for i, name := range append(s.parts, successMarker) {
		if err := os.Rename(filepath.Join(s.output(), name), filepath.Join(s.target, name)); err != nil {
			for _, moved := range s.parts[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(s.target, moved)))
			}
			return err
		}
	}
	syncFolder(s.target)
	return nil
}

func (s *stage) replace(existing fs.FileInfo) error {
	if existing.IsDir() != s.single {
		_ = os.Chmod(s.output(), existing.Mode()) // Some file systems have no permissions.
	}
	if s.single && !existing.IsDir() {
		return os.Rename(s.output(), s.target)
	}
	if exchange(s.output(), s.target) == nil {
		return nil
	}
	return s.replaceInSteps()
}

// replaceInSteps is for systems without an atomic exchange. For a moment nothing is at the target.
func (s *stage) replaceInSteps() error {
	old := filepath.Join(s.folder, "old")
	if err := os.Rename(s.target, old); err != nil {
		return err
	}
	err := os.Rename(s.output(), s.target)
	if err != nil && os.Rename(old, s.target) != nil {
		s.folder = "" // It has the only copy of the old data, so it must stay.
		return fmt.Errorf("%w; the old data is in %s", err, old)
	}
	return err
}

func (s *stage) discard() { _ = os.RemoveAll(s.folder) }

// syncFolder makes a folder's entries durable, on the systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
