// Package settings parses and stores a session's configuration.
package settings

import (
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
)

// Values is the configuration that one action runs under.
type Values struct {
	ArrowEnabled       bool
	ArrowFallback      bool
	ArrowDictionaries  bool
	MaxRecordsPerBatch int  // the most rows that a batch function gets
	SnakeCase          bool // for the names of Go structs' fields
	ShufflePartitions  int
	Adaptive           bool
	CoalescePartitions bool
	BroadcastThreshold int64 // negative turns automatic broadcasts off
	ANSI               bool
	Zone               *time.Location
	LocalDir           string
	TempDiskLimit      int64
	MemoryLimit        int64
	Threads            int
	BatchRows          int      // the most rows in a batch that a source or an operator makes
	ExcludedRules      []string // of the optimizer
	DynamicOverwrite   bool
	MaxPartitionBytes  int64 // of files
	MaxRecordsPerFile  int
	Executable         string // the program for a cluster's executors, if it is not this one
	PythonVersion      string // of those executors, if it is known
	WarehouseDir       string
	SQLOnFiles         bool // whether SQL text may name a path
	GuardsRetention    bool // whether VACUUM refuses less than a table's own retention
	RawStrings         bool // whether a backslash in a string literal stands for itself
	RecursionLevels    int  // the most rounds of a recursive CTE, or negative for no limit
	RecursionRows      int  // likewise, its most rows

	// Catalog and Database are the session's current ones. SeedShift is the round of a recursive CTE. They have no keys.
	Catalog, Database string
	SeedShift         int64

	// Given has the text of each key that was set. It is read-only.
	Given map[string]string
}

// The keys. docs/settings.md describes them.
const (
	ArrowEnabled               = "spark.sql.execution.arrow.pyspark.enabled"
	ArrowFallbackEnabled       = "spark.sql.execution.arrow.pyspark.fallback.enabled"
	ArrowDictionaries          = "gleed.arrow.dictionaries"
	MaxRecordsPerBatch         = "spark.sql.execution.arrow.maxRecordsPerBatch"
	ShufflePartitions          = "spark.sql.shuffle.partitions"
	AdaptiveEnabled            = "spark.sql.adaptive.enabled"
	CoalescePartitionsEnabled  = "spark.sql.adaptive.coalescePartitions.enabled"
	AutoBroadcastJoinThreshold = "spark.sql.autoBroadcastJoinThreshold"
	ANSIEnabled                = "spark.sql.ansi.enabled"
	SessionTimeZone            = "spark.sql.session.timeZone"
	SnakeCase                  = "gleed.structs.snakeCase"
	LocalDir                   = "spark.local.dir"
	TempDiskLimit              = "gleed.tempDisk.limit"
	MemoryLimit                = "gleed.memory.limit"
	Threads                    = "gleed.threads"
	BatchRows                  = "gleed.batch.rows"
	MaxPartitionBytes          = "spark.sql.files.maxPartitionBytes"
	MaxRecordsPerFile          = "spark.sql.files.maxRecordsPerFile"
	ExcludedRules              = "spark.sql.optimizer.excludedRules"
	PartitionOverwriteMode     = "spark.sql.sources.partitionOverwriteMode"
	Executable                 = "gleed.spark.executable"
	PythonVersion              = "gleed.spark.pythonVersion"
	WarehouseDir               = "spark.sql.warehouse.dir"
	SQLOnFiles                 = "spark.sql.runSQLOnFiles"
	GuardsRetention            = "spark.databricks.delta.retentionDurationCheck.enabled"
	RawStrings                 = "spark.sql.parser.escapedStringLiterals"
	RecursionLevelLimit        = "spark.sql.cteRecursionLevelLimit"
	RecursionRowLimit          = "spark.sql.cteRecursionRowLimit"
)

// MaxPartitions is the most that a shuffle makes.
const MaxPartitions = 1 << 16

// A setting has a default, and parses text into its field of Values.
type setting struct {
	initial func() string
	parse   func(v *Values, text string) error
}

func define[T any](initial string, parse func(string) (T, error), field func(*Values) *T) setting {
	return defineFunc(func() string { return initial }, parse, field)
}

func defineFunc[T any](initial func() string, parse func(string) (T, error), field func(*Values) *T) setting {
	return setting{initial, func(v *Values, text string) (err error) {
		*field(v), err = parse(strings.TrimSpace(text))
		return err
	}}
}

