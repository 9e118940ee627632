package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	logFolder      = "_delta_log"
	sidecarFolder  = logFolder + "/_sidecars"
	lastCheckpoint = logFolder + "/_last_checkpoint"
	versionDigits  = 20
)

func versionPrefix(version int64) string { return fmt.Sprintf("%0*d", versionDigits, version) }

func commitName(version int64) string { return logFolder + "/" + versionPrefix(version) + ".json" }

// splitLogName divides the name of a file in the log into its version and the rest.
func splitLogName(name string) (version int64, rest string, ok bool) {
	if len(name) <= versionDigits || name[versionDigits] != '.' {
		return 0, "", false
	}
	number, err := strconv.ParseUint(name[:versionDigits], 10, 63)
	return int64(number), name[versionDigits:], err == nil
}

// checkpoint is a complete one.
type checkpoint struct {
	version int64
	parts   []store.Entry
}

// logListing is the files of the log from some version on, in order.
type logListing struct {
	entries     []store.Entry
	commits     []stamp
	checkpoints []checkpoint
}

// stamp is the time of a commit.
type stamp struct {
	version int64
	time    time.Time
}

func (s stamp) compareVersion(version int64) int { return cmp.Compare(s.version, version) }

func versionsOf(stamps []stamp) []int64 {
	return lo.Map(stamps, func(s stamp, _ int) int64 { return s.version })
}

var (
	wholeCheckpoint = regexp.MustCompile(`^\.checkpoint\.(parquet|[0-9a-fA-F-]{36}\.(json|parquet))$`)
	checkpointPart  = regexp.MustCompile(`^\.checkpoint\.(\d{10})\.(\d{10})\.parquet$`)
)

func (t *table) listLog(from int64) (*logListing, error) {
	entries, err := t.folder.List(logFolder, versionPrefix(from))
	if err != nil {
		return nil, err
	}
	type partSet struct {
		version int64
		count   int
	}
	l, parts := &logListing{entries: entries}, map[partSet][]store.Entry{}
	for _, entry := range entries {
		version, rest, ok := splitLogName(entry.Name)
		switch {
		case !ok:
		case rest == ".json":
			l.commits = append(l.commits, stamp{version, entry.Modified.Truncate(time.Millisecond)})
		case wholeCheckpoint.MatchString(rest):
			l.checkpoints = append(l.checkpoints, checkpoint{version, []store.Entry{entry}})
		case checkpointPart.MatchString(rest):
			numbers := checkpointPart.FindStringSubmatch(rest)
			part, _ := strconv.Atoi(numbers[1])
			count, _ := strconv.Atoi(numbers[2])
			set := partSet{version, count}
			if part == len(parts[set])+1 {
				parts[set] = append(parts[set], entry)
			}
			if part == count && len(parts[set]) == count {
				l.checkpoints = append(l.checkpoints, checkpoint{version, parts[set]})
			}
		}
	}
	return l, nil
}

// latest is -1 if there is no table.
func (l *logListing) latest() int64 {
	latest := int64(-1)
	if len(l.commits) > 0 {
		latest = lo.LastOrEmpty(l.commits).version
	}
	if len(l.checkpoints) > 0 {
		latest = max(latest, lo.LastOrEmpty(l.checkpoints).version)
	}
	return latest
}

// checkpointUpTo returns the latest that is not after a version. If there is none, it has the version -1 and no parts.
func (l *logListing) checkpointUpTo(version int64) checkpoint {
	for _, c := range slices.Backward(l.checkpoints) {
		if c.version <= version {
			return c
		}
	}
	return checkpoint{version: -1}
}

// checkpointHint is the content of _last_checkpoint.
type checkpointHint struct {
	Version     int64 `json:"version"`
	Size        int   `json:"size"`
	SizeInBytes int   `json:"sizeInBytes"`
	AddFiles    int   `json:"numOfAddFiles"`
}

// hintedVersion returns 0 if _last_checkpoint cannot be read, as it only saves work.
func (t *table) hintedVersion() int64 {
	var hint checkpointHint
	content, err := t.folder.Read(lastCheckpoint)
	if err != nil || json.Unmarshal(content, &hint) != nil {
		return 0
	}
	return max(hint.Version, 0)
}

// listFor lists as much of the log as is needed for a version or, if that is nil, for the latest.
func (t *table) listFor(version *int64) (*logListing, error) {
	hinted, upTo := t.hintedVersion(), lo.FromPtrOr(version, math.MaxInt64)
	if 0 < hinted && hinted <= upTo {
		l, err := t.listLog(hinted)
		if err != nil || l.checkpointUpTo(upTo).parts != nil {
			return l, err
		}
	}
	l, err := t.listLog(0)
	if err == nil && version == nil && hinted > 0 && l.latest() < hinted {
		return nil, t.damaged(commitName(hinted), errors.New("it is missing, although _last_checkpoint names its version"))
	}
	return l, err
}

// versionsBetween returns a range with both ends, and fails if the commit of one is missing.
func (t *table) versionsBetween(l *logListing, from, to int64) (versions []int64, err error) {
	for version := from; version <= to; version++ {
		versions = append(versions, version)
		if _, isListed := slices.BinarySearchFunc(l.commits, version, stamp.compareVersion); isListed {
			continue
		}
		// A listing can miss a file that appears during it, and yet have a later one.
		isThere, err := t.HasVersion(version)
		if err != nil {
			return nil, err
		}
		if !isThere {
			return nil, errs.New("DELTA_VERSIONS_NOT_CONTIGUOUS", "the log lacks %s, without which version %d cannot be read",
				t.folder.Path(commitName(version)), to)
		}
	}
	return versions, nil
}

// earliest returns the first version that can still be read.
func (l *logListing) earliest() int64 {
	if len(l.checkpoints) == 0 || len(l.commits) > 0 && l.commits[0].version == 0 {
		return 0
	}
	return l.checkpoints[0].version
}
