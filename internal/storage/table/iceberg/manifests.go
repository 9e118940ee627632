package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"
)

// manifestCountKey is in the summaries of Gleed's snapshots, as nothing in a manifest list shows that it is whole.
const manifestCountKey = metricPrefix + "numManifests"

// manifests returns those of a snapshot.
func (s Site) manifests(of *table.Snapshot) ([]iceberg.ManifestFile, error) {
	manifests, err := of.Manifests(&fileIO{Site: s})
	summary := lo.FromPtr(of.Summary).Properties
	switch recorded := summary.GetInt(manifestCountKey, 0); {
	case err != nil:
	case len(manifests) < recorded:
		err = fmt.Errorf("it lists %d of its %d manifests", len(manifests), recorded)
	case len(manifests) == 0 && summary.GetInt("total-data-files", 0) > 0:
		err = errors.New("it lists no manifest, though the snapshot has files")
	}
	return manifests, corrupt(lo.CoalesceOrEmpty(of.ManifestList, s.Home), err)
}

// entries returns those of a manifest's files that are in the table.
func (s Site) entries(m iceberg.ManifestFile) (entries []iceberg.ManifestEntry, err error) {
	for entry, err := range m.Entries(&fileIO{Site: s}, true) {
		if err != nil {
			return nil, corrupt(m.FilePath(), err)
		}
		entries = append(entries, entry)
	}
	if len(entries) < liveFiles(m) {
		return nil, corrupt(m.FilePath(), fmt.Errorf("it has %d of its %d files", len(entries), liveFiles(m)))
	}
	return entries, nil
}

func isOfData(m iceberg.ManifestFile, _ int) bool {
	return m.ManifestContent() == iceberg.ManifestContentData
}

func liveFiles(m iceberg.ManifestFile) int { return int(m.AddedDataFiles() + m.ExistingDataFiles()) }

func countDataFiles(manifests []iceberg.ManifestFile) int {
	return lo.SumBy(lo.Filter(manifests, isOfData), liveFiles)
}

// hasCounts reports whether all the manifests say how many files they have, which those of version 1 need not.
func hasCounts(manifests []iceberg.ManifestFile) bool {
	return lo.EveryBy(manifests, func(m iceberg.ManifestFile) bool {
		return m.AddedDataFiles() >= 0 && m.ExistingDataFiles() >= 0
	})
}

var avroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// withAvroNames renames the partition fields whose names Avro does not allow, such as those with a space or of a nested field.
// iceberg-go cannot write a manifest for them otherwise, and readers find them there by their ids.
func withAvroNames(metadata table.Metadata) (table.Metadata, error) {
	isRenamed := false
	specs := lo.Map(metadata.PartitionSpecs(), func(spec iceberg.PartitionSpec, _ int) iceberg.PartitionSpec {
		var fields []iceberg.PartitionField
		for _, f := range spec.Fields() {
			if !avroName.MatchString(f.Name) {
				f.Name, isRenamed = fmt.Sprint("_partition_", f.FieldID), true
			}
			fields = append(fields, f)
		}
		return iceberg.NewPartitionSpecID(spec.ID(), fields...)
	})
	if !isRenamed {
		return metadata, nil
	}
	// No update renames the fields of a spec that is in use.
	var keys map[string]json.RawMessage
	content, err := json.Marshal(metadata)
	if err == nil {
		err = json.Unmarshal(content, &keys)
	}
	if err == nil {
		keys["partition-specs"], err = json.Marshal(specs)
	}
	if err == nil {
		content, err = json.Marshal(keys)
	}
	if err != nil {
		return nil, err
	}
	return table.ParseMetadataBytes(content)
}

// withEmptyBounds gives an empty bound to each partition field of text or bytes that lacks one. iceberg-go writes the empty
// string as no bound, which readers take to mean that the field is always null, and so they would skip the manifest.
func withEmptyBounds(metadata table.Metadata, manifests []iceberg.ManifestFile) []iceberg.ManifestFile {
	schema := metadata.CurrentSchema()
	return lo.Map(manifests, func(m iceberg.ManifestFile, _ int) iceberg.ManifestFile {
		spec, summaries := metadata.PartitionSpecByID(int(m.PartitionSpecID())), m.Partitions()
		if spec == nil || spec.NumFields() != len(summaries) {
			return m
		}
		isMended := false
		for i, f := range spec.PartitionType(schema).FieldList {
			canBeEmpty := f.Type == iceberg.StringType{} || f.Type == iceberg.BinaryType{}
			if s := &summaries[i]; canBeEmpty && s.LowerBound == nil {
				s.LowerBound, s.UpperBound, isMended = &[]byte{}, cmp.Or(s.UpperBound, &[]byte{}), true
			}
		}
		if !isMended {
			return m
		}
		return iceberg.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
			Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Partitions(summaries).
			AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
			AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
	})
}
