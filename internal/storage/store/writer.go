package store

import (
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
)

// ToWriter returns the target of a single file whose bytes go to out as they come. Once the action has ended, out gets no more.
func ToWriter(env *runenv.Env, out io.Writer) Target {
	t := &writerTarget{out: out}
	env.OnClose(func() error {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.out = nil
		return nil
	})
	return t
}

// writerTarget is also its only Part.
type writerTarget struct {
	mutex sync.Mutex
	out   io.Writer
}

func (t *writerTarget) Write(data []byte) (n int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.out == nil {
		return 0, io.ErrClosedPipe
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the writer panicked: %v", cause)
		}
	}()
	if n, err = t.out.Write(data); err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	return n, err
}

func (t *writerTarget) Create(string) (Part, error)          { return t, nil }
func (*writerTarget) Stat() (Presence, error)                { return Absent, nil }
func (*writerTarget) Walk() iter.Seq2[string, error]         { return func(func(string, error) bool) {} }
func (*writerTarget) Begin(Presence) error                   { return nil }
func (*writerTarget) Commit(_, _ []string, _ Presence) error { return nil }
func (*writerTarget) Abort()                                 {}
func (*writerTarget) Close() error                           { return nil }
func (*writerTarget) Abandon()                               {}
