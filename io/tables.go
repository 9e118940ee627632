package io

import (
	"time"

	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
)

// Delta describes a Delta Lake table by its folder. Each write is one atomic version, and processes may write at the same time.
//
// A read takes VersionAsOf, TimestampAsOf and ChangeFeed. A write takes Mode, PartitionBy, ReplaceWhere, Key, MergeSchema, Txn,
// Compression and MaxRecordsPerFile, and creates the table if it is not there. Columns are matched by name, and Overwrite
// replaces the rows but keeps the table's definition and history.
func Delta(path string, opts ...Option) Dataset { return describe(storage.Delta, path, opts) }

// Iceberg describes an Iceberg table by its folder or, to read it, by a metadata file. It needs a blank import of io/iceberg,
// and takes the options of [Delta] but for ChangeFeed.
func Iceberg(path string, opts ...Option) Dataset { return describe(storage.Iceberg, path, opts) }

// VersionAsOf reads an earlier version of a table. In Iceberg that is the id of a snapshot.
func VersionAsOf(version int64) Option { return func(o *options) { o.VersionAsOf = &version } }

// TimestampAsOf reads the version of a table that was the latest at a time.
func TimestampAsOf(t time.Time) Option { return func(o *options) { o.TimestampAsOf = &t } }

// ChangeFeed reads the rows that changed in a Delta table from a version on, with the further columns _change_type,
// _commit_version and _commit_timestamp. VersionAsOf or TimestampAsOf gives the last version.
func ChangeFeed(fromVersion int64) Option { return func(o *options) { o.ChangeFeed = &fromVersion } }

// MergeSchema lets a write add columns, and fields of structs, to a table.
func MergeSchema() Option { return func(o *options) { o.MergeSchema = true } }

// Txn makes a write to a table do nothing if app has committed this version or a later one, so that a rerun is harmless.
func Txn(app string, version int64) Option {
	return func(o *options) { o.Txn = &format.Txn{App: app, Version: version} }
}
