package runenv

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Stats gathers what the profile shows beside the operators.
type Stats struct {
	BytesRead, MalformedRows                atomic.Int64
	RowsWritten, FilesWritten, BytesWritten atomic.Int64

	mutex     sync.Mutex
	functions []*FunctionStats
	advice    []string
}

// FunctionStats counts the work of one user function. Add to it once a batch, not once a row.
type FunctionStats struct {
	Name, Tier                             string
	Calls, Rows, Nanos, ErrorsToNull       atomic.Int64
	Retries, Timeouts, MemoHits, WaitNanos atomic.Int64
}

// Function returns the counters of a user function.
func (s *Stats) Function(name, tier string) *FunctionStats {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, f := range s.functions {
		if f.Name == name && f.Tier == tier {
			return f
		}
	}
	s.functions = append(s.functions, &FunctionStats{Name: name, Tier: tier})
	return s.functions[len(s.functions)-1]
}

// Advise adds a sentence to the end of the profile, once.
func (s *Stats) Advise(advice string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Contains(s.advice, advice) {
		s.advice = append(s.advice, advice)
	}
}

// Gathered returns the counters and the advice so far.
func (s *Stats) Gathered() ([]*FunctionStats, []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.functions), slices.Clone(s.advice)
}
