package exec

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Query is one run of a plan.
type Query struct {
	*runenv.Env

	mutex    sync.Mutex
	progress profile.Progress
	scanned  atomic.Int64
}

// Progress returns how far the run has come.
func (q *Query) Progress() profile.Progress {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	progress := q.progress
	progress.Rows, progress.Elapsed = q.scanned.Load(), time.Since(q.Start)
	return progress
}

func (q *Query) report(change func(*profile.Progress)) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	change(&q.progress)
}
