package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"
)

// commitsPerManifest is how many manifests Iceberg lets gather before it merges them.
const commitsPerManifest = 100

const formatVersion, dayID, dayPartitionID = 2, 5, 1000

var (
	icebergSchema = iceberg.NewSchema(0,
		iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}},
		iceberg.NestedField{ID: 2, Name: "customer", Type: iceberg.Int64Type{}},
		iceberg.NestedField{ID: 3, Name: "cents", Type: iceberg.Int64Type{}},
		iceberg.NestedField{ID: 4, Name: "note", Type: iceberg.StringType{}},
		iceberg.NestedField{ID: dayID, Name: "day", Type: iceberg.Int32Type{}})
	icebergSpec = iceberg.NewPartitionSpec(iceberg.PartitionField{
		SourceIDs: []int{dayID}, FieldID: dayPartitionID, Name: "day", Transform: iceberg.IdentityTransform{},
	})
)

// idOf returns a commit's snapshot id, which is also its sequence number.
func idOf(commit int) int64 { return int64(commit) + 1 }

func listOf(folder string, commit int) string {
	return fmt.Sprintf("%s/metadata/snap-%d.avro", folder, idOf(commit))
}

// writeIceberg records every snapshot, but writes the manifest list of only the last, as a read of the table opens no other.
func (h *history) writeIceberg(folder string) error {
	runs := lo.Chunk(lo.Range(h.commits), commitsPerManifest)
	manifests, err := lo.MapErr(runs, func(commits []int, _ int) (iceberg.ManifestFile, error) {
		return h.writeManifest(folder, commits)
	})
	if err != nil {
		return err
	}
	var list bytes.Buffer
	last := h.commits - 1
	err = iceberg.WriteManifestList(formatVersion, &list, idOf(last), new(idOf(last-1)), new(idOf(last)), 0, manifests)
	if err != nil {
		return err
	}
	metadata, err := h.icebergMetadata(folder)
	if err != nil {
		return err
	}
	for path, content := range map[string][]byte{
		listOf(folder, last): list.Bytes(), folder + "/metadata/v1.metadata.json": metadata,
	} {
		if err := writeFile(path, content); err != nil {
			return err
		}
	}
	return h.writeFiles(folder + "/data")
}

func (v values) byFieldID() map[int][]byte {
	encode := func(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	return map[int][]byte{1: encode(v.ID), 2: encode(v.Customer), 3: encode(v.Cents), 4: []byte(v.Note)}
}

func (h *history) writeManifest(folder string, commits []int) (iceberg.ManifestFile, error) {
	low, high := h.low.byFieldID(), h.high.byFieldID()
	each := func(n int64) map[int]int64 { return lo.MapValues(low, func([]byte, int) int64 { return n }) }
	var entries []iceberg.ManifestEntry
	for _, file := range lo.RangeFrom(commits[0]*filesPerCommit, len(commits)*filesPerCommit) {
		partition := map[int]any{dayPartitionID: int32(file / filesPerDay)}
		builder, err := iceberg.NewDataFileBuilder(icebergSpec, iceberg.EntryContentData, folder+"/data/"+nameOf(file),
			iceberg.ParquetFile, partition, nil, nil, rowsPerFile, int64(len(h.content)))
		if err != nil {
			return nil, err
		}
		builder.ValueCounts(each(rowsPerFile)).NullValueCounts(each(0)).LowerBoundValues(low).UpperBoundValues(high)
		id := idOf(file / filesPerCommit)
		entries = append(entries, iceberg.NewManifestEntry(iceberg.EntryStatusEXISTING, &id, &id, &id, builder.Build()))
	}
	var content bytes.Buffer
	path := fmt.Sprintf("%s/metadata/manifest-%d.avro", folder, commits[0])
	manifest, err := iceberg.WriteManifest(path, &content, formatVersion, icebergSpec, icebergSchema, idOf(h.commits-1), entries)
	if err != nil {
		return nil, err
	}
	return manifest, writeFile(path, content.Bytes())
}

func (h *history) icebergMetadata(folder string) ([]byte, error) {
	empty, err := table.NewMetadata(icebergSchema, &icebergSpec, table.UnsortedSortOrder, folder, nil)
	if err != nil {
		return nil, err
	}
	var keys map[string]any
	if err := json.Unmarshal(lo.Must(json.Marshal(empty)), &keys); err != nil {
		return nil, err
	}
	keys["snapshots"] = lo.Times(h.commits, func(commit int) table.Snapshot {
		files := (commit + 1) * filesPerCommit
		counts := lo.MapValues(map[string]int{
			"added-data-files": filesPerCommit, "added-records": filesPerCommit * rowsPerFile,
			"total-data-files": files, "total-records": files * rowsPerFile, "total-delete-files": 0,
		}, func(count int, _ string) string { return strconv.Itoa(count) })
		return table.Snapshot{
			SnapshotID: idOf(commit), ParentSnapshotID: lo.EmptyableToPtr(idOf(commit - 1)), SequenceNumber: idOf(commit),
			TimestampMs: h.millisOf(commit), ManifestList: listOf(folder, commit), SchemaID: new(icebergSchema.ID),
			Summary: &table.Summary{Operation: table.OpAppend, Properties: counts},
		}
	})
	keys["snapshot-log"] = lo.Times(h.commits, func(commit int) table.SnapshotLogEntry {
		return table.SnapshotLogEntry{SnapshotID: idOf(commit), TimestampMs: h.millisOf(commit)}
	})
	current := idOf(h.commits - 1)
	keys["current-snapshot-id"], keys["last-sequence-number"] = current, current
	keys["refs"] = map[string]table.SnapshotRef{table.MainBranch: {SnapshotID: current, SnapshotRefType: table.BranchRef}}
	return json.Marshal(keys)
}
