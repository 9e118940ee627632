package staging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

var errInjected = errors.New("injected")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// letters is a format whose files are their rows' text, in brackets.
type letters struct{ out []byte }

func (*letters) Extension() string          { return ".txt" }
func (*letters) UnitRows() int              { return 2 }
func (*letters) NewEncoder() format.Encoder { return new(letters) }
func (*letters) Header() ([]byte, error)    { return []byte("["), nil }
func (*letters) Footer() ([]byte, error)    { return []byte("]"), nil }
func (l *letters) Bytes() []byte            { return l.out }

func (l *letters) Encode(batches []*vector.Batch) error {
	l.out = l.out[:0]
	for _, b := range batches {
		for row := range b.Rows {
			l.out = append(l.out, b.Columns[0].Bytes(row)...)
		}
	}
	return nil
}

func newEnv(ctx context.Context) *runenv.Env {
	values := settings.Defaults()
	values.Threads = 3
	return runenv.New(ctx, values, slog.New(slog.DiscardHandler), new(memory.Budget))
}

// job is a write of the same text to each of some folders. wrap may replace its target.
type job struct {
	path, mode, text string
	folders          []string
	wrap             func(*stage) store.Target
}

func (j job) begin(env *runenv.Env) (*format.Write, error) {
	save := store.Save{Path: j.path, Mode: j.mode, MaxRows: 100}
	staged, err := newStage(env, j.path, save)
	if err != nil {
		return nil, err
	}
	var target store.Target = staged
	if j.wrap != nil {
		target = j.wrap(staged)
	}
	w, err := format.Begin(env, save, target, new(letters), func() error { return nil })
	for i := 0; i < len(j.folders) && err == nil; i++ {
		err = w.AppendTo(j.folders[i], &vector.Batch{Columns: []*vector.Vector{vector.OfStrings(strings.Split(j.text, "")...)}, Rows: len(j.text)})
	}
	return w, err
}

func (j job) run(ctx context.Context) error {
	w, err := j.begin(newEnv(ctx))
	if err == nil {
		err = w.Commit()
	}
	if err != nil && w != nil {
		w.Abort()
	}
	return err
}

// tree returns everything under a folder, with the files' contents.
func tree(t *testing.T, root string) map[string]string {
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(root, name))
		found[name] = string(content)
		return err
	}))
	return found
}

// contents returns what the part files directly in a folder hold, sorted.
func contents(all map[string]string, folder string) string {
	var parts []string
	for name, content := range all {
		if path.Dir(name) == folder && strings.HasPrefix(path.Base(name), "part-") {
			parts = append(parts, content)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "")
}

// withOldData returns a folder that holds the dataset d, and a write to it that shares two of its three partitions.
func withOldData(t *testing.T, mode string) (string, job) {
	parent := t.TempDir()
	j := job{path: filepath.Join(parent, "d"), mode: store.ErrorIfExists, text: "old", folders: []string{"a=1/b=1", "a=1/b=2", "a=2/b=1"}}
	must(t, j.run(t.Context()))
	j.mode, j.text, j.folders = mode, "new", []string{"a=1/b=2", "a=2/b=1", "a=3/b=1"}
	return parent, j
}

// beforeSteps calls visit before each rename or exchange, which its error fails.
func beforeSteps(canExchange bool, visit func() error) func(*stage) store.Target {
	visiting := func(step func(a, b string) error) func(a, b string) error {
		return func(a, b string) error {
			if err := visit(); err != nil {
				return err
			}
			return step(a, b)
		}
	}
	return func(s *stage) store.Target {
		if s.rename, s.exchange = visiting(s.rename), visiting(s.exchange); !canExchange {
			s.exchange = func(_, _ string) error { return errors.ErrUnsupported }
		}
		return s
	}
}

func inEachMode(t *testing.T, test func(t *testing.T, mode string, canExchange bool)) {
	for _, mode := range []string{store.Overwrite, store.Append, store.OverwritePartitions} {
		t.Run(mode+" in steps", func(t *testing.T) { test(t, mode, false) })
		t.Run(mode, func(t *testing.T) {
			if err := exchange(t.TempDir(), t.TempDir()); err != nil {
				t.Skip(err)
			}
			test(t, mode, true)
		})
	}
}

// isKept reports whether a staging folder that no write would remove has old data.
func isKept(all map[string]string) bool {
	for note := range all {
		for name, content := range all {
			if path.Base(note) == keepNote && strings.HasPrefix(name, path.Dir(note)+"/") && content == "[old]" {
				return true
			}
		}
	}
	return false
}

// What is on the disk before a step is what a kill there would leave.
func TestEveryStepOfACommitLeavesWholeData(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string, canExchange bool) {
		parent, j := withOldData(t, mode)
		after := map[string][]string{
			store.Overwrite: {"", "[new]", "[new]", "[new]"}, store.Append: {"[old]", "[new][old]", "[new][old]", "[new]"}, store.OverwritePartitions: {"[old]", "[new]", "[new]", "[new]"},
		}[mode]
		before := []string{"[old]", "[old]", "[old]", ""}
		check := func() (state []string) {
			all := tree(t, parent)
			for i, folder := range []string{"d/a=1/b=1", "d/a=1/b=2", "d/a=2/b=1", "d/a=3/b=1"} {
				if state = append(state, contents(all, folder)); state[i] != before[i] && state[i] != after[i] && (canExchange || state[i] != "" || !isKept(all)) {
					t.Errorf("%s holds %q", folder, state[i])
				}
			}
			if _, marked := all["d/"+store.SuccessMarker]; marked && !slices.Equal(state, before) && !slices.Equal(state, after) {
				t.Errorf("%v is marked as whole", state)
			}
			return state
		}
		j.wrap = beforeSteps(canExchange, func() error {
			check()
			return nil
		})
		must(t, j.run(t.Context()))
		if state := check(); !slices.Equal(state, after) || strings.Contains(fmt.Sprint(tree(t, parent)), store.StagePrefix) {
			t.Errorf("the write ended with %v", tree(t, parent))
		}
	})
}

