// Package io describes files and database tables to read and write. Import it as dfio.
//
//	df := s.Read(dfio.CSV("channels.csv"))
//	err := df.Write(ctx, dfio.Parquet("channels/", dfio.Mode(dfio.Overwrite)))
//
// Nothing here touches a file or fails: a bad path or option is an error of the action that uses it.
package io

import (
	"slices"

	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// Dataset is a path with a format and options. To read, the path is a file, a folder or one of Hadoop's globs, such as
// "2024-{01,02}/*.csv". Files in a folder whose names start with ".", or with "_" and have no "=", are skipped, the others
// are matched by column name, and folders named key=value become columns. A write makes a folder of part files, unless
// SingleFile is given, and changes nothing if it fails.
//
// In every format, reading takes Schema, Paths and BasePath, and writing takes Mode, PartitionBy, MaxRecordsPerFile,
// SingleFile, Compression, ReplaceWhere and Writer.
type Dataset storage.Dataset

// Parquet describes Parquet files.
func Parquet(path string, opts ...Option) Dataset { return describe(storage.Parquet, path, opts) }

func describe(kind storage.Kind, path string, opts []Option) Dataset {
	return Dataset(storage.New(kind, path, collect(opts)))
}

func collect(opts []Option) format.Options {
	var o options
	for _, apply := range opts {
		if apply != nil {
			apply(&o)
		}
	}
	return format.Options(o)
}

// Option adjusts a Dataset. One that does not apply to the format or the direction is an error.
type Option func(*options)

type options format.Options

// SaveMode says what a write does when its path exists.
type SaveMode string

// The save modes.
const (
	ErrorIfExists SaveMode = store.ErrorIfExists // fail; the default
	Overwrite     SaveMode = store.Overwrite     // replace the data, which the plan may itself read
	Append        SaveMode = store.Append        // add part files to the folder
	Ignore        SaveMode = store.Ignore        // do nothing

	// OverwritePartitions replaces only the partitions that get rows. So does Overwrite with PartitionBy when
	// spark.sql.sources.partitionOverwriteMode is "dynamic".
	OverwritePartitions SaveMode = store.OverwritePartitions
	// Upsert replaces the rows that have the same Key, and adds the others. It is for Delta, Iceberg and Database.
	Upsert SaveMode = store.Upsert
)

// Schema gives the columns to read, as DDL: "id long, name string". They are found in the files by name. In a CSV
// file that has no header, or whose columns the schema renames, they are found by position.
func Schema(ddl string) Option { return func(o *options) { o.Schema = &ddl } }

// Mode sets what a write does when its path exists.
func Mode(mode SaveMode) Option { return func(o *options) { o.Mode = new(string(mode)) } }

// ReplaceWhere makes Overwrite replace just the rows that meet a condition in SQL, also when no new row comes. A new row that
// does not meet it is an error. For folders the condition is on the columns of PartitionBy: "day = '2024-01-31'".
func ReplaceWhere(condition string) Option { return func(o *options) { o.ReplaceWhere = &condition } }

// Compression sets a write's codec. Parquet has "snappy" (the default), "zstd", "gzip", "lz4_raw", "brotli" and
// "none". Arrow has "none" (the default), "lz4" and "zstd". CSV and JSON have "none" (the default), "gzip" and "zstd",
// and there a SingleFile takes its codec from its name. Avro has "snappy" (the default), "deflate", "zstandard" and
// "uncompressed".
func Compression(codec string) Option { return func(o *options) { o.Compression = &codec } }

// Format sets the format of the table that SaveAsTable makes: "parquet" (the default), "csv", "json", "text", "arrow"
// or "avro".
func Format(name string) Option { return func(o *options) { o.Format = &name } }

// SingleFile writes the path as one file, not a folder of parts.
func SingleFile() Option { return func(o *options) { o.SingleFile = true } }

// PartitionBy writes the rows into nested folders named column=value, and leaves those columns out of the files.
// Each partition gets one file, unless MaxRecordsPerFile divides it.
func PartitionBy(cols ...string) Option {
	cols = slices.Clone(cols)
	return func(o *options) { o.PartitionBy = cols }
}

// MaxRecordsPerFile sets the most rows in a written file, in place of spark.sql.files.maxRecordsPerFile. Zero is no limit.
func MaxRecordsPerFile(rows int) Option { return func(o *options) { o.MaxRecordsPerFile = &rows } }

// Paths adds more files, folders or globs to read, after the dataset's own path.
func Paths(more ...string) Option {
	more = slices.Clone(more)
	return func(o *options) { o.Paths = append(o.Paths, more...) }
}

// BasePath names the root of a partitioned dataset when only a part of it is read, so that the key=value folders
// between the root and that part become columns too.
func BasePath(root string) Option { return func(o *options) { o.BasePath = &root } }
