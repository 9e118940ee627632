package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// From these versions on, a protocol lists its features by name.
const listingReader, listingWriter = 3, 7

type protocol struct {
	Reader         int      `json:"minReaderVersion"`
	Writer         int      `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

// The features that the code refers to.
const (
	appendOnly        = "appendOnly"
	invariants        = "invariants"
	checkConstraints  = "checkConstraints"
	changeDataFeed    = "changeDataFeed"
	generatedColumns  = "generatedColumns"
	columnMapping     = "columnMapping"
	identityColumns   = "identityColumns"
	columnDefaults    = "allowColumnDefaults"
	deletionVectors   = "deletionVectors"
	timestampNTZ      = "timestampNtz"
	v2Checkpoint      = "v2Checkpoint"
	inCommitTimestamp = "inCommitTimestamp"
	typeWidening      = "typeWidening"
	variantType       = "variantType"
	variantShredding  = "variantShredding"
	materializedKeys  = "materializePartitionColumns"

	// previewSuffix ends the name under which some features were first released.
	previewSuffix = "-preview"
)

type versions struct{ reader, writer int }

// features has those that Gleed reads and writes, with the lowest versions that have them.
var features = map[string]versions{
	appendOnly:                       {1, 2},
	invariants:                       {1, 2},
	checkConstraints:                 {1, 3},
	changeDataFeed:                   {1, 4},
	generatedColumns:                 {1, 4},
	columnMapping:                    {2, 5},
	identityColumns:                  {1, 6}, // so long as no column is one
	columnDefaults:                   {1, listingWriter},
	"domainMetadata":                 {1, listingWriter},
	inCommitTimestamp:                {1, listingWriter},
	materializedKeys:                 {1, listingWriter},
	deletionVectors:                  {listingReader, listingWriter},
	timestampNTZ:                     {listingReader, listingWriter},
	v2Checkpoint:                     {listingReader, listingWriter},
	"vacuumProtocolCheck":            {listingReader, listingWriter},
	typeWidening:                     {listingReader, listingWriter},
	typeWidening + previewSuffix:     {listingReader, listingWriter},
	variantType:                      {listingReader, listingWriter},
	variantType + previewSuffix:      {listingReader, listingWriter},
	variantShredding:                 {listingReader, listingWriter},
	variantShredding + previewSuffix: {listingReader, listingWriter},
}

// names returns the features that the protocol lists, or that its version implies.
func (p *protocol) names() []string {
	if p.Writer >= listingWriter {
		return lo.Union(p.WriterFeatures, p.ReaderFeatures)
	}
	return lo.Filter(slices.Sorted(maps.Keys(features)), func(name string, _ int) bool {
		return features[name].writer <= p.Writer && features[name].reader <= p.Reader
	})
}

func (p *protocol) has(feature string) bool {
	if feature == columnMapping && p.Reader == features[columnMapping].reader {
		return true
	}
	return lo.Some(p.names(), []string{feature, feature + previewSuffix})
}

func unknownFeatures(names []string) string {
	return strings.Join(lo.Reject(names, func(name string, _ int) bool { return lo.HasKey(features, name) }), ", ")
}

func (p *protocol) checkReadable(location string) error {
	switch unknown := unknownFeatures(p.ReaderFeatures); {
	case p.Reader < 1 || p.Reader > listingReader:
		return errs.New("DELTA_INVALID_PROTOCOL_VERSION", "cannot read %s: it needs reader version %d, and Gleed has 1 to %d",
			location, p.Reader, listingReader)
	case unknown != "":
		return errs.New("DELTA_UNSUPPORTED_FEATURES_FOR_READ", "cannot read %s: it needs features that Gleed lacks: %s",
			location, unknown)
	}
	return nil
}

func (p *protocol) checkWritable(location string) error {
	switch unknown := unknownFeatures(p.WriterFeatures); {
	case p.Writer < 1 || p.Writer > listingWriter:
		return errs.New("DELTA_INVALID_PROTOCOL_VERSION", "cannot change %s: it needs writer version %d, and Gleed has 1 to %d",
			location, p.Writer, listingWriter)
	case unknown != "":
		return unwritable(location, unknown)
	}
	return nil
}

func unwritable(location, what string) error {
	return errs.New("DELTA_UNSUPPORTED_FEATURES_FOR_WRITE",
		"cannot change %s: it needs features that Gleed lacks for writing: %s", location, what)
}

// serving returns the lowest protocol that has some features and versions, and all that p has. For a new table, p is nil.
func (p *protocol) serving(needed []string, reader, writer int) *protocol {
	next := &protocol{Reader: max(reader, 1), Writer: max(writer, 2)}
	if p != nil {
		needed = lo.Reject(needed, func(name string, _ int) bool { return p.has(name) })
		if len(needed) == 0 && reader <= p.Reader && writer <= p.Writer {
			return p
		}
		// An earlier version of the table may have used any feature that it could.
		needed = append(p.names(), needed...)
		next.Reader, next.Writer = max(next.Reader, p.Reader), max(next.Writer, p.Writer)
	}
	for _, name := range needed {
		next.Reader, next.Writer = max(next.Reader, features[name].reader), max(next.Writer, features[name].writer)
	}
	if next.Reader < listingReader && next.Writer < listingWriter {
		return next
	}
	next.Writer, next.WriterFeatures = listingWriter, append([]string{}, lo.Uniq(needed)...)
	if next.Reader > 1 {
		next.Reader = listingReader
		next.ReaderFeatures = lo.Filter(next.WriterFeatures, func(name string, _ int) bool { return features[name].reader > 1 })
	}
	return next
}

// neededFeatures returns those that a definition uses.
func neededFeatures(root *field, p properties) []string {
	uses := map[string]bool{
		appendOnly:        p.flag(isAppendOnly),
		checkConstraints:  len(p.checks()) > 0,
		changeDataFeed:    p.flag(hasChangeFeed),
		columnMapping:     p.mappingMode() != unmapped,
		deletionVectors:   p.flag(hasDeletionVectors),
		v2Checkpoint:      p.text(checkpointPolicy) == "v2",
		inCommitTimestamp: p.flag(hasCommitTimes),
		typeWidening:      p.flag(widensTypes),
		variantShredding:  p.flag(shredsVariants),
		variantType:       p.flag(shredsVariants) || root.declared().Type.Contains(types.KindVariant),
		timestampNTZ:      root.declared().Type.Contains(types.KindTimestampNTZ),
	}
	for _, f := range root.all() {
		uses[invariants] = uses[invariants] || f.notNull || f.has(invariantKey)
		uses[generatedColumns] = uses[generatedColumns] || f.has(generationKey)
		uses[columnDefaults] = uses[columnDefaults] || f.has(defaultKey)
		uses[typeWidening] = uses[typeWidening] || f.has(typeChangesKey)
	}
	return slices.Sorted(maps.Keys(lo.PickByValues(uses, []bool{true})))
}
