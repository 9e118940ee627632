package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// The checkpoint's files and folders.
const (
	metadata  = "metadata"
	lockName  = ".lock"
	offsets   = "offsets"
	commits   = "commits"
	snapshots = "snapshots"
	states    = "state"
)

func numbered(kind string, batch int64) string { return kind + "/" + strconv.FormatInt(batch, 10) }

// files is the checkpoint as one action sees it.
type files struct{ *store.Folder }

func (l *Log) open(env *runenv.Env) (files, error) {
	folder, err := store.OpenFolder(env, l.location)
	return files{folder}, err
}

func checksumLine(content []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.ChecksumIEEE(content))
}

// record is what a file holds.
type record interface {
	Query | Plan | Commit | snapshot
}

// write adds a file that has a line of JSON, and a line with its checksum.
func write[T record](f files, name string, content T) error {
	line, err := json.Marshal(content)
	if err != nil {
		return err
	}
	err = f.PutNew(name, slices.Concat(line, []byte("\n"), checksumLine(line)))
	if errors.Is(err, fs.ErrExist) {
		return f.inUse("has written " + name)
	}
	return err
}

func read[T record](f files, name string) (content T, err error) {
	data, err := f.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return content, f.damaged(name, "it is missing")
	}
	if err != nil {
		return content, err
	}
	line, sum, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.Equal(sum, checksumLine(line)) {
		return content, f.damaged(name, "its checksum is wrong")
	}
	if err := json.Unmarshal(line, &content); err != nil {
		return content, f.damaged(name, err.Error())
	}
	return content, nil
}

func (f files) damaged(name, how string) error {
	return errs.New("STREAM_CHECKPOINT_DAMAGED", "the checkpoint's file %s cannot be used, as %s: restore the folder, or start "+
		"again with an empty one", f.Path(name), how)
}

func (f files) inUse(how string) error {
	return errs.New("CONCURRENT_STREAM_LOG_UPDATE", "another stream is using the checkpoint %s, and %s: each needs its own",
		f.Location(), how)
}

// checkIsLatest fails if a commit has been removed, as another process does once it has made a later one. On disk, the lock
// keeps others out.
func (f files) checkIsLatest(batch int64) error {
	if batch < 0 || !store.IsURL(f.Location()) {
		return nil
	}
	_, err := f.Read(numbered(commits, batch))
	if errors.Is(err, fs.ErrNotExist) {
		return f.inUse(fmt.Sprintf("has gone past batch %d", batch))
	}
	return err
}

type entry struct {
	name  string
	batch int64
}

// list returns the files of a kind, in the order of their batches. What a killed process has left half written comes first.
func (f files) list(kind string) ([]entry, error) {
	listed, err := f.List(kind, "")
	found := lo.FilterMap(listed, func(e store.Entry, _ int) (entry, bool) {
		number, _, _ := strings.Cut(e.Name, "-")
		batch, err := strconv.ParseInt(number, 10, 64)
		if strings.HasPrefix(e.Name, store.TemporaryPrefix) {
			batch, err = -1, nil
		}
		return entry{kind + "/" + e.Name, batch}, err == nil
	})
	slices.SortFunc(found, func(a, b entry) int { return cmp.Compare(a.batch, b.batch) })
	return found, err
}

// latest returns the highest batch that has a file of a kind, or -1.
func (f files) latest(kind string) (int64, error) {
	found, err := f.list(kind)
	return lo.LastOr(found, entry{batch: -1}).batch, err
}

// lock keeps other streams out of a checkpoint on disk, until the stream ends or its process dies.
func (f files) lock(stream *runenv.Env) error {
	if store.IsURL(f.Location()) {
		return nil
	}
	if err := os.MkdirAll(f.Location(), 0o777); err != nil {
		return store.Save{Path: f.Location()}.Failed(err)
	}
	lock := flock.New(f.Path(lockName), flock.SetPermissions(0o666))
	isOurs, err := lock.TryLock()
	stream.OnClose(lock.Close)
	if err == nil && !isOurs {
		return f.inUse("is running")
	}
	return store.Save{Path: f.Location()}.Failed(err)
}
