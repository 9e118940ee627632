package dataframe

import "github.com/gleed/gleed/internal/backend"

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
		df.session.backend.Cache(df.node, backend.StorageLevel(level))
	}
	return df
}

// Unpersist undoes Cache or Persist. The memory and files are freed once no action reads them. It returns df.
func (df *DataFrame) Unpersist() *DataFrame {
	if df != nil && df.session != nil {
		if err := df.session.backend.Uncache(df.node); err != nil {
			df.session.options.logger.Warn("the file of a cached frame could not be removed", "error", err)
		}
	}
	return df
}
