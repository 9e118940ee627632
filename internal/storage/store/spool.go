package store

import (
	"errors"
	"io"
	"os"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
)

// Spool is a temporary file in spark.local.dir that only its owner can read. Its Close does nothing, so that it can
// be the Handle of several readers.
type Spool struct{ *os.File }

// NewSpool returns an empty spool, and gives its removal to onClose, such as env.OnClose.
func NewSpool(env *runenv.Env, onClose func(func() error)) (Spool, error) {
	file, err := CreateTemp(env)
	if err != nil {
		return Spool{}, err
	}
	onClose(func() error { return errors.Join(file.Close(), os.Remove(file.Name())) })
	return Spool{file}, nil
}

// CreateTemp makes a private file in spark.local.dir, and that folder if need be. The caller closes and removes the file.
func CreateTemp(env *runenv.Env) (file *os.File, err error) {
	if err = os.MkdirAll(env.LocalDir, 0o700); err == nil {
		file, err = os.CreateTemp(env.LocalDir, "gleed-spool-")
	}
	if err != nil {
		return nil, errs.New("", "cannot keep a copy in the folder %s (%s): %w", env.LocalDir, settings.LocalDir, err)
	}
	return file, nil
}

// Close implements Handle.
func (Spool) Close() error { return nil }

// Fill appends a stream until it ends or the action does. In that case no byte is lost, and another Fill goes on.
func (s Spool) Fill(env *runenv.Env, stream io.Reader) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{s}, untilStopped{env, stream}, make([]byte, 256<<10))
	return err
}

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
