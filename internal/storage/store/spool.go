package store

import (
	"io"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/tempfile"
)

// Spool is a temporary file. Its Close does nothing, so that it can be the Handle of several readers.
type Spool struct{ *tempfile.File }

// NewSpool returns an empty spool that lasts as long as the action.
func NewSpool(env *runenv.Env) Spool {
	file := env.NewTempFile()
	env.OnClose(func() error {
		env.CleanUp(func() { _ = file.Close() }) // The system may take long to free its pages.
		return nil
	})
	return Spool{file}
}

// Close implements Handle.
func (Spool) Close() error { return nil }

// Write appends.
func (s Spool) Write(data []byte) (int, error) {
	if _, err := s.Append(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Fill appends a stream until it ends or the action does. In that case no byte is lost, and another Fill goes on.
func (s Spool) Fill(env *runenv.Env, stream io.Reader) error {
	_, err := io.CopyBuffer(s, UntilStopped(env, stream), make([]byte, 256<<10))
	return err
}

// UntilStopped returns a stream that fails once the action must stop.
func UntilStopped(env *runenv.Env, stream io.Reader) io.Reader { return untilStopped{env, stream} }

type untilStopped struct {
	env *runenv.Env
	io.Reader
}

func (r untilStopped) Read(p []byte) (int, error) {
	if err := r.env.Err(); err != nil {
		return 0, stopped{err}
	}
	return r.Reader.Read(p)
}

// stopped tells the end of the action from a failure of the stream, which may be another context's error.
type stopped struct{ error }

func (s stopped) Unwrap() error { return s.error }
