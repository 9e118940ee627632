package storage

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	_ "github.com/gleed/gleed/internal/storage/table/delta" // It registers its format.
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// The table formats.
const (
	Delta   Kind = "delta"
	Iceberg Kind = "iceberg"
)

// IsVersioned reports whether k is a table format, whose writes are statements.
func (k Kind) IsVersioned() bool { return k == Delta || k == Iceberg }

// Place returns the dataset's format and path.
func (d Dataset) Place() (Kind, string) { return d.kind, d.path }

// CheckTableOptions fails for options that a table format does not take.
func CheckTableOptions(kind Kind, o format.Options, writing bool) error {
	switch {
	case o.Origin != nil:
		return errs.New("INVALID_OPTIONS", "the options FS and Reader do not apply to %s tables", kind)
	case !writing && o.VersionAsOf != nil && o.TimestampAsOf != nil:
		return errs.New("INVALID_OPTIONS", "give VersionAsOf or TimestampAsOf, not both")
	case !writing:
		return o.AllowOnly("reading "+string(kind), "VersionAsOf", "TimestampAsOf", "ChangeFeed")
	case o.Txn != nil && o.Txn.App == "":
		return errs.New("INVALID_OPTIONS", "Txn needs the name of an application")
	case strings.EqualFold(format.Or(o.Mode, ""), store.Upsert) != (len(o.Key) > 0):
		return errs.New("INVALID_OPTIONS", "Mode(Upsert) and Key go together")
	}
	allowed := []string{"Mode", "PartitionBy", "ReplaceWhere", "Key", "MergeSchema", "Txn", "Compression", "MaxRecordsPerFile"}
	return cmp.Or(o.AllowOnly("writing "+string(kind), allowed...), format.CheckReplaceWhere(o))
}

// openTable opens a dataset of a table format.
func (d Dataset) openTable(env *runenv.Env) (versioned.Table, error) {
	return versioned.Open(env, string(d.kind), versioned.Place{Path: d.path})
}

// tableSource reads a table of a format at a path.
type tableSource struct{ Dataset }

func (s tableSource) Open(env *runenv.Env) (datasource.Table, error) {
	o := s.options
	if err := CheckTableOptions(s.kind, o, false); err != nil {
		return nil, err
	}
	source := versioned.Source{
		Format: string(s.kind), Location: store.Redact(s.path), At: versioned.At{Version: o.VersionAsOf, Time: o.TimestampAsOf},
		Table: s.openTable,
	}
	if o.ChangeFeed != nil {
		source.ChangesFrom = &versioned.At{Version: o.ChangeFeed}
	}
	return source.Open(env)
}

const sparkTime = "2006-01-02 15:04:05.000Z07:00"

// TableOptionsForSpark returns the options as Spark's own delta and iceberg sources take them.
func TableOptionsForSpark(kind Kind, o format.Options) (map[string]string, error) {
	if kind == Iceberg {
		return icebergOptions(o)
	}
	given := map[string]string{}
	version, timestamp := "versionAsOf", "timestampAsOf"
	if o.ChangeFeed != nil {
		given["readChangeFeed"], given["startingVersion"] = "true", strconv.FormatInt(*o.ChangeFeed, 10)
		version, timestamp = "endingVersion", "endingTimestamp"
	}
	if o.VersionAsOf != nil {
		given[version] = strconv.FormatInt(*o.VersionAsOf, 10)
	}
	if o.TimestampAsOf != nil {
		given[timestamp] = o.TimestampAsOf.UTC().Format(sparkTime)
	}
	if o.MergeSchema {
		given["mergeSchema"] = "true"
	}
	if o.ReplaceWhere != nil {
		given["replaceWhere"] = *o.ReplaceWhere
	}
	if o.Txn != nil {
		given["txnAppId"], given["txnVersion"] = o.Txn.App, strconv.FormatInt(o.Txn.Version, 10)
	}
	return given, nil
}

func icebergOptions(o format.Options) (map[string]string, error) {
	if o.ChangeFeed != nil || o.ReplaceWhere != nil || o.Txn != nil {
		return nil, errs.New("UNSUPPORTED_FEATURE", "Spark's iceberg source has no ChangeFeed, ReplaceWhere or Txn: "+
			"use INSERT with REPLACE WHERE or MERGE, or the embedded engine")
	}
	given := map[string]string{}
	if o.VersionAsOf != nil {
		given["versionAsOf"] = strconv.FormatInt(*o.VersionAsOf, 10)
	}
	if o.TimestampAsOf != nil {
		given["timestampAsOf"] = o.TimestampAsOf.UTC().Format(sparkTime)
	}
	if o.MergeSchema {
		given["merge-schema"] = "true"
	}
	return given, nil
}

var dynamicOverwriteOptions = map[Kind]string{Delta: "partitionOverwriteMode", Iceberg: "overwrite-mode"}

// tableForSpark is ForSpark for a table format.
func (d Dataset) tableForSpark(writing bool) (s ForSpark, err error) {
	o := d.options
	if err := CheckTableOptions(d.kind, o, writing); err != nil {
		return s, err
	}
	s = ForSpark{Format: string(d.kind), PartitionBy: o.PartitionBy}
	if s.Options, err = TableOptionsForSpark(d.kind, o); err != nil {
		return s, err
	}
	maps.Copy(s.Options, OptionsForSpark(o))
	if s.Mode, err = TableMode(o); s.Mode == store.OverwritePartitions {
		s.Mode = store.Overwrite
		s.Options[dynamicOverwriteOptions[d.kind]] = "dynamic"
	}
	path, pathErr := ClusterPath(d.path)
	s.Paths = []string{path}
	return s, cmp.Or(err, pathErr)
}

// TableMode returns the save mode of a write to a table format.
func TableMode(o format.Options) (string, error) {
	switch mode := strings.ToLower(format.Or(o.Mode, store.ErrorIfExists)); mode {
	case "errorifexists":
		return store.ErrorIfExists, nil
	case store.ErrorIfExists, store.Ignore, store.Append, store.Overwrite, store.OverwritePartitions, store.Upsert:
		return mode, nil
	}
	return "", errs.New("UNKNOWN_SAVE_MODE",
		"%q is not a save mode: use ErrorIfExists, Append, Overwrite, OverwritePartitions, Upsert or Ignore", *o.Mode)
}
