package join

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// task is probe rows, with all the build rows that they may match.
type task struct {
	build, probe *partition.Part
	partition    int
}

// partitioned returns both sides in the same partitions.
func (r *run) partitioned(built *partition.Store) (_, probed *partition.Store, err error) {
	buildLayout, probeLayout := r.Build.Layout, r.Probe.Layout
	if r.Method == Broadcast && !r.NullAware {
		buildLayout, probeLayout = partition.Hashed(r.Build.Keys), partition.Hashed(r.Probe.Keys)
	}
	if buildLayout.Merges && !built.Merges {
		if built, err = built.Moved(buildLayout); err != nil {
			return nil, nil, err
		}
	}
	probed, err = partition.Gather(r.q, r.probe, r.holder, probeLayout)
	return built, probed, err
}

func (r *run) shuffle(built *partition.Store) (exec.Stream, error) {
	built, probed, err := r.partitioned(built)
	if err != nil {
		return nil, err
	}
	if r.Flips && built.Rows() > datasource.MorselRows && built.All().Weight(indexBytes) > 2*probed.All().Weight(indexBytes) {
		r, built, probed = r.flipped(), probed, built
		r.q.Advise(flipAdvice)
	}
	tasks := r.tasks(built, probed)
	return exec.Produce(r.q.Env, len(tasks), func() (func(int, expr.Emit) error, error) {
		p, err := r.newProber(nil)
		w := &shuffleWorker{prober: p}
		return func(i int, emit expr.Emit) error {
			p.emit = exec.InPartition(tasks[i].partition, emit)
			sides := []partition.Side{
				{Part: tasks[i].build, Keys: r.Build.Keys, RowBytes: indexBytes},
				{Part: tasks[i].probe, Keys: r.Probe.Keys, Streams: true},
			}
			if r.NullAware {
				sides[0].Keys = nil // A null anywhere in the build side matters to every row.
			}
			return partition.Split(sides, func(pieces []*partition.Part) error { return w.join(pieces[0], pieces[1]) })
		}, err
	}), nil
}

const flipAdvice = "The build side of a join turned out larger than its other side, so the two changed places. " +
	"A hint on the smaller side would spare gathering both."

// tasks pairs the sides' ranges of partitions. The probe rows of a skewed one are shared among several tasks.
func (r *run) tasks(built, probed *partition.Store) []task {
	rows := built.Rows() + probed.Rows()
	parts := max(built.Parts(rows, 2*datasource.MorselRows), probed.Parts(rows, 2*datasource.MorselRows))
	r.node.Partitions = probed.Visible(r.q.Env, parts, built.Size()+probed.Size())
	var tasks []task
	for part := range parts {
		build, shares := built.Part(part, parts), []*partition.Part{probed.Part(part, parts)}
		// Each share builds the table again, and none can tell which build rows the others matched.
		if fair := max(4*datasource.MorselRows, 2*build.Rows, 2*rows/max(parts, 16)); shares[0].Rows > fair && r.Build.Keep == None {
			shares = shares[0].Divide(fair)
		}
		for _, probe := range shares {
			tasks = append(tasks, task{build, probe, part * r.node.Partitions / parts})
		}
	}
	return tasks
}

type shuffleWorker struct {
	*prober
	builder vector.Builder
	arena   vector.Arena
	reader  sorting.Worker
}

// join joins a piece. Build rows that do not fit in one table, as no key divides them, each meet all the probe rows in turn.
func (w *shuffleWorker) join(build, probe *partition.Part) error {
	if probe.Rows == 0 && w.Build.Keep != Unmatched {
		return nil
	}
	blocks := []*partition.Part{build}
	if weight := build.Weight(indexBytes); weight > w.q.WorkingSet && build.Rows > 1 {
		blocks = build.Divide(int(max(1, w.q.WorkingSet/(weight/int64(build.Rows)))))
	}
	if w.history = nil; len(blocks) > 1 {
		w.history = &history{matched: make([]bool, probe.Rows), unknown: make([]bool, probe.Rows)}
	}
	// If all that counts is whether the one key is there, any row of it will do.
	oneIsEnough := build.HasOneKey() && !w.Pairs && w.Build.Keep == None && w.terms == nil && w.test == nil
	for i, block := range blocks {
		rows, err := block.Load(&w.builder, "a join")
		if err != nil {
			return err
		}
		isLast := i == len(blocks)-1 || oneIsEnough && rows.Rows > 0
		if w.history != nil {
			w.history.next, w.history.isLastTable = 0, isLast
		}
		if rows.Rows == 0 && !isLast {
			continue
		}
		if err := w.joinTable(rows, probe); err != nil || isLast {
			return err
		}
	}
	return nil
}

func (w *shuffleWorker) joinTable(rows *vector.Batch, probe *partition.Part) error {
	w.arena.Reset()
	w.use(w.newTable(&w.arena, w.table, rows, probe.Rows))
	if err := w.q.Err(); err != nil {
		return err
	}
	w.table.gauge = w.gaugeOf(rows, true)
	size := w.table.size()
	w.holder.Force(size)
	defer w.holder.Shrink(size)
	var order []rowsort.Key
	if w.Method == SortMerge {
		order = lo.Map(w.Probe.Keys, func(column, _ int) rowsort.Key { return rowsort.Key{Column: column, NullsFirst: true} })
	}
	if err := w.reader.Emit(w.q.Env, probe, order, nil, w.push); err != nil || w.Build.Keep == None {
		return err
	}
	return w.emitBuildRows(&w.perOutput, w.table, 0, rows.Rows, w.emit)
}
