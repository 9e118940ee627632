package store

import (
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// FromReader returns the origin of one file, which the first action copies from r, and which lasts as long as that
// action's session.
func FromReader(r io.Reader) Origin {
	s := &stream{reader: r, turn: semaphore.NewWeighted(1)}
	if r == nil {
		s.err = errs.New("INVALID_OPTIONS", "the option Reader got a nil reader")
	}
	return s.open
}

type stream struct {
	turn    *semaphore.Weighted // guards what follows; unlike a mutex, it lets a cancelled action stop waiting
	reader  io.Reader           // nil once it has been copied
	copy    Spool
	err     error // stays, since what a reader gives after an error may have a gap
	removed atomic.Bool
}

func (s *stream) open(env *runenv.Env) (Store, error) {
	if s.turn.Acquire(env.Ctx, 1) != nil {
		return nil, env.Err()
	}
	defer s.turn.Release(1)
	if s.removed.Load() {
		return nil, errors.New("its reader was used up by a session that is now closed")
	}
	if s.err == nil && s.reader != nil {
		if err := s.drain(env); err != nil {
			return nil, err
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return &streamStore{copy: s.copy}, nil
}

// drain returns the errors after which another action can go on, and keeps the others.
func (s *stream) drain(env *runenv.Env) (err error) {
	if s.copy.File == nil {
		s.copy = Spool{env.NewTempFile()}
		env.OnSessionClose(func() error {
			s.removed.Store(true)
			return s.copy.File.Close()
		})
	}
	defer errs.Recover(&s.err)
	err = s.copy.Fill(env, s.reader)
	if _, isStopped := errors.AsType[stopped](err); isStopped {
		return err
	}
	s.reader, s.err = nil, err
	return nil
}

// streamStore has one file, whose name is the first that is asked for.
type streamStore struct {
	copy Spool
	name atomic.Pointer[string]
}

func (*streamStore) Path(name string) string { return name }

func (s *streamStore) Stat(name string) (Info, error) {
	if s.name.CompareAndSwap(nil, &name); *s.name.Load() != name {
		return Info{}, fs.ErrNotExist
	}
	return Info{Size: s.copy.Size()}, nil
}

func (*streamStore) Children(string) ([]string, error) { return nil, nil }

func (*streamStore) Glob(string) ([]string, error) { return nil, nil }

func (s *streamStore) Open(string, Info) (Handle, error) { return s.copy, nil }
