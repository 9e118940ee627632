package delta

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// properties is a table's configuration.
type properties map[string]string

const (
	isAppendOnly       = "delta.appendOnly"
	hasChangeFeed      = "delta.enableChangeDataFeed"
	hasDeletionVectors = "delta.enableDeletionVectors"
	hasCommitTimes     = "delta.enableInCommitTimestamps"
	widensTypes        = "delta.enableTypeWidening"
	shredsVariants     = "delta.enableVariantShredding"
	mappingMode        = "delta.columnMapping.mode"
	checkpointInterval = "delta.checkpointInterval"
	checkpointPolicy   = "delta.checkpointPolicy"
	statsAsJSON        = "delta.checkpoint.writeStatsAsJson"
	statsAsStruct      = "delta.checkpoint.writeStatsAsStruct"
	logCleanup         = "delta.enableExpiredLogCleanup"
	logRetention       = "delta.logRetentionDuration"
	fileRetention      = "delta.deletedFileRetentionDuration"
	txnRetention       = "delta.setTransactionRetentionDuration"
	indexedColumns     = "delta.dataSkippingNumIndexedCols"
	statsColumns       = "delta.dataSkippingStatsColumns"
	compressionCodec   = "delta.parquet.compression.codec"

	// These are requests for a protocol, and are not stored.
	minReader     = "delta.minReaderVersion"
	minWriter     = "delta.minWriterVersion"
	featurePrefix = "delta.feature."

	// Users do not set these.
	checkPrefix      = "delta.constraints."
	maxColumnID      = "delta.columnMapping.maxColumnId"
	commitTimesSince = "delta.inCommitTimestampEnablementVersion"
	firstCommitTime  = "delta.inCommitTimestampEnablementTimestamp"
)

// The modes of column mapping.
const unmapped, byName, byID = "none", "name", "id"

// domain is the values that a property may have.
type domain struct {
	description string
	has         func(value string) bool
}

func oneOf(values ...string) domain {
	has := func(v string) bool { return slices.Contains(values, strings.ToLower(v)) }
	return domain{"one of " + strings.Join(values, ", "), has}
}

func between(low, high int64) domain {
	return domain{fmt.Sprintf("a whole number from %d to %d", low, high), func(v string) bool {
		n, err := strconv.ParseInt(v, 10, 64)
		return err == nil && low <= n && n <= high
	}}
}

var (
	booleans  = oneOf("true", "false")
	texts     = domain{"text", func(string) bool { return true }}
	durations = domain{"a length of time without months or years, such as 'interval 7 days'", func(v string) bool {
		_, ok := parseDuration(v)
		return ok
	}}
)

type rule struct {
	domain
	byDefault string
}

var rules = map[string]rule{
	isAppendOnly:       {booleans, "false"},
	hasChangeFeed:      {booleans, "false"},
	hasDeletionVectors: {booleans, "false"},
	hasCommitTimes:     {booleans, "false"},
	widensTypes:        {booleans, "false"},
	shredsVariants:     {booleans, "false"},
	mappingMode:        {oneOf(unmapped, byName, byID), unmapped},
	checkpointInterval: {between(1, math.MaxInt32), "10"},
	checkpointPolicy:   {oneOf("classic", "v2"), "classic"},
	statsAsJSON:        {booleans, "true"},
	statsAsStruct:      {booleans, "false"},
	logCleanup:         {booleans, "true"},
	logRetention:       {durations, "30 days"},
	fileRetention:      {durations, "7 days"},
	txnRetention:       {durations, ""},
	indexedColumns:     {between(-1, math.MaxInt32), "32"},
	statsColumns:       {texts, ""},
	compressionCodec:   {oneOf("uncompressed", "none", "snappy", "gzip", "lz4", "lz4_raw", "zstd"), ""},
	minReader:          {between(1, listingReader), ""},
	minWriter:          {between(1, listingWriter), ""},

	// These only advise other engines.
	"delta.autoOptimize.autoCompact":    {domain: texts},
	"delta.autoOptimize.optimizeWrite":  {domain: booleans},
	"delta.checkpointRetentionDuration": {domain: durations},
	"delta.isolationLevel":              {domain: oneOf("serializable", "writeserializable")},
	"delta.parquet.format.version":      {domain: texts},
	"delta.randomizeFilePrefixes":       {domain: booleans},
	"delta.randomPrefixLength":          {domain: between(1, math.MaxInt32)},
	"delta.targetFileSize":              {domain: texts},
	"delta.tuneFileSizesForRewrites":    {domain: booleans},
}

