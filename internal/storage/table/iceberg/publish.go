package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Create implements Keeper.
func (k *FolderKeeper) Create(metadata table.Metadata) error { return k.publish(metadata, 1, false) }

// Commit implements Keeper. The requirements hold, as it succeeds only right on top of base.
func (k *FolderKeeper) Commit(base *Head, _ []table.Requirement, updates []table.Update) error {
	next, err := table.UpdateTableMetadata(base.Metadata, updates, base.File)
	if err != nil {
		return versioned.Refused(err)
	}
	// All who build on one base must try the same name, so a new codec waits for the commit after.
	isZipped := strings.EqualFold(base.Properties()[table.MetadataCompressionKey], table.MetadataCompressionCodecGzip)
	return k.publish(next, numberIn(hadoopName, base.File)+1, isZipped)
}

func (k *FolderKeeper) publish(metadata table.Metadata, version int64, isZipped bool) error {
	content, err := json.Marshal(metadata)
	if err != nil {
		return versioned.Refused(err)
	}
	extension := ""
	if isZipped {
		content, extension = zipped(content), ".gz"
	}
	folder, name := k.site.Folder, versionFile(version, extension)
	if err = folder.PutNew(name, content); errors.Is(err, fs.ErrExist) {
		err = checkOwn(folder, name, content)
	}
	// A later writer's hint may have come first, and some readers trust the hint alone.
	for found := err; found == nil; version++ {
		if found = folder.Put(hintFile, strconv.AppendInt(nil, version, 10)); found == nil {
			_, found = folder.Stat(versionFile(version+1, extension))
		}
	}
	return err
}

// checkOwn tells who took a name. A request that was sent again may have met its own first try.
func checkOwn(folder *store.Folder, name string, content []byte) error {
	found, err := folder.Read(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Equal(found, content) {
		return table.ErrCommitFailed
	}
	return err
}

func zipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // A buffer takes all.
	_ = w.Close()
	return out.Bytes()
}

// Drop deletes the table's folder. The table stays whole until its latest metadata file goes.
func (k *FolderKeeper) Drop() error {
	latest, err := k.Latest()
	if latest == "" {
		return err
	}
	folder := k.site.Folder
	entries, err := folder.Walk("")
	if err != nil {
		return err
	}
	latest = k.site.name(latest)
	names := lo.Without(lo.Map(entries, func(e store.Entry, _ int) string { return e.Name }), latest)
	earlier, rest := lo.FilterReject(names, func(name string, _ int) bool { return metadataName.MatchString(name) })
	for _, some := range [][]string{append(earlier, hintFile), {latest}, rest} {
		if err := folder.Remove(some...); err != nil {
			return err
		}
	}
	if store.IsURL(folder.Location()) {
		return nil
	}
	return os.RemoveAll(folder.Location())
}