func TestFailedCommitIsUndone(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string, canExchange bool) {
		parent, j := withOldData(t, mode)
		before := tree(t, parent)
		for failing := 0; ; failing++ {
			step := -1
			// A failed exchange is tried again in steps, so the next fails too.
			j.wrap = beforeSteps(canExchange, func() error {
				if step++; step == failing || canExchange && mode == store.Overwrite {
					return errInjected
				}
				return nil
			})
			err := j.run(t.Context())
			if err == nil {
				return
			}
			if after := tree(t, parent); !errors.Is(err, errInjected) || !maps.Equal(before, after) {
				t.Fatalf("step %d gave %v and left %v", failing, err, after)
			}
			if canExchange && mode == store.Overwrite {
				return
			}
		}
	})
}

func TestOldDataOutlastsAFailedUndo(t *testing.T) {
	for _, canExchange := range []bool{false, true} {
		parent, j := withOldData(t, store.OverwritePartitions)
		j.folders = []string{"a=1/b=1", "a=1/b=2", "a=2/b=1"} // Whichever is committed first has old data.
		steps := 0
		j.wrap = beforeSteps(canExchange, func() error {
			if steps++; steps > 2 {
				return errInjected
			}
			return nil
		})
		if err := j.run(t.Context()); err == nil || !strings.Contains(err.Error(), "old data may be in "+filepath.Join(j.path, store.StagePrefix)) {
			t.Errorf("got %v", err)
		}
		must(t, job{path: j.path, mode: store.Append, text: "x", folders: []string{"a=9/b=9"}}.run(t.Context()))
		if all := tree(t, parent); !isKept(all) || strings.Count(fmt.Sprint(all), "[old]") != 3 {
			t.Errorf("what is left is %v", all)
		}
	}
}

// watched calls visit before each thing that is done to a file, and counts those that are open.
type watched struct {
	store.Target
	visit      func() error
	open, most atomic.Int64
}

type watchedPart struct {
	store.Part
	of *watched
}

func (w *watched) over(s *stage) store.Target {
	w.Target = s
	return w
}

func (w *watched) Create(name string) (store.Part, error) {
	if err := w.visit(); err != nil {
		return nil, err
	}
	part, err := w.Target.Create(name)
	if open := w.open.Add(1); open > w.most.Load() {
		w.most.Store(open)
	}
	return watchedPart{part, w}, err
}

func (p watchedPart) Write(data []byte) (int, error) {
	if err := p.of.visit(); err != nil {
		return 0, err
	}
	return p.Part.Write(data)
}

