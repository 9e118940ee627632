package bucket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/storage/store"
)

// A bucket can change only one object at a time. So while a commit lasts, its staging folder has an ignore list: the
// names, within the dataset, that a read must skip. It names the new files until they are all there, and then the old.
const (
	ignoreName     = "ignore.json"
	maxIgnoreBytes = 256 << 20
	staleAfter     = 10 * time.Minute
)

// staged matches a key in a staging folder, giving the dataset's prefix and the name in that folder.
var staged = regexp.MustCompile(`(?s)^(|.*/)` + regexp.QuoteMeta(store.StagePrefix) + `[^/]*/(.*)$`)

// withoutHidden leaves out the staging folders, and what their ignore lists name.
func (s *view) withoutHidden(ctx context.Context, all []*blob.ListObject) ([]*blob.ListObject, error) {
	hidden := map[string]bool{}
	for _, o := range all {
		if !strings.Contains(o.Key, store.StagePrefix) {
			continue
		}
		match := staged.FindStringSubmatch(o.Key)
		if hidden[o.Key] = match != nil; match == nil || match[2] != ignoreName {
			continue
		}
		names, err := s.readIgnored(ctx, o)
		if errors.Is(err, store.ErrChanged) {
			return nil, fmt.Errorf("a write is being committed, so try again: %s: %w", s.Path(o.Key), err)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s, which lists the files of an unfinished write: %w", s.Path(o.Key), err)
		}
		if time.Since(o.ModTime) > staleAfter {
			s.env.Logger.Warn("a write was cut off in its commit: other programs also read the files that this lists", "list", s.Path(o.Key))
		}
		for _, name := range names {
			hidden[match[1]+name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(o *blob.ListObject) bool { return hidden[o.Key] }), nil
}

// readIgnored fails unless the list is the one that was there with the other objects. Its size tells.
func (s *view) readIgnored(ctx context.Context, listed *blob.ListObject) (names []string, err error) {
	defer s.versions.Delete(listed.Key)
	encoded := make([]byte, min(listed.Size, maxIgnoreBytes))
	if err := s.fetch(ctx, object{listed.Key, listed.Size}, encoded, 0); err != nil {
		return nil, err
	}
	return names, json.Unmarshal(encoded, &names)
}

// ignoreLists returns those of a commit's two phases, with different sizes.
func ignoreLists(added, removed []string) (before, after []byte) {
	before, _ = json.Marshal(added) // Strings always can be.
	if after, _ = json.Marshal(removed); len(after) == len(before) {
		after = append(after, '\n')
	}
	return before, after
}
