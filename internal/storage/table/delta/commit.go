package delta

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// pending is a commit that does not have its version yet.
type pending struct {
	*transaction
	change *versioned.Change
	files  []fileAction
	// id tells the commit from that of any other writer.
	id string
	// previousTime is that of the last commit that has been seen, if commits have their times within them.
	previousTime int64
}

func (tx *transaction) Commit(c *versioned.Change) error {
	files, err := tx.fileActions(c)
	if err != nil {
		return versioned.Refused(err)
	}
	return tx.commit(c, files)
}

func (tx *transaction) fileActions(c *versioned.Change) ([]fileAction, error) {
	removed := lo.Map(c.Removed, func(f *versioned.File, _ int) *fileAction { return f.Entry.(*entry).action })
	if tx.isRedefined && tx.base != nil {
		var err error
		if removed, err = tx.base.live(); err != nil {
			return nil, err
		}
		tx.readsAll = true
	}
	now, hasStats := time.Now(), tx.statsSelector(tx.metadata.Configuration)
	files := lo.Map(lo.Uniq(removed), func(f *fileAction, _ int) fileAction { return f.removal(now, !c.Compacts) })
	for i, f := range slices.Concat(c.Added, c.ChangeData) {
		partition, err := tx.partitionOf(f.Keys)
		if err != nil {
			return nil, err
		}
		a := fileAction{kind: changeFile, path: uriOf(f.Name), size: f.Size, time: now.UnixMilli(), partition: partition}
		if i < len(c.Added) {
			a.kind, a.dataChange, a.stats = addFile, !c.Compacts, statsOf(f.Rows, lo.Filter(f.Leaves, hasStats))
		}
		files = append(files, a)
	}
	return files, nil
}

func (tx *transaction) commit(c *versioned.Change, files []fileAction) error {
	p := &pending{transaction: tx, change: c, files: files, id: uuid.NewString()}
	if err := cmp.Or(p.checkAppendOnly(), p.readPreviousTime(), tx.env.Err()); err != nil {
		return versioned.Refused(err)
	}
	version, err := p.publish()
	if err != nil {
		return err
	}
	if version > 0 && version%tx.metadata.Configuration.number(checkpointInterval) == 0 {
		if err := tx.maintain(version); err != nil {
			tx.env.Logger.Warn("gleed: the change is committed, but its checkpoint or the clean-up of the log failed",
				"table", tx.folder.Location(), "version", version, "error", err)
		}
	}
	return nil
}

func (p *pending) checkAppendOnly() error {
	removesRows := slices.ContainsFunc(p.files, func(f fileAction) bool { return f.kind == removeFile && f.dataChange })
	if removesRows && p.base.properties().flag(isAppendOnly) {
		return errs.New("DELTA_CANNOT_MODIFY_APPEND_ONLY", "cannot change or remove rows of %s, as its property %s is true",
			p.folder.Location(), isAppendOnly)
	}
	return nil
}

func (p *pending) hasCommitTimes() bool {
	return p.metadata.Configuration.flag(hasCommitTimes) && p.protocol.has(inCommitTimestamp)
}

func (p *pending) readPreviousTime() error {
	if p.base == nil || !p.hasCommitTimes() {
		return nil
	}
	previous, err := p.readJSON(commitName(p.base.version))
	if err != nil {
		return err
	}
	return p.follow(previous)
}

// follow notes the time of the commit before this one.
func (p *pending) follow(previous *actions) error {
	if p.previousTime = previous.info.InCommitTimestamp; p.previousTime > 0 || !p.hasCommitTimes() {
		return nil
	}
	file, err := p.folder.Stat(previous.name)
	p.previousTime = file.Modified.UnixMilli()
	return err
}

// A store may report a name as taken by a write that then fails. This limits the tries of one version, and not of a commit.
const (
	maxTriesOfVersion = 100
	pauseBetweenTries = 100 * time.Millisecond
)

// publish writes the commit as the first free version. It loses a version only to a writer that has made progress.
func (p *pending) publish() (version int64, err error) {
	if p.base != nil {
		version = p.base.version + 1
	}
	for tries := 0; tries < maxTriesOfVersion; tries++ {
		if err := p.folder.PutNew(commitName(version), p.content(version)); !errors.Is(err, fs.ErrExist) {
			return version, err
		}
		free, hasLanded, err := p.catchUp(version)
		if hasLanded || err != nil {
			return free, err
		}
		if free > version {
			version, tries = free, 0
		} else {
			time.Sleep(rand.N(pauseBetweenTries))
		}
	}
	return 0, errs.New("TASK_WRITE_FAILED", "cannot write %s: the name is taken, but no file appears",
		p.folder.Path(commitName(version)))
}

// catchUp rebases the commit on those from a version on, and returns the first free version. It may find the commit itself, if
// the store's client has sent that again after the answer was lost, and then returns its version.
func (p *pending) catchUp(from int64) (version int64, hasLanded bool, err error) {
	for version = from; ; version++ {
		winner, err := p.readJSON(commitName(version))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return version, false, nil
		case err != nil:
			return 0, false, err
		case winner.info.ID == p.id:
			return version, true, nil
		}
		if err := p.rebase(version, winner); err != nil {
			return 0, false, err
		}
	}
}

func (p *pending) content(version int64) (lines []byte) {
	c, now := p.change, time.Now().UnixMilli()
	info := &commitInfo{
		Timestamp: now, Operation: c.Operation, Parameters: lo.Assign(c.Parameters), Metrics: c.Metrics,
		IsolationLevel: "Serializable", Engine: "Gleed", ID: p.id,
	}
	info.IsBlindAppend = c.Read == nil && !p.readsAll && lo.EveryBy(p.files, func(f fileAction) bool { return f.kind == addFile })
	m := p.metadata.clone()
	if p.hasCommitTimes() {
		info.InCommitTimestamp = max(now, p.previousTime+1)
		p.recordFirstCommitTime(m.Configuration, version, info.InCommitTimestamp)
	}
	if p.base != nil {
		info.ReadVersion = &p.base.version
	}
	lines = action{CommitInfo: info}.appendLine(lines)
	if p.base == nil || p.protocol != p.base.protocol {
		lines = action{Protocol: p.protocol}.appendLine(lines)
	}
	if p.base == nil || !p.base.hasMetadata(m) {
		lines = action{Metadata: m}.appendLine(lines)
	}
	if c.Txn != nil {
		lines = action{Txn: &txn{c.Txn.App, c.Txn.Version, now}}.appendLine(lines)
	}
	for i := range p.files {
		lines = p.files[i].appendLine(lines)
	}
	return lines
}

// recordFirstCommitTime keeps the properties that say since when commits have had their times within them.
func (p *pending) recordFirstCommitTime(into properties, version, millis int64) {
	switch {
	case p.base == nil:
	case p.base.hasCommitTimes():
		maps.Copy(into, lo.PickByKeys(p.base.properties(), []string{commitTimesSince, firstCommitTime}))
	default:
		into[commitTimesSince], into[firstCommitTime] = strconv.FormatInt(version, 10), strconv.FormatInt(millis, 10)
	}
}

// hasMetadata reports whether m changes nothing. Writing it anyway would make the commits of other writers fail.
func (s *snapshot) hasMetadata(m *metadata) bool {
	own := s.metadata
	return (m.Schema == own.Schema || m.Schema == s.root.schemaString()) && m.Description == own.Description &&
		slices.Equal(m.PartitionColumns, own.PartitionColumns) && maps.Equal(m.Configuration, own.Configuration)
}
