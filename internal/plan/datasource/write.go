package datasource

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
)

// WriteAll takes a write from its beginning to its commit or, however it fails, its abort. appendAll gives it the rows.
func WriteAll(env *runenv.Env, sink Sink, schema []types.Field, appendAll func(Write) error) error {
	write, err := sink.Begin(env, schema)
	if write == nil || err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			write.Abort()
		}
	}()
	if err := cmp.Or(appendAll(write), env.Err()); err != nil {
		return err
	}
	err = write.Commit()
	committed = err == nil
	return err
}
