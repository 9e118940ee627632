//go:build !linux && !darwin

package staging

import (
	"errors"
	"os"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

func startWriteback(*os.File) {}

func tryLock(string) *os.File { return nil }

func fileSystemSync(*os.File) func() error { return nil }
