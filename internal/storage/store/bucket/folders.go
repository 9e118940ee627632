package bucket

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	"gocloud.dev/blob"
)

// Azure's hierarchical namespace has real folders. An upload makes those above it, and they stay when their files go.

// makeRoomForFile removes the real folder, without files, that has the target's name.
func (t *target) makeRoomForFile() error {
	if err := t.removeEmptyFolders(func(string) bool { return true }); err != nil {
		return err
	}
	_, err := t.remove(t.name)
	return err
}

// removeEmptiedFolders removes the real folders in which this write has changed files, and which now have none.
func (t *target) removeEmptiedFolders() error {
	touched := map[string]bool{}
	for key := range t.changed.Range {
		addFoldersOf(touched, key.(string))
	}
	return t.removeEmptyFolders(func(folder string) bool { return touched[folder] })
}

func (t *target) removeEmptyFolders(isChosen func(folder string) bool) error {
	ctx, cancel := t.uncancelled()
	defer cancel()
	objects, folders, err := t.listTree(ctx, t.prefix)
	if err != nil {
		return err
	}
	occupied := map[string]bool{}
	for _, o := range objects {
		addFoldersOf(occupied, o.Key)
	}
	for _, folder := range folders {
		if !isChosen(folder.Key) {
			addFoldersOf(occupied, folder.Key+"/")
		}
	}
	empty := lo.FilterMap(folders, func(o *blob.ListObject, _ int) (string, bool) { return o.Key, !occupied[o.Key] })
	for _, level := range deepestFirst(empty) {
		if _, err := t.remove(level...); err != nil {
			return err
		}
	}
	return nil
}

// addFoldersOf adds all the folders above a key to a set.
func addFoldersOf(set map[string]bool, key string) {
	for end := strings.LastIndex(key, "/"); end > 0 && !set[key[:end]]; end = strings.LastIndex(key[:end], "/") {
		set[key[:end]] = true
	}
}

// deepestFirst groups folders by their depth, since a store deletes only one that holds no other.
func deepestFirst(folders []string) [][]string {
	byDepth := lo.GroupBy(folders, func(folder string) int { return strings.Count(folder, "/") })
	var levels [][]string
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		levels = append(levels, byDepth[depth])
	}
	return levels
}
