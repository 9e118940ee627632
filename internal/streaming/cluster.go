package streaming

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/store"
)

// Watcher follows a stream that runs on a cluster.
type Watcher struct {
	remote backend.Stream
	env    *runenv.Env
	report func(Report) error

	mutex sync.Mutex
	// next is the first batch that has not been reported.
	next int64
}

// StartOnCluster starts a stream of Spark's own. It uses the query's options, plan, names and Report. A nil sink is ForeachBatch.
func StartOnCluster(env *runenv.Env, cluster backend.Cluster, q Query, sink *storage.StreamSink) (*Watcher, error) {
	if sink == nil {
		return nil, errs.New("UNSUPPORTED_FEATURE", "a cluster cannot call ForeachBatch's function, which is in this process: "+
			"use WriteStream, or run the stream on the embedded engine")
	}
	described, err := sink.ForCluster(env)
	switch {
	case err != nil:
		return nil, err
	case described.Mode == store.Upsert:
		return nil, errs.New("UNSUPPORTED_FEATURE", "Spark's streams have no Upsert: append to a table, and MERGE from that")
	case q.Checkpoint == "":
		return nil, errs.New("INVALID_OPTIONS", "on a cluster, a stream needs a CheckpointLocation that the cluster can reach")
	}
	if described.Options["checkpointLocation"], err = storage.ClusterPath(q.Checkpoint); err != nil {
		return nil, err
	}
	remote, err := cluster.StartStream(env, q.Plan, q.Names, backend.StreamSink{
		ForSpark: described, OutputMode: string(q.Mode), Interval: q.Interval, AvailableNow: q.AvailableNow,
	})
	return &Watcher{remote: remote, env: env, report: q.Report}, err
}

// Run returns once the stream has ended.
func (w *Watcher) Run() error {
	for {
		hasEnded, err := w.remote.Await(time.Second)
		if err == nil {
			err = w.reportNew()
		}
		if hasEnded || err != nil {
			return cmp.Or(w.env.Err(), err)
		}
	}
}

// CatchUp is as in Driver.
func (w *Watcher) CatchUp(ctx context.Context) error {
	if err := w.remote.ProcessAllAvailable(ctx); err != nil {
		return err
	}
	return w.reportNew()
}

// sparkProgress is a part of Spark's StreamingQueryProgress.
type sparkProgress struct {
	BatchID    int64
	Timestamp  time.Time
	DurationMs struct {
		// AddBatch is absent from the reports of an idle stream.
		AddBatch         *int64
		TriggerExecution int64
	}
	EventTime      struct{ Watermark time.Time }
	StateOperators []struct{ NumRowsTotal, MemoryUsedBytes, NumRowsDroppedByWatermark int64 }
	Sources        []struct{ NumInputRows int64 }
	Sink           struct{ NumOutputRows int64 }
}

func (w *Watcher) reportNew() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	recent, err := w.remote.RecentProgress()
	for i := 0; i < len(recent) && err == nil; i++ {
		var p sparkProgress
		if err = json.Unmarshal([]byte(recent[i]), &p); err == nil && p.BatchID >= w.next && p.DurationMs.AddBatch != nil {
			w.next = p.BatchID + 1
			err = w.report(Report{Progress: p.progress(), Env: w.env})
		}
	}
	return err
}

func (s sparkProgress) progress() Progress {
	p := Progress{
		Batch: s.BatchID, Time: s.Timestamp, Duration: time.Duration(s.DurationMs.TriggerExecution) * time.Millisecond,
		OutputRows: max(s.Sink.NumOutputRows, 0),
	}
	if s.EventTime.Watermark.UnixMicro() > 0 {
		p.Watermark = s.EventTime.Watermark
	}
	for _, source := range s.Sources {
		p.InputRows += source.NumInputRows
	}
	for _, o := range s.StateOperators {
		p.StateKeys += o.NumRowsTotal
		p.StateBytes += o.MemoryUsedBytes
		p.LateRows += o.NumRowsDroppedByWatermark
	}
	return p
}
