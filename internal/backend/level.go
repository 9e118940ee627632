package backend

// StorageLevel says where the rows of a cached node are kept. Package dataframe documents the levels.
type StorageLevel int

// The levels.
const (
	MemoryAndDisk StorageLevel = iota
	MemoryOnly
	MemoryAndDiskSer
	DiskOnly
)
