package staging

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two paths in one step.
func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// startWriteback lets the disk work while the next rows are encoded, so that the final sync is short.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// fileSystemSync returns what makes all the files on a folder's file system durable, or nil if that cannot be relied on.
func fileSystemSync(folder *os.File) func() error {
	var system unix.Statfs_t
	conn, err := folder.SyscallConn()
	if err != nil || unix.Statfs(folder.Name(), &system) != nil {
		return nil
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return func() (err error) {
			closed := conn.Control(func(fd uintptr) { err = os.NewSyscallError("syncfs", unix.Syncfs(int(fd))) })
			return errors.Join(closed, err)
		}
	}
	return nil
}
