package main

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
)

// startProfiles profiles the processor. With locks, it also writes mutex and block profiles beside that one.
func startProfiles(path string, locks bool) (stop func() error, err error) {
	var others []string
	if locks {
		others = []string{"mutex", "block"}
		runtime.SetMutexProfileFraction(1)
		runtime.SetBlockProfileRate(1)
	}
	var cpu bytes.Buffer
	return func() error {
		pprof.StopCPUProfile()
		err := os.WriteFile(path, cpu.Bytes(), 0o644)
		for _, name := range others {
			var other bytes.Buffer
			err = errors.Join(err, pprof.Lookup(name).WriteTo(&other, 0), os.WriteFile(path+"."+name, other.Bytes(), 0o644))
		}
		return err
	}, pprof.StartCPUProfile(&cpu)
}