var known = map[string]setting{
	ArrowEnabled:               define("true", parseBool, func(v *Values) *bool { return &v.ArrowEnabled }),
	ArrowFallbackEnabled:       define("true", parseBool, func(v *Values) *bool { return &v.ArrowFallback }),
	ArrowDictionaries:          define("false", parseBool, func(v *Values) *bool { return &v.ArrowDictionaries }),
	MaxRecordsPerBatch:         define("10000", parseRowLimit, func(v *Values) *int { return &v.MaxRecordsPerBatch }),
	ShufflePartitions:          define("200", countUpTo(MaxPartitions), func(v *Values) *int { return &v.ShufflePartitions }),
	AdaptiveEnabled:            define("true", parseBool, func(v *Values) *bool { return &v.Adaptive }),
	CoalescePartitionsEnabled:  define("true", parseBool, func(v *Values) *bool { return &v.CoalescePartitions }),
	AutoBroadcastJoinThreshold: define("10MB", parseBytes, func(v *Values) *int64 { return &v.BroadcastThreshold }),
	ANSIEnabled:                define("true", parseBool, func(v *Values) *bool { return &v.ANSI }),
	SessionTimeZone:            define("UTC", calendar.LoadZone, func(v *Values) **time.Location { return &v.Zone }),
	SnakeCase:                  define("false", parseBool, func(v *Values) *bool { return &v.SnakeCase }),
	LocalDir:                   defineFunc(os.TempDir, parsePath, func(v *Values) *string { return &v.LocalDir }),
	TempDiskLimit:              define("256GB", parsePositiveBytes, func(v *Values) *int64 { return &v.TempDiskLimit }),
	MemoryLimit:                defineFunc(halfOfMemory, parsePositiveBytes, func(v *Values) *int64 { return &v.MemoryLimit }),
	Threads:                    defineFunc(processors, countUpTo(4096), func(v *Values) *int { return &v.Threads }),
	BatchRows:                  define("4096", countUpTo(1<<20), func(v *Values) *int { return &v.BatchRows }),
	MaxPartitionBytes:          define("128MB", parsePositiveBytes, func(v *Values) *int64 { return &v.MaxPartitionBytes }),
	MaxRecordsPerFile:          define("0", parseWhole, func(v *Values) *int { return &v.MaxRecordsPerFile }),
	ExcludedRules:              define("", parseList, func(v *Values) *[]string { return &v.ExcludedRules }),
	Executable:                 define("", parseText, func(v *Values) *string { return &v.Executable }),
	PythonVersion:              define("", parseText, func(v *Values) *string { return &v.PythonVersion }),
	PartitionOverwriteMode:     define("STATIC", parseOverwriteMode, func(v *Values) *bool { return &v.DynamicOverwrite }),
	WarehouseDir:               define("spark-warehouse", parsePath, func(v *Values) *string { return &v.WarehouseDir }),
	SQLOnFiles:                 define("true", parseBool, func(v *Values) *bool { return &v.SQLOnFiles }),
	GuardsRetention:            define("true", parseBool, func(v *Values) *bool { return &v.GuardsRetention }),
	RawStrings:                 define("false", parseBool, func(v *Values) *bool { return &v.RawStrings }),
	RecursionLevelLimit:        define("100", parseWhole, func(v *Values) *int { return &v.RecursionLevels }),
	RecursionRowLimit:          define("1000000", parseWhole, func(v *Values) *int { return &v.RecursionRows }),
}

func keys() []string { return slices.Sorted(maps.Keys(known)) }

func processors() string { return strconv.Itoa(runtime.GOMAXPROCS(0)) }

var halfOfMemory = sync.OnceValue(func() string {
	available := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := provider(); err == nil {
			available = min(available, limit)
		}
	}
	return strconv.FormatUint(available/2, 10)
})

// With returns the values with some keys set.
func (v Values) With(texts map[string]string) (Values, error) {
	for key, text := range texts {
		if setting, ok := known[key]; ok {
			if err := setting.parse(&v, text); err != nil {
				return v, errs.New("INVALID_CONF_VALUE", "%q is not a valid value for %s: %w", text, key, err)
			}
		}
	}
	return v, nil
}
