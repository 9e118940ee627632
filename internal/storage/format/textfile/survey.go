package textfile

import (
	"cmp"
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
)

// Survey runs tasks in parallel, and returns the workers for what they have gathered. Of several errors it returns
// that of the first task, since a stray quote makes nonsense of what follows.
func Survey[W any](env *runenv.Env, tasks int, newWorker func() W, run func(worker W, task int) error) ([]W, error) {
	var mutex sync.Mutex
	var workers []W
	var fault error
	faulty := tasks
	err := env.Parallel(tasks, func() (func(int) error, error) {
		worker, stop := newWorker(), tasks
		mutex.Lock()
		defer mutex.Unlock()
		workers = append(workers, worker)
		return func(task int) error {
			if task > stop {
				return nil
			}
			err := run(worker, task)
			mutex.Lock()
			defer mutex.Unlock()
			if err != nil && task < faulty {
				fault, faulty = err, task
			}
			stop = faulty
			return nil
		}, nil
	})
	return workers, cmp.Or(err, fault)
}
