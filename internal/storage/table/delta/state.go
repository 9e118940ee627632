package delta

import (
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
)

// state is a version of a table as the log has it, whether or not Gleed has the features to read it.
type state struct {
	*table
	version  int64
	protocol *protocol
	metadata *metadata
	txns     map[string]*txn
	domains  map[string]*domainMetadata
	// metadataFile is where the metadata was found.
	metadataFile string

	// checkpointParts has the files of the checkpoint, and sidecars the names of those that they refer to.
	checkpointParts []*checkpointFile
	sidecars        []string
	// commits has those after the checkpoint.
	commits []*actions
}

// loadState reads a version or, if that is nil, the latest. It returns nil if there is no table.
func (t *table) loadState(version *int64) (*state, error) {
	l, err := t.listFor(version)
	if err != nil || l.latest() < 0 {
		return nil, err
	}
	s := &state{table: t, version: lo.FromPtrOr(version, l.latest())}
	s.txns, s.domains = map[string]*txn{}, map[string]*domainMetadata{}
	if s.version < l.earliest() || s.version > l.latest() {
		return nil, t.noSuchVersion(s.version)
	}
	start := l.checkpointUpTo(s.version)
	versions, err := t.versionsBetween(l, start.version+1, s.version)
	if err != nil {
		return nil, err
	}
	if s.checkpointParts, err = t.openCheckpoint(start); err != nil {
		return nil, err
	}
	if s.commits, err = t.readCommits(versions); err != nil {
		return nil, err
	}
	if err := s.replay(); err != nil {
		return nil, err
	}
	return s, nil
}

func (t *table) noSuchVersion(version int64) error {
	l, err := t.listLog(0)
	if err != nil {
		return err
	}
	return errs.New("DELTA_VERSION_NOT_FOUND", "%s has no version %d: it has the versions %d to %d",
		t.folder.Location(), version, l.earliest(), l.latest())
}

func (s *state) replay() error {
	for _, part := range s.checkpointParts {
		s.apply(&part.actions)
		s.sidecars = append(s.sidecars, s.sidecarsOf(part)...)
	}
	// A checkpoint without these has lost rows, even if a later commit has them.
	if len(s.checkpointParts) > 0 {
		if err := s.checkComplete(s.checkpointParts[0].name); err != nil {
			return err
		}
	}
	for _, commit := range s.commits {
		s.apply(commit)
	}
	return s.checkComplete(commitName(0))
}

func (s *state) checkComplete(name string) error {
	switch {
	case s.protocol == nil:
		return s.damaged(name, errors.New("it has no protocol action"))
	case s.metadata == nil:
		return s.damaged(name, errors.New("it has no metaData action"))
	}
	return nil
}

func (s *state) apply(c *actions) {
	for _, a := range c.others {
		switch {
		case a.Protocol != nil:
			s.protocol = a.Protocol
		case a.Metadata != nil:
			s.metadata, s.metadataFile = a.Metadata, c.name
		case a.Txn != nil:
			s.txns[a.Txn.App] = a.Txn
		case a.Domain != nil && a.Domain.Removed:
			delete(s.domains, a.Domain.Domain)
		case a.Domain != nil:
			s.domains[a.Domain.Domain] = a.Domain
		}
	}
}

// fileKey identifies a logical file: a data file without the rows of a deletion vector.
type fileKey struct{ name, deletions string }

func (t *table) keyOf(f *fileAction) fileKey { return fileKey{t.nameOf(f.path), f.deletions.id()} }

// reconcile returns the latest action of each logical file of a kind, the oldest first: the live files, or the tombstones.
func (s *state) reconcile(kind fileKind) ([]*fileAction, error) {
	count := lo.SumBy(s.commits, func(c *actions) int { return len(c.files) })
	recent := make([]*fileAction, 0, count)
	seen, added := make(map[fileKey]bool, count), make(map[string]bool, count)
	isCurrent := func(key fileKey) bool { return !seen[key] && (kind != addFile || !added[key.name]) }
	for _, commit := range slices.Backward(s.commits) {
		for i := len(commit.files) - 1; i >= 0; i-- {
			f := &commit.files[i]
			if f.kind == changeFile {
				continue
			}
			key := s.keyOf(f)
			if f.kind == kind && isCurrent(key) {
				recent = append(recent, f)
			}
			seen[key] = true
			if f.kind == addFile {
				added[key.name] = true
			}
		}
	}
	runs, err := s.checkpointed(kind)
	if err != nil {
		return nil, err
	}
	files := make([]*fileAction, 0, len(recent)+lo.SumBy(runs, func(run []fileAction) int { return len(run) }))
	for _, run := range runs {
		for i := range run {
			if f := &run[i]; f.kind == kind && (len(seen) == 0 || isCurrent(s.keyOf(f))) {
				files = append(files, f)
			}
		}
	}
	slices.Reverse(recent)
	return append(files, recent...), nil
}
