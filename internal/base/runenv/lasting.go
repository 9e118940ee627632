package runenv

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/base/tempfile"
)

// Lasting holds the clean-ups of what outlives an action but not its session. A session shares it with those that
// come from it. It is safe for concurrent use.
type Lasting struct {
	disk tempfile.Disk

	mutex    sync.Mutex
	cleanups map[context.Context][]func() error // by their session's lifetime
	actions  map[*Env]chan struct{}             // each is closed when its action has ended
	running  sync.RWMutex                       // unlike a WaitGroup, it lets work start while Wait is called
}

// Actions returns how many are running.
func (l *Lasting) Actions() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.actions)
}

// DiskBytes returns the size of the temporary files.
func (l *Lasting) DiskBytes() int64 { return l.disk.Used() }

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

// stopPatience is how long WaitForActions waits. An action takes longer only while users' code ignores its context, or
// is itself the caller.
const stopPatience = 2 * time.Second

// WaitForActions returns once the actions of the sessions that have ended have cleaned up.
func (l *Lasting) WaitForActions() {
	var stopping []chan struct{}
	l.mutex.Lock()
	for e, ended := range l.actions {
		if e.Session.Err() != nil {
			stopping = append(stopping, ended)
		}
	}
	l.mutex.Unlock()
	giveUp := time.After(stopPatience)
	for _, ended := range stopping {
		select {
		case <-ended:
		case <-giveUp:
			return
		}
	}
}

func (l *Lasting) track(e *Env) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.actions == nil {
		l.actions = map[*Env]chan struct{}{}
	}
	l.actions[e] = make(chan struct{})
	e.OnClose(func() error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		close(l.actions[e])
		delete(l.actions, e)
		return nil
	})
}

// Add registers a clean-up for the first Sweep after a session has ended.
func (l *Lasting) Add(lifetime context.Context, cleanup func() error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.cleanups == nil {
		l.cleanups = map[context.Context][]func() error{}
	}
	l.cleanups[lifetime] = append(l.cleanups[lifetime], cleanup)
}

// InSession ties the action to a session, whose owner calls Sweep once lifetime has ended.
func (e *Env) InSession(lifetime context.Context, lasting *Lasting) {
	e.Session, e.lasting = lifetime, lasting
	lasting.track(e)
	e.OnSessionClose = func(cleanup func() error) {
		lasting.Add(lifetime, cleanup)
		e.OnClose(lasting.Sweep) // The session may have been swept already.
	}
}
