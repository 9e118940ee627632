package delta

import (
	"cmp"
	"errors"
	"sort"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// timeline is the commits that are still in the log, with their times.
type timeline struct {
	*table
	// stamps has the times of the files, made to increase. Those from the position inCommitFrom on are not the commits' times,
	// which the commits have within them.
	stamps       []stamp
	inCommitFrom int
}

// timeline returns nil if there is no table.
func (t *table) timeline() (*timeline, error) {
	s, err := t.loadState(nil)
	if s == nil {
		return nil, err
	}
	l, err := t.listLog(0)
	if err != nil {
		return nil, err
	}
	stamps := lo.TakeWhile(l.commits, func(c stamp) bool { return c.version <= s.version })
	for i := 1; i < len(stamps); i++ {
		if previous := stamps[i-1].time; !stamps[i].time.After(previous) {
			stamps[i].time = previous.Add(time.Millisecond)
		}
	}
	line := &timeline{t, stamps, len(stamps)}
	if s.hasCommitTimes() {
		line.inCommitFrom = line.position(s.properties().counter(commitTimesSince))
	}
	return line, nil
}

func (s *state) hasCommitTimes() bool {
	return s.properties().flag(hasCommitTimes) && s.protocol.has(inCommitTimestamp)
}

// position returns that of the first commit that is not before a version.
func (l *timeline) position(version int64) int {
	return sort.Search(len(l.stamps), func(i int) bool { return l.stamps[i].version >= version })
}

// timeAt returns the time of the commit at a position. It reads the commit if it must, unless that is given.
func (l *timeline) timeAt(i int, commit *actions) (_ time.Time, err error) {
	if i < l.inCommitFrom {
		return l.stamps[i].time, nil
	}
	if commit == nil {
		if commit, err = l.readJSON(commitName(l.stamps[i].version)); err != nil {
			return time.Time{}, err
		}
	}
	if commit.info.InCommitTimestamp == 0 {
		return time.Time{}, l.damaged(commit.name, errors.New("it lacks its inCommitTimestamp"))
	}
	return time.UnixMilli(commit.info.InCommitTimestamp), nil
}

// countUpTo returns how many commits are not after a time. Those with times within them come first in the search, as a copy of
// the table gives the files of the earlier ones later times.
func (l *timeline) countUpTo(moment time.Time) (n int, err error) {
	search := func(from, to int) int {
		return from + sort.Search(to-from, func(i int) bool {
			t, failure := l.timeAt(from+i, nil)
			err = cmp.Or(err, failure)
			return t.After(moment)
		})
	}
	if n = search(l.inCommitFrom, len(l.stamps)); n == l.inCommitFrom {
		n = search(0, l.inCommitFrom)
	}
	return n, err
}

// versionAt returns the version that a table had at a time. Like Spark, it refuses a time after the latest commit, for which
// the answer may yet change.
func (l *timeline) versionAt(moment time.Time) (int64, error) {
	version, err := l.lastVersionUpTo(moment)
	if err != nil {
		return 0, err
	}
	return version, l.checkNotAfterLatest(moment)
}

func (l *timeline) lastVersionUpTo(moment time.Time) (int64, error) {
	n, err := l.countUpTo(moment)
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, errs.New("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "%s is before the earliest version that %s still has",
			l.format(moment), l.folder.Location())
	}
	return l.stamps[n-1].version, nil
}

func (l *timeline) firstVersionFrom(moment time.Time) (int64, error) {
	n, err := l.countUpTo(moment.Add(-time.Nanosecond))
	if err = cmp.Or(err, l.checkNotAfterLatest(moment)); err != nil {
		return 0, err
	}
	return l.stamps[min(n, len(l.stamps)-1)].version, nil
}

func (l *timeline) checkNotAfterLatest(moment time.Time) error {
	if len(l.stamps) == 0 {
		return errs.New("DELTA_NO_COMMITS_FOUND", "the log of %s has no commit to tell a time by", l.folder.Location())
	}
	latest, err := l.timeAt(len(l.stamps)-1, nil)
	if err != nil || !moment.Truncate(time.Millisecond).After(latest) {
		return err
	}
	return errs.New("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "%s is after the latest version of %s, which is from %s",
		l.format(moment), l.folder.Location(), l.format(latest))
}

func (l *timeline) format(t time.Time) string {
	return t.In(l.env.Zone).Format("2006-01-02 15:04:05.999")
}

func (t *table) History() ([]versioned.Commit, error) {
	line, err := t.timeline()
	if line == nil {
		return nil, cmp.Or(err, t.missing())
	}
	history := make([]versioned.Commit, len(line.stamps))
	return history, t.each(len(history), func(i int) error {
		version := line.stamps[i].version
		commit, err := t.readJSON(commitName(version))
		if err != nil {
			return err
		}
		at, err := line.timeAt(i, commit)
		info := commit.info
		history[len(history)-1-i] = versioned.Commit{
			Version: version, Time: at, Operation: info.Operation, Parameters: info.Parameters, Metrics: info.Metrics,
		}
		return err
	})
}
