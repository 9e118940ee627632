package runenv

import (
	"context"
	"errors"
	"sync"

	"github.com/gleed/gleed/internal/base/tempfile"
)

// Lasting holds the clean-ups of what outlives an action but not its session. A session shares it with those that
// come from it. It is safe for concurrent use.
type Lasting struct {
	disk tempfile.Disk

	mutex    sync.Mutex
	cleanups map[context.Context][]func() error // by their session's lifetime
	running  sync.RWMutex                       // unlike a WaitGroup, it lets work start while Wait is called
}

// Sweep runs the clean-ups of the sessions that have ended.
func (l *Lasting) Sweep() (err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for lifetime, cleanups := range l.cleanups {
		if lifetime.Err() == nil {
			continue
		}
		delete(l.cleanups, lifetime)
		for _, cleanup := range cleanups {
			err = errors.Join(err, protect(cleanup))
		}
	}
	return err
}

// InSession ties the action to a session, whose owner calls Sweep once lifetime has ended.
func (e *Env) InSession(lifetime context.Context, lasting *Lasting) {
	e.Session, e.lasting = lifetime, lasting
	e.OnSessionClose = func(cleanup func() error) {
		lasting.mutex.Lock()
		defer lasting.mutex.Unlock()
		if lasting.cleanups == nil {
			lasting.cleanups = map[context.Context][]func() error{}
		}
		lasting.cleanups[lifetime] = append(lasting.cleanups[lifetime], cleanup)
		e.OnClose(lasting.Sweep) // The session may have been swept already.
	}
}
