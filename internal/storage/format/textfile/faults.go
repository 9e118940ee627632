package textfile

import (
	"fmt"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Faults are the malformed rows of a morsel.
type Faults struct {
	Rows int
	// First describes the first. That takes a count of lines, so it waits until it is needed.
	First func() error
}

// Tally counts the malformed rows that a scan lets pass, and reports them once.
type Tally struct {
	env  *runenv.Env
	mode string

	mutex       sync.Mutex
	total       Faults
	firstMorsel int
	unread      int
}

// NewTally returns a Tally that reports after the last of some morsels or, if not all are read, when the action ends.
func (r Reading) NewTally(env *runenv.Env, morsels int) *Tally {
	t := &Tally{env: env, mode: r.Mode, unread: morsels}
	env.OnClose(func() error {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.report()
		return nil
	})
	return t
}

// Add follows each morsel.
func (t *Tally) Add(morsel int, faults Faults) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if faults.Rows > 0 && (t.total.Rows == 0 || morsel < t.firstMorsel) {
		t.total.First, t.firstMorsel = faults.First, morsel
	}
	t.total.Rows += faults.Rows
	if t.mode != FailFast {
		t.env.MalformedRows.Add(int64(faults.Rows))
	}
	if t.unread--; t.unread == 0 {
		t.report()
	}
}

func (t *Tally) report() {
	if t.total.Rows == 0 || t.mode == FailFast {
		return
	}
	what, first := "malformed rows were dropped", errs.Message(t.total.First())
	if t.mode == Permissive {
		what = "malformed rows were kept, with null for what could not be read"
	}
	t.env.Logger.Warn(what, "rows", t.total.Rows, "first", first)
	t.env.Advise(fmt.Sprintf("%d %s. The first is %s", t.total.Rows, what, first))
	t.total = Faults{}
}
