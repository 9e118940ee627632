package dataframe

import (
	"context"
	"errors"
	"sync"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// StorageLevel says where Persist keeps a frame's rows. Files go to conf.LocalDir.
type StorageLevel int

// The storage levels.
const (
	// MemoryAndDisk keeps columns that are read without a copy, and puts on disk what does not fit.
	MemoryAndDisk = StorageLevel(backend.MemoryAndDisk)
	// MemoryOnly keeps the same columns if all of them fit. If not, each action computes the frame again.
	MemoryOnly = StorageLevel(backend.MemoryOnly)
	// MemoryAndDiskSer keeps compressed blocks, and puts on disk what does not fit.
	MemoryAndDiskSer = StorageLevel(backend.MemoryAndDiskSer)
	// DiskOnly keeps compressed blocks in a file.
	DiskOnly = StorageLevel(backend.DiskOnly)
)

// Cache is Persist(MemoryAndDisk).
func (df *DataFrame) Cache() *DataFrame { return df.Persist(MemoryAndDisk) }

// Persist marks the frame, so that the next action that needs its rows keeps them for later ones, on it or on frames
// built from it. A frame that is marked already keeps its level. It returns df.
func (df *DataFrame) Persist(level StorageLevel) *DataFrame {
	if level < MemoryAndDisk || level > DiskOnly {
		return df.fail("INVALID_PARAMETER_VALUE", "the level of Persist must be MemoryAndDisk, MemoryOnly, MemoryAndDiskSer or DiskOnly, not %d", level)
	}
	if df != nil && df.session != nil {
		df.session.cache(df.node, backend.StorageLevel(level))
	}
	return df
}

// Unpersist undoes Cache or Persist. The memory and files are freed once no action reads them. It returns df.
func (df *DataFrame) Unpersist() *DataFrame {
	if df != nil && df.session != nil {
		if err := df.session.uncache(df.node); err != nil {
			df.session.options.logger.Warn("the file of a cached frame could not be removed", "error", err)
		}
	}
	return df
}

// Checkpoint computes df, and returns its rows as a frame that has no history. A loop that builds each round on the last thus
// keeps a small plan, and calls no function again. The rows go to conf.LocalDir if memory is short. They are freed once the
// garbage collector finds that no frame is built on them, or when the session is closed.
func (df *DataFrame) Checkpoint(ctx context.Context) (*DataFrame, error) {
	read := &unresolved.Read{Leaf: leaf()}
	err := df.run(ctx, "Checkpoint", func(env *runenv.Env, q backend.Query) (err error) {
		read.Source, err = df.session.keeper.Keep(env, "Checkpoint", q.Schema(), q.Run)
		return err
	})
	if err != nil {
		return nil, err
	}
	return df.derive(read), nil
}

// cachedFrames is the frames that a session which came from another has put in their common cache.
type cachedFrames struct {
	nodes    sync.Map
	register sync.Once
}

func (s *Session) cache(n unresolved.Node, level backend.StorageLevel) {
	if s.lifetime.Err() != nil {
		return
	}
	s.backend.Cache(n, level)
	if !s.isRoot {
		s.cached.nodes.Store(n, nil)
		s.cached.register.Do(func() { s.lasting.Add(s.lifetime, s.uncacheAll) })
	}
}

func (s *Session) uncache(n unresolved.Node) error {
	s.cached.nodes.Delete(n)
	return s.backend.Uncache(n)
}

func (s *Session) uncacheAll() (err error) {
	for n := range s.cached.nodes.Range {
		err = errors.Join(err, s.backend.Uncache(n.(unresolved.Node)))
	}
	s.cached.nodes.Clear()
	return err
}
