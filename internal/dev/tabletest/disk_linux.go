package tabletest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KillOnDisk is the Killer for local tables. It follows the writer as a debugger does, and a step is a system call that changes
// a file or a folder, or makes one durable.
func KillOnDisk(t *testing.T, writer *exec.Cmd, step int) (wasKilled bool) {
	runtime.LockOSThread() // Only the thread that started a process may trace it.
	defer runtime.UnlockOSThread()
	writer.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	err := writer.Start()
	if errors.Is(err, fs.ErrPermission) {
		t.Skipf("this system does not let a process trace its child: %v", err)
	}
	check(t, err)
	defer func() { _ = writer.Process.Release() }()
	process := writer.Process.Pid
	var status unix.WaitStatus
	_, err = unix.Wait4(process, &status, 0, nil)
	check(t, err)
	check(t, unix.PtraceSetOptions(process, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
	check(t, unix.PtraceSyscall(process, 0))
	for {
		thread, err := unix.Wait4(-process, &status, unix.WALL, nil)
		check(t, err)
		if !status.Stopped() && thread == process {
			break
		}
		signal := 0
		switch status.StopSignal() {
		case unix.SIGTRAP | 0x80: // at a system call
			if isStep(thread) {
				if step--; step == 0 {
					check(t, writer.Process.Kill())
				}
			}
		case -1, unix.SIGTRAP, unix.SIGSTOP: // A thread has ended or started.
		default:
			signal = int(status.StopSignal())
		}
		_ = unix.PtraceSyscall(thread, signal) // It may be gone.
	}
	if step > 0 && status.ExitStatus() != 0 {
		t.Fatalf("the writer failed with the status %d", status.ExitStatus())
	}
	return step <= 0
}

// isStep reports whether a stopped thread is about to take a step.
func isStep(thread int) bool {
	// This is Linux's ptrace_syscall_info.
	var call struct {
		op     uint8
		_      [23]byte
		number uint64
		args   [6]uint64
	}
	_, _, failure := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if failure != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch call.number {
	case unix.SYS_FSYNC, unix.SYS_LINKAT, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return true
	case unix.SYS_WRITE:
		// The runtime also writes, to wake its own threads.
		file, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return err == nil && filepath.IsAbs(file) && call.args[0] > uint64(unix.Stderr)
	}
	return false
}
