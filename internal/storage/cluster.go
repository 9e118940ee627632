package storage

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/avro"
	"github.com/gleed/gleed/internal/storage/store"
)

// ForSpark is a dataset as Spark's own readers and writers take it, with Gleed's defaults spelled out.
type ForSpark struct {
	Format      string
	Paths       []string
	Options     map[string]string
	Schema      *string
	Mode        string
	PartitionBy []string
}

// Described is the source or sink of a dataset.
type Described interface {
	ForSpark(env *runenv.Env, writing bool) (ForSpark, error)
}

// ForSpark implements Described.
func (d Dataset) ForSpark(env *runenv.Env, writing bool) (s ForSpark, err error) {
	switch {
	case d.kind.IsVersioned():
		return d.tableForSpark(writing)
	case d.kind == Kafka:
		return d.topicForSpark()
	}
	o := d.options
	if err := d.checkForSpark(env, writing); err != nil {
		return s, err
	}
	s = ForSpark{Format: string(d.kind), Schema: o.Schema, PartitionBy: o.PartitionBy, Options: sparkDefaults(d.kind, writing, o)}
	if writing {
		save, err := format.NewSave(env, store.Redact(d.path), o)
		if err != nil {
			return s, err
		}
		s.Mode = save.Mode
	}
	for _, path := range append([]string{d.path}, o.Paths...) {
		if path, err = ClusterPath(path); err != nil {
			return s, err
		}
		s.Paths = append(s.Paths, path)
	}
	for name, value := range map[string]*string{
		"sep": o.Sep, "encoding": o.Encoding, "compression": o.Compression, "quote": o.Quote, "escape": o.Escape, "comment": o.Comment,
		"dateFormat": o.DateFormat, "timestampFormat": o.TimestampFormat, "mode": o.ParseMode,
		"avroSchema": o.AvroSchema, "recordName": o.RecordName, "recordNamespace": o.RecordNamespace,
	} {
		if value != nil {
			s.Options[name] = *value
		}
	}
	for name, value := range map[string]*bool{"header": o.Header, "multiLine": o.MultiLine, "ignoreNullFields": o.IgnoreNullFields} {
		if value != nil {
			s.Options[name] = strconv.FormatBool(*value)
		}
	}
	if codec, isAlias := avro.CodecAliases[strings.ToLower(s.Options["compression"])]; isAlias && d.kind == Avro {
		s.Options["compression"] = codec
	}
	if nulls := o.Nulls(); len(nulls) > 0 {
		s.Options["nullValue"] = nulls[0]
	}
	o.Warn(env)
	if o.MaxRecordsPerFile != nil {
		s.Options["maxRecordsPerFile"] = strconv.Itoa(*o.MaxRecordsPerFile)
	}
	if s.Mode == store.OverwritePartitions {
		s.Mode, s.Options["partitionOverwriteMode"] = store.Overwrite, "dynamic"
	}
	if o.BasePath != nil {
		s.Options["basePath"], err = ClusterPath(*o.BasePath)
	}
	return s, err
}

func sparkDefaults(kind Kind, writing bool, o format.Options) map[string]string {
	const wallClock = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"
	switch quote := format.Or(o.Quote, `"`); {
	case kind == CSV && writing:
		return map[string]string{
			"header": "true", "escape": quote, "ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false",
			"timestampFormat": wallClock + "XXX", "timestampNTZFormat": wallClock,
		}
	case kind == CSV:
		return map[string]string{"header": "true", "escape": quote, "inferSchema": "true", "multiLine": "true", "mode": "FAILFAST"}
	case kind == JSON && writing:
		return map[string]string{"timestampFormat": wallClock + "XXX", "timestampNTZFormat": wallClock}
	case kind == JSON:
		return map[string]string{"mode": "FAILFAST"}
	case kind == Parquet && !writing:
		return map[string]string{"mergeSchema": "true"}
	}
	return map[string]string{}
}

func (d Dataset) checkForSpark(env *runenv.Env, writing bool) (err error) {
	o := d.options
	for _, limit := range []struct {
		applies bool
		remedy  string
	}{
		{d.kind == "", errNoFormat.Error()},
		{o.Origin != nil, "an fs.FS or io.Reader exists only in this process. Copy its files to storage that the cluster reads"},
		{d.kind == Arrow, "Spark has no Arrow file format. Use Parquet"},
		{o.ReplaceWhere != nil,
			"Spark has no ReplaceWhere for folders. Mode(OverwritePartitions) replaces the partitions that get rows"},
		{len(lo.Uniq(o.Nulls())) > 1, "Spark takes one NullValue. Read the columns as strings, and use Replace or TryCast"},
		{d.kind == Text && o.Encoding != nil, "Spark reads text as UTF-8. Convert the file with the embedded engine"},
		{o.SingleFile, "Spark has no SingleFile. Coalesce(1) gives a folder with one part"},
		{o.SkipRows != nil || o.DecimalMark != nil || o.EscapeFormulas, "Spark has no SkipRows, DecimalMark or EscapeFormulas. Convert the file with the embedded engine"},
	} {
		if limit.applies {
			return errs.New("UNSUPPORTED_FEATURE", "a cluster cannot use %s: %s", d, limit.remedy)
		}
	}
	// Making a reader or writer checks the options.
	if writing {
		if d.kind == Avro {
			o.AvroSchema = nil // Only the cluster knows the columns that it must fit.
		}
		_, err = writers[d.kind](env, store.Redact(d.path), o, []types.Field{{Name: "any", Type: types.String}})
	} else {
		_, err = readers[d.kind](o)
	}
	return err
}

// ClusterPath anchors a relative path here, and not in whatever folder the server runs in.
func ClusterPath(path string) (string, error) {
	scheme, rest, isURL := strings.Cut(path, "://")
	switch {
	case path == "":
		return "", errs.New("INVALID_EMPTY_LOCATION", "the path is empty")
	case !isURL:
		if strings.HasPrefix(path, "/") {
			return path, nil
		}
		return filepath.Abs(path)
	case store.Redact(path) != path:
		return "", errs.New("UNSUPPORTED_FEATURE", "a cluster has its own endpoints and keys: give %s without them", store.Redact(path))
	case scheme == "s3":
		return "s3a://" + rest, nil
	}
	return path, nil
}
