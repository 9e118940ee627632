package delta

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// rebase fails unless the commit is still right after one that another writer has made.
func (p *pending) rebase(version int64, winner *actions) error {
	conflict := func(class, what string) error {
		return versioned.Conflict(class, p.folder.Location(), fmt.Sprintf("version %d %s", version, what))
	}
	if p.base == nil {
		return conflict(versioned.ConcurrentCreate, "created it")
	}
	own := p.change.Txn
	for _, a := range winner.others {
		if own != nil && a.Txn != nil && a.Txn.App == own.App && a.Txn.Version >= own.Version {
			return versioned.ErrAlreadyCommitted
		}
	}
	if slices.ContainsFunc(winner.others, func(a action) bool { return a.Protocol != nil || a.Metadata != nil }) {
		return conflict(versioned.ConcurrentMetadata, "changed its columns, properties or protocol")
	}
	if name := p.firstRemoved(winner); name != "" {
		return conflict(versioned.ConcurrentDelete, "removed "+name)
	}
	name, err := p.firstAdded(winner)
	if name != "" {
		return conflict(versioned.ConcurrentAppend, "added "+name)
	}
	if err = cmp.Or(err, p.follow(winner), p.env.Err()); err != nil {
		return versioned.Refused(err)
	}
	return nil
}

// firstRemoved returns the name of a file that the commit depends on and that the winner has removed, or "".
func (p *pending) firstRemoved(winner *actions) string {
	removals := func(files []fileAction) []string {
		return lo.FilterMap(files, func(f fileAction, _ int) (string, bool) { return p.nameOf(f.path), f.kind == removeFile })
	}
	theirs := removals(winner.files)
	if len(theirs) == 0 {
		return ""
	}
	needed := lo.Keyify(removals(p.files))
	for _, f := range lo.FromPtr(p.change.Read).Files {
		needed[f.Name] = struct{}{}
	}
	name, _ := lo.Find(theirs, func(name string) bool { return lo.HasKey(needed, name) })
	return name
}

// firstAdded returns the name of a file of the winner that has new rows which the commit would have read, or "".
func (p *pending) firstAdded(winner *actions) (string, error) {
	if p.change.Read == nil && !p.readsAll {
		return "", nil
	}
	added := lo.Filter(lo.ToSlicePtr(winner.files), func(f *fileAction, _ int) bool { return f.kind == addFile && f.dataChange })
	l, err := p.base.list(added)
	if err != nil {
		return "", err
	}
	var filters []datasource.Filter
	if !p.readsAll {
		filters = p.change.Read.Filters
	}
	matching, err := l.Matching(filters)
	if len(matching) == 0 {
		return "", err
	}
	return l.Files[matching[0]].Name, nil
}