// canonicalKey spells a property as the protocol does.
func canonicalKey(key string) string {
	known, _ := lo.FindKeyBy(rules, func(name string, _ rule) bool { return strings.EqualFold(name, key) })
	return cmp.Or(known, key)
}

// validateProperty takes a canonical key.
func validateProperty(key, value string) error {
	r, isKnown := rules[key]
	switch {
	case isKnown && !r.has(value):
		return errs.New("DELTA_INVALID_PROPERTY_VALUE", "%s must be %s, and is %q", key, r.description, value)
	case isKnown || !strings.HasPrefix(strings.ToLower(key), "delta."):
		return nil
	case strings.HasPrefix(key, checkPrefix):
		return errs.New("DELTA_CANNOT_MODIFY_TABLE_PROPERTY", "cannot set %s: use ALTER TABLE ... ADD CONSTRAINT", key)
	}
	return errs.New("DELTA_UNKNOWN_CONFIGURATION", "Gleed cannot set the property %s.%s",
		key, errs.Suggest(key, slices.Sorted(maps.Keys(rules))))
}

// text returns a property in lower case, or its default if another writer has left a value that means nothing.
func (p properties) text(key string) string {
	if value, isSet := p[key]; isSet && rules[key].has(value) {
		return strings.ToLower(value)
	}
	return rules[key].byDefault
}

func (p properties) flag(key string) bool { return p.text(key) == "true" }

func (p properties) mappingMode() string { return p.text(mappingMode) }

func (p properties) number(key string) int64 {
	n, _ := strconv.ParseInt(p.text(key), 10, 64)
	return n
}

// counter returns a number that only writers set, or 0.
func (p properties) counter(key string) int64 {
	n, _ := strconv.ParseInt(p[key], 10, 64)
	return n
}

// forever is longer than any table has existed.
const forever = 100 * 365 * day

// duration returns a retention. One that cannot be read is forever, so that nothing is deleted by a guess.
func (p properties) duration(key string) time.Duration {
	if d, ok := parseDuration(lo.ValueOr(p, key, rules[key].byDefault)); ok {
		return d
	}
	return forever
}

func parseDuration(text string) (time.Duration, bool) {
	c, ok := valuetext.ParseCalendar([]byte(text))
	micros := float64(c.Days)*calendar.MicrosPerDay + float64(c.Micros)
	return time.Duration(min(micros, float64(forever.Microseconds()))) * time.Microsecond, ok && c.Months == 0 && micros >= 0
}

func (p properties) compression() *string { return lo.EmptyableToPtr(p.text(compressionCodec)) }

// checks returns the CHECK constraints by their names.
func (p properties) checks() map[string]string {
	checks := map[string]string{}
	for key, condition := range p {
		if name, ok := strings.CutPrefix(key, checkPrefix); ok {
			checks[name] = condition
		}
	}
	return checks
}

var listItem = regexp.MustCompile("(?:`[^`]*`|[^,`])+")

// statsPaths returns the columns and fields that delta.dataSkippingStatsColumns names.
func (p properties) statsPaths() [][]string {
	return lo.Map(listItem.FindAllString(p[statsColumns], -1), func(item string, _ int) []string {
		parts, _, err := types.SplitName(strings.TrimSpace(item))
		if err != nil {
			return []string{item}
		}
		return parts
	})
}
