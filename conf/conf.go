// Package conf names a session's settings. Most are Spark's own keys.
//
// Set them with dataframe.WithConf, or later through Session.Conf.
package conf

import (
	"fmt"
	"strconv"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
)

// The settings, with their defaults.
const (
	// ArrowEnabled (true) makes ToTable and FromTable move whole columns.
	ArrowEnabled = settings.ArrowEnabled
	// ArrowFallbackEnabled (true) lets FromTable convert an unsupported Arrow type value by value.
	ArrowFallbackEnabled = settings.ArrowFallbackEnabled
	// ArrowDictionaries (false) lets results keep dictionary arrays.
	ArrowDictionaries = settings.ArrowDictionaries
	// MaxRecordsPerBatch (10000) is the most rows that a batch function gets at once.
	MaxRecordsPerBatch = settings.MaxRecordsPerBatch
	// ShufflePartitions (200) is the number of partitions after a shuffle.
	ShufflePartitions = settings.ShufflePartitions
	// AdaptiveEnabled (true) lets the engine adjust a plan to the data that it finds.
	AdaptiveEnabled = settings.AdaptiveEnabled
	// CoalescePartitionsEnabled (true) lets adaptive execution merge small shuffle partitions.
	CoalescePartitionsEnabled = settings.CoalescePartitionsEnabled
	// AutoBroadcastJoinThreshold ("10MB") is the size up to which a join's side is broadcast; -1 turns that off.
	AutoBroadcastJoinThreshold = settings.AutoBroadcastJoinThreshold
	// ANSIEnabled (true) makes overflow, division by zero and invalid casts errors, not nulls.
	ANSIEnabled = settings.ANSIEnabled
	// SessionTimeZone ("UTC") is the zone in which timestamps are read, shown and taken apart.
	SessionTimeZone = settings.SessionTimeZone
	// SnakeCase (false) names the column of a Go struct's field in snake_case, unless it has a tag: UserID becomes user_id.
	SnakeCase = settings.SnakeCase
	// LocalDir (os.TempDir()) is the folder for temporary files.
	LocalDir = settings.LocalDir
	// TempDiskLimit ("256GB") bounds a session's temporary files: spilled rows, the cache on disk, and copies of input.
	TempDiskLimit = settings.TempDiskLimit
	// MemoryLimit (half of RAM, or of the cgroup limit) bounds the data that operators and the cache hold.
	MemoryLimit = settings.MemoryLimit
	// Threads (GOMAXPROCS) is the number of workers in an action.
	Threads = settings.Threads
	// WarehouseDir ("spark-warehouse") is the folder that holds the catalog and managed tables. It is made on first use.
	WarehouseDir = settings.WarehouseDir
	// RunSQLOnFiles (true) lets SQL text name paths. Turn it off in a service that runs its users' SQL.
	RunSQLOnFiles = settings.SQLOnFiles
	// SparkExecutable (the running program) is the file that a cluster's executors run for Go functions.
	SparkExecutable = settings.Executable
	// SparkPythonVersion (found by a trial job) is the executors' version of Python, such as "3.12".
	SparkPythonVersion = settings.PythonVersion
)

// Conf is a session's configuration. It is safe for concurrent use. An action uses the values that it saw when
// it started.
type Conf settings.Store

// Set takes a Go value or Spark's text for it ("true", "64", "512MB"). A bad value is an error. A cluster gets every
// spark.* key. The embedded engine accepts those of Spark SQL's keys that cannot change its answers, or that are set to what it
// implements. It refuses any other spark.sql.* or gleed.* key, and ignores other spark.* keys with a warning.
func (c *Conf) Set(key string, value any) error {
	text := fmt.Sprint(value)
	if number, ok := value.(float64); ok {
		text = strconv.FormatFloat(number, 'f', -1, 64) // An untyped constant such as 1e9 arrives as a float64.
	}
	return errs.Public((*settings.Store)(c).Set(key, text))
}

// Get returns a setting as text.
func (c *Conf) Get(key string) (string, error) {
	value, err := (*settings.Store)(c).Get(key)
	return value, errs.Public(err)
}
