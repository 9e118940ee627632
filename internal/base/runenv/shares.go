package runenv

const (
	// A worker needs about workerBytes of the limit for its buffers. A limit too low even for leastWorkers has that many.
	workerBytes, leastWorkers = 16 << 20, 4

	leastWorkingSet, mostWorkingSet = 16 << 10, 256 << 20
	leastBatchBytes, mostBatchBytes = 64 << 10, 4 << 20
)

// Shares is how the memory limit is divided among an action's workers.
type Shares struct {
	// WorkingSet is how many bytes of rows a worker may load at once. An operator makes a few copies of them.
	WorkingSet int64
	// BatchBytes is the size at which a producer ends a batch, even if it has few rows.
	BatchBytes int64
}

// BatchBytesOf is BatchBytes for so many columns. A batch of very many is larger, or its vectors would cost more time and
// memory than their few rows.
func (s Shares) BatchBytesOf(columns int) int64 {
	const leastColumnBytes = 1 << 10
	return max(s.BatchBytes, min(leastColumnBytes*int64(columns), s.WorkingSet))
}

// workersUnder returns how many of the wanted workers a memory limit has room for.
func workersUnder(limit int64, wanted int) int {
	return int(min(int64(wanted), max(limit/workerBytes, leastWorkers)))
}

func sharesOf(limit int64, workers int) Shares {
	share := limit / int64(8*workers)
	return Shares{
		WorkingSet: min(max(share, leastWorkingSet), mostWorkingSet),
		BatchBytes: min(max(share/8, leastBatchBytes), mostBatchBytes),
	}
}

// Claim says that the action has taken on so many more bytes to work on. If memory is short, it waits for the action's
// turn, so the caller holds no lock that another action needs.
func (e *Env) Claim(bytes int64) error {
	e.claim.Add(e.Ctx, bytes)
	return e.Err()
}
