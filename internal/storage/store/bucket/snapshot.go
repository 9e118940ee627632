package bucket

import (
	"cmp"
	"context"

	"github.com/samber/lo"
	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/storage/store"
)

// snapshot is what a name stands for at one time.
type snapshot struct {
	object *blob.ListObject // that has the name itself, or nil
	// all are the objects below it, and visible those of them that unfinished writes do not hide.
	all, visible []*blob.ListObject
	// isRealFolder says that the store keeps a folder of the name, which may be empty.
	isRealFolder bool
	// hasRealFolders says that it keeps some below the name.
	hasRealFolders bool
}

// look does not list below an object that has bytes. An empty one may be another tool's mark of a folder.
func (s *view) look(ctx context.Context, name string) (snapshot, error) {
	found, headErr := s.lookAt(ctx, name)
	// A policy may allow only what is below the name.
	if headErr != nil && !s.driver.isDenied(headErr) || found.object != nil && found.object.Size > 0 {
		return found, headErr
	}
	if err := s.lookBelow(ctx, name, &found); err != nil || len(found.all) == 0 {
		return found, cmp.Or(err, headErr)
	}
	found.object = nil
	return found, nil
}

func (s *view) lookAt(ctx context.Context, name string) (snapshot, error) {
	if name == "" {
		return snapshot{}, nil
	}
	attributes, err := s.client.Attributes(ctx, name)
	switch {
	case s.driver.isMissing(err):
		return snapshot{}, nil
	case err != nil:
		return snapshot{}, err
	case attributes.ContentType == FolderType && attributes.Size == 0:
		return snapshot{isRealFolder: true}, nil
	}
	return snapshot{object: &blob.ListObject{Key: name, Size: attributes.Size, ModTime: attributes.ModTime}}, nil
}

func (s *view) lookBelow(ctx context.Context, name string, found *snapshot) (err error) {
	found.visible, err = store.Consistently(func() ([]*blob.ListObject, error) {
		objects, folders, err := s.listTree(ctx, prefixOf(name))
		if err != nil {
			return nil, err
		}
		found.all = objects
		found.hasRealFolders = len(folders) > 0
		return s.withoutHidden(ctx, objects)
	})
	return err
}

// listTree returns all that is below a prefix. Only a store that has real folders gives any.
func (s *view) listTree(ctx context.Context, prefix string) (objects, folders []*blob.ListObject, err error) {
	listed, err := s.list(ctx, prefix, "")
	folders, objects = lo.FilterReject(listed, func(o *blob.ListObject, _ int) bool { return o.IsDir })
	return objects, folders, err
}