func (p watchedPart) Close() error {
	defer p.of.open.Add(-1)
	return errors.Join(p.of.visit(), p.Part.Close())
}

func (p watchedPart) Abandon() {
	p.of.open.Add(-1)
	p.Part.Abandon()
}

func TestFaultOrCancellationAtAnyFileChangesNothing(t *testing.T) {
	for mode, want := range map[string]error{store.Overwrite: errInjected, store.Append: context.Canceled, store.OverwritePartitions: errInjected} {
		parent, j := withOldData(t, mode)
		before := tree(t, parent)
		const calls = 3 * 6 // Each file is created, gets a header, two units and a footer, and is closed.
		for failing := range int64(calls) {
			ctx, cancel := context.WithCancel(t.Context())
			var count atomic.Int64
			target := &watched{visit: func() error {
				switch {
				case count.Add(1)-1 != failing:
				case mode == store.Append:
					cancel()
				default:
					return errInjected
				}
				return nil
			}}
			j.wrap = target.over
			env, lasting := newEnv(ctx), new(runenv.Lasting)
			env.InSession(t.Context(), lasting)
			w, err := j.begin(env)
			if err == nil {
				err = w.Commit()
			}
			w.Abort()
			lasting.Wait()
			cancel()
			if after := tree(t, parent); !errors.Is(err, want) || target.open.Load() != 0 || !maps.Equal(before, after) {
				t.Fatalf("%s: call %d gave %v, with %d files open, and left %v", mode, failing, err, target.open.Load(), after)
			}
		}
	}
}

func TestCancelledWriteDoesNotWaitForTheDisk(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	parent, disk := t.TempDir(), make(chan struct{})
	target := &watched{visit: func() error {
		cancel()
		<-disk
		return nil
	}}
	env, lasting := newEnv(ctx), new(runenv.Lasting)
	env.InSession(t.Context(), lasting)
	w, err := job{filepath.Join(parent, "d"), store.Overwrite, "more rows than the encoders take", []string{""}, target.over}.begin(env)
	if !errors.Is(err, context.Canceled) || !errors.Is(w.Commit(), context.Canceled) {
		t.Errorf("got %v", err)
	}
	w.Abort()
	close(disk)
	if lasting.Wait(); len(tree(t, parent)) != 1 {
		t.Errorf("%v is left", tree(t, parent))
	}
}

func TestManyFilesAreFewAtATime(t *testing.T) {
	target := &watched{visit: func() error { return nil }}
	j := job{path: filepath.Join(t.TempDir(), "d"), mode: store.Append, text: "abc", wrap: target.over}
	for i := range manyFiles + 20 {
		j.folders = append(j.folders, fmt.Sprint("k=", i))
	}
	must(t, j.run(t.Context()))
	if files := strings.Count(fmt.Sprint(tree(t, j.path)), "[abc]"); files != len(j.folders) || target.most.Load() > store.MaxSyncs+4 {
		t.Errorf("there are %d whole files, and %d were open at once", files, target.most.Load())
	}
}

func TestOnlyDeadStagingFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	lock := tryLock(parent)
	if lock == nil {
		t.Skip("this system cannot lock a folder")
	}
	must(t, lock.Close())
	live, err := job{path: filepath.Join(parent, "live"), mode: store.Overwrite, text: "live", folders: []string{""}}.begin(newEnv(t.Context()))
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(parent, store.StagePrefix+"dead", "new"), 0o777))
	must(t, job{path: filepath.Join(parent, "next"), mode: store.Overwrite}.run(t.Context()))
	must(t, live.Commit())
	if all := tree(t, parent); contents(all, "live") != "[live]" || strings.Contains(fmt.Sprint(all), store.StagePrefix) {
		t.Errorf("got %v", all)
	}
}

func TestConcurrentAppendsAllArrive(t *testing.T) {
	j := job{path: filepath.Join(t.TempDir(), "d"), mode: store.Append, text: "x", folders: []string{"k=1", "k=2"}}
	var group errgroup.Group
	for range 12 {
		group.Go(func() error { return j.run(t.Context()) })
	}
	must(t, group.Wait())
	if all := tree(t, j.path); contents(all, "k=1")+contents(all, "k=2") != strings.Repeat("[x]", 24) || len(all) != 24+4 {
		t.Errorf("got %v", all)
	}
}
