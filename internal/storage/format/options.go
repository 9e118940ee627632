package format

import (
	"crypto/tls"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// Options are a dataset's options, each named after its function in package io. Nil means not given.
type Options struct {
	Schema, Sep, Encoding, Mode, Compression *string
	Header                                   *bool
	SingleFile                               bool

	// Every format takes these.
	PartitionBy, Paths []string
	MaxRecordsPerFile  *int
	BasePath           *string

	// FromFolders has the partition columns of a read, which Fields leaves out.
	FromFolders []string

	// These are for text.
	Quote, Escape, Comment, NullValue, DecimalMark, DateFormat, TimestampFormat, ParseMode *string
	SkipRows                                                                               *int
	MultiLine, IgnoreNullFields                                                            *bool
	EscapeFormulas                                                                         bool

	// These are for Avro.
	AvroSchema, RecordName, RecordNamespace *string

	NullValues []string
	// DroppedNullValues has the texts of NullValue that a later one replaced.
	DroppedNullValues []string

	ReplaceWhere *string
	Key          []string
	// These are for Delta Lake and Iceberg.
	VersionAsOf, ChangeFeed *int64
	TimestampAsOf           *time.Time
	MergeSchema             bool
	Txn                     *Txn
	Streaming
	Kafka
	// FileID, if set, is the part of the names of a write's files that is otherwise random.
	FileID string
	// Format is for SaveAsTable.
	Format *string
	// Missing has, by a column's name, its value in the Parquet files that lack it.
	Missing map[string]*vector.Vector
	// MayLackColumns is set for a table, whose older files do not have the columns that were added to it.
	MayLackColumns bool
	// Writer points to what that option supplied, which may be nil.
	Writer *io.Writer
	// Origin is what the option FS or Reader supplied.
	Origin store.Origin
}

// Streaming has the options that only ReadStream takes.
type Streaming struct {
	MaxFilesPerTrigger, MaxOffsetsPerTrigger *int
	StartingVersion                          *int64
	SkipChangeCommits                        bool
}

// Kafka has the options of a topic.
type Kafka struct {
	StartingOffsets *string
	FailOnDataLoss  *bool
	IncludeHeaders  bool
	TLS             *tls.Config
	SASL            *SASL
	// WasReached is set for the batches of a stream, which has checked the brokers at its start.
	WasReached bool
}

// SASL is the option of that name.
type SASL struct{ Mechanism, User, Password string }

// Txn is the option of that name.
type Txn struct {
	App     string
	Version int64
}

// Allow fails if an option was given that is not among names. use says what is being done: "reading Parquet".
// The options that every write takes are allowed if Mode is, and otherwise those that every read takes.
func (o Options) Allow(use string, names ...string) error {
	if slices.Contains(names, "Mode") {
		names = append(slices.Clip(names), "PartitionBy", "MaxRecordsPerFile", "ReplaceWhere", "Writer")
	} else {
		names = append(slices.Clip(names), "Paths", "BasePath")
	}
	return o.AllowOnly(use, names...)
}

// AllowOnly is Allow without the options that all files take.
func (o Options) AllowOnly(use string, names ...string) error {
	for _, option := range []struct {
		name  string
		given bool
	}{
		{"NullValues", o.NullValues != nil}, {"ReplaceWhere", o.ReplaceWhere != nil}, {"Key", o.Key != nil},
		{"VersionAsOf", o.VersionAsOf != nil}, {"TimestampAsOf", o.TimestampAsOf != nil}, {"ChangeFeed", o.ChangeFeed != nil},
		{"MergeSchema", o.MergeSchema}, {"Txn", o.Txn != nil},
		{"MaxFilesPerTrigger", o.MaxFilesPerTrigger != nil}, {"MaxOffsetsPerTrigger", o.MaxOffsetsPerTrigger != nil},
		{"StartingVersion", o.StartingVersion != nil}, {"SkipChangeCommits", o.SkipChangeCommits},
		{"StartingOffsets", o.StartingOffsets != nil}, {"FailOnDataLoss", o.FailOnDataLoss != nil},
		{"IncludeHeaders", o.IncludeHeaders}, {"TLS", o.TLS != nil}, {"SASL", o.SASL != nil},
		{"Writer", o.Writer != nil}, {"Format", o.Format != nil},
		{"Quote", o.Quote != nil}, {"Escape", o.Escape != nil}, {"Comment", o.Comment != nil}, {"NullValue", o.NullValue != nil},
		{"DecimalMark", o.DecimalMark != nil}, {"DateFormat", o.DateFormat != nil}, {"TimestampFormat", o.TimestampFormat != nil},
		{"ParseMode", o.ParseMode != nil}, {"SkipRows", o.SkipRows != nil}, {"EscapeFormulas", o.EscapeFormulas},
		{"MultiLine", o.MultiLine != nil}, {"IgnoreNullFields", o.IgnoreNullFields != nil},
		{"AvroSchema", o.AvroSchema != nil}, {"RecordName", o.RecordName != nil}, {"RecordNamespace", o.RecordNamespace != nil},
		{"Schema", o.Schema != nil}, {"Header", o.Header != nil}, {"Sep", o.Sep != nil}, {"Encoding", o.Encoding != nil},
		{"Mode", o.Mode != nil}, {"Compression", o.Compression != nil}, {"SingleFile", o.SingleFile},
		{"PartitionBy", o.PartitionBy != nil}, {"MaxRecordsPerFile", o.MaxRecordsPerFile != nil}, {"Paths", o.Paths != nil}, {"BasePath", o.BasePath != nil},
	} {
		if option.given && !slices.Contains(names, option.name) {
			return errs.New("INVALID_OPTIONS", "the option %s does not apply to %s, which takes %s", option.name, use, strings.Join(names, ", "))
		}
	}
	return nil
}

// Nulls returns the texts that stand for null. A write uses the first.
func (o Options) Nulls() []string {
	if o.NullValue == nil {
		return o.NullValues
	}
	return append([]string{*o.NullValue}, o.NullValues...)
}

// Warn logs what is likely to be a mistake.
func (o Options) Warn(env *runenv.Env) {
	if dropped := lo.Without(o.DroppedNullValues, o.Nulls()...); len(dropped) > 0 {
		env.Logger.WarnContext(env.Ctx,
			"NullValue was given more than once, and only the last counts: use NullValues for several",
			"ignored", dropped)
	}
}

// Or returns an option's value, or fallback if it was not given.
func Or[T any](option *T, fallback T) T {
	if option == nil {
		return fallback
	}
	return *option
}

// Fields parses the Schema option. It returns nil if there is none, or if it says nothing of the files.
func (o Options) Fields() ([]types.Field, error) {
	if o.Schema == nil {
		return nil, nil
	}
	fields, err := types.ParseSchema(*o.Schema)
	if err != nil {
		return nil, err
	}
	inFolders := fileschema.Match(types.Names(fields), o.FromFolders)
	stored := lo.Filter(fields, func(_ types.Field, i int) bool { return inFolders[i] < 0 })
	if len(stored) == 0 && o.FromFolders != nil {
		stored = nil
	}
	return stored, fileschema.CheckDistinct(fields)
}
