package format

import (
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// ListAll returns the files of a read: those at its path, and then those at the option Paths.
func ListAll(env *runenv.Env, first string, options Options) (all []store.File, err error) {
	if origin := options.Origin; origin != nil {
		shared := sync.OnceValues(func() (store.Store, error) { return origin(env) })
		options.Origin = func(*runenv.Env) (store.Store, error) { return shared() }
	}
	for _, path := range append([]string{first}, options.Paths...) {
		listed, err := store.List(env, options.Origin, path)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	if options.BasePath != nil {
		err = store.Rebase(env, options.Origin, *options.BasePath, all)
	}
	return all, err
}
