package iceberg

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

const (
	metadataFolder = "metadata"
	dataFolder     = "data"
	hintFile       = metadataFolder + "/version-hint.text"
	// metadataSuffix matches the end of a metadata file's name.
	metadataSuffix = `(\.gz)?\.metadata\.json(\.gz)?$`
)

var (
	metadataName = regexp.MustCompile(metadataSuffix)
	hadoopName   = regexp.MustCompile(`(?:^|/)v(\d{1,18})` + metadataSuffix)
	catalogName  = regexp.MustCompile(`(?:^|/)(\d{1,18})-[^/]*` + metadataSuffix)
)

// FolderKeeper keeps a table in Hadoop's layout, where whoever first creates metadata/vN.metadata.json has committed version N.
// iceberg-go's own catalog for that is not safe in object stores, and a writer that is killed in it locks the others out.
type FolderKeeper struct {
	site Site
	// file is set if the place is a metadata file, which the site's Folder then stands for.
	file bool
}

// NewFolderKeeper returns the keeper of a table's folder, or of one metadata file.
func NewFolderKeeper(env *runenv.Env, place versioned.Place) (*FolderKeeper, error) {
	folder, err := store.OpenFolder(env, place.Path)
	if err != nil {
		return nil, err
	}
	home := folder
	if place.Home != "" {
		if home, err = store.OpenFolder(env, place.Home); err != nil {
			return nil, err
		}
	}
	return &FolderKeeper{Site{folder, home.Location()}, metadataName.MatchString(folder.Location())}, nil
}

func (k *FolderKeeper) String() string { return k.site.Home }

// Site implements Keeper.
func (k *FolderKeeper) Site() (Site, error) {
	if k.file {
		return Site{}, k.isOneFile()
	}
	return k.site, nil
}

func (k *FolderKeeper) isOneFile() error {
	return unsupported("%s is one metadata file, which can only be read: name the table's folder or catalog", k)
}

// Load implements Keeper.
func (k *FolderKeeper) Load() (*Head, error) {
	name, err := k.Latest()
	if name == "" {
		return nil, err
	}
	head := &Head{Site: k.site, File: name}
	if head.Metadata, err = readMetadata(k.site, name); err != nil {
		return nil, err
	}
	switch {
	case k.file:
		head.readOnly = k.isOneFile()
	case !hadoopName.MatchString(name):
		head.readOnly = unsupported("a catalog manages the table at %s, so it must be written through that catalog", k)
	case !k.isAt(head.Location()):
		head.readOnly = unsupported("the table at %s was made at %s, and cannot be written after a move", k, head.Location())
	}
	return head, nil
}

func (k *FolderKeeper) isAt(location string) bool {
	location = strings.TrimRight(k.site.Folder.Path(location), "/")
	here, _ := os.Stat(k.site.Home)
	there, _ := os.Stat(location)
	return location == k.site.Home || os.SameFile(here, there)
}

// Latest returns the path of the latest metadata file, or "" if there is none.
func (k *FolderKeeper) Latest() (string, error) {
	if k.file {
		return k.site.Home, nil
	}
	// The hint may lag, so it only tells whether a version has been lost. It is read first, as it is written last.
	hint, err := k.site.Folder.Read(hintFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	name, version, err := k.highest(hadoopName, "v")
	if name == "" && err == nil {
		name, version, err = k.highest(catalogName, "")
	}
	if hinted, _ := strconv.ParseInt(string(bytes.TrimSpace(hint)), 10, 64); err == nil && hinted > version {
		lost := k.site.Folder.Path(versionFile(hinted, ""))
		return "", corrupt(lost, errors.New("version-hint.text names it, but it is missing"))
	}
	return name, err
}

func (k *FolderKeeper) highest(pattern *regexp.Regexp, after string) (path string, highest int64, err error) {
	entries, err := k.site.Folder.List(metadataFolder, after)
	var names []string
	for _, entry := range entries {
		switch version := numberIn(pattern, entry.Name); {
		case version > highest:
			highest, names = version, []string{entry.Name}
		case version == highest:
			names = append(names, entry.Name)
		}
	}
	if len(names) > 1 {
		err = unsupported("both %s and %s may be the latest metadata of %s: name one, or use the catalog", names[0], names[1], k)
	}
	if err != nil || names == nil {
		return "", 0, err
	}
	return k.site.Home + "/" + metadataFolder + "/" + names[0], highest, nil
}

// numberIn returns the version in a file's name, or -1.
func numberIn(pattern *regexp.Regexp, name string) int64 {
	match := pattern.FindStringSubmatch(name)
	if match == nil {
		return -1
	}
	version, _ := strconv.ParseInt(match[1], 10, 64) // The pattern lets only numbers through.
	return version
}

func versionFile(version int64, extension string) string {
	return fmt.Sprintf("%s/v%d%s.metadata.json", metadataFolder, version, extension)
}

func readMetadata(site Site, path string) (metadata table.Metadata, err error) {
	content, err := site.Folder.Read(site.name(path))
	if err != nil {
		return nil, err
	}
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(content)); notZipped == nil {
		content, err = io.ReadAll(unzipped)
	}
	if err == nil {
		metadata, err = table.ParseMetadataBytes(content)
	}
	return metadata, corrupt(path, err)
}
