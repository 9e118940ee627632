package delta

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet"
)

const (
	deletionVectorDDL = `deletionVector struct<
		storageType string, pathOrInlineDv string, offset int, sizeInBytes int, cardinality long>`
	fileDDL = `path string, partitionValues map<string,string>, size long, dataChange boolean, ` + deletionVectorDDL
)

var (
	fileActionTypes = [...]types.Type{
		addFile:    lo.Must(types.Parse(fileDDL + `, modificationTime long, tags map<string,string>, stats string`)),
		removeFile: lo.Must(types.Parse(fileDDL + `, deletionTimestamp long, extendedFileMetadata boolean`)),
	}
	otherActionColumns = lo.Must(types.ParseSchema(`
		protocol struct<minReaderVersion int, minWriterVersion int, readerFeatures array<string>, writerFeatures array<string>>,
		metaData struct<id string, name string, description string, format struct<provider string, options map<string,string>>,
			schemaString string, partitionColumns array<string>, configuration map<string,string>, createdTime long>,
		txn struct<appId string, version long, lastUpdated long>,
		domainMetadata struct<domain string, configuration string, removed boolean>`))
	v2Columns = lo.Must(types.ParseSchema(`checkpointMetadata struct<version long, tags map<string,string>>,
		sidecar struct<path string, sizeInBytes long, modificationTime long, tags map<string,string>>`))
)

// checkpointGroupRows makes several row groups of a large checkpoint, so that it is read in parallel.
const checkpointGroupRows = 16 << 10

// writeCheckpoint writes a classic checkpoint, which the protocol always allows, and points _last_checkpoint at it.
func (s *snapshot) writeCheckpoint(now time.Time) error {
	live, err := s.live()
	if err != nil {
		return err
	}
	tombstones, err := s.reconcile(removeFile)
	if err != nil {
		return err
	}
	expiry := now.Add(-s.properties().duration(fileRetention)).UnixMilli()
	tombstones = lo.Filter(tombstones, func(f *fileAction, _ int) bool { return f.time > expiry })
	w, err := s.newCheckpointWriter()
	if err != nil {
		return err
	}
	others := s.otherActions(now)
	if err := w.group(len(others), func(dst []byte, i int) []byte { return others[i].appendLine(dst) }); err != nil {
		return err
	}
	for files := range slices.Chunk(slices.Concat(live, tombstones), checkpointGroupRows) {
		if err := w.files(files); err != nil {
			return err
		}
	}
	footer, err := w.writer.Footer()
	if err != nil {
		return err
	}
	content := append(w.content, footer...)
	err = s.folder.PutNew(logFolder+"/"+versionPrefix(s.version)+".checkpoint.parquet", content)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil || s.hintedVersion() >= s.version:
		return err
	}
	hint, _ := json.Marshal(checkpointHint{s.version, len(others) + len(live) + len(tombstones), len(content), len(live)})
	return s.folder.Put(lastCheckpoint, hint)
}

func (s *snapshot) otherActions(now time.Time) []action {
	others := []action{{Protocol: s.protocol}, {Metadata: s.metadata.clone()}}
	if s.protocol.has(v2Checkpoint) {
		others = append(others, action{CheckpointMetadata: &checkpointMetadata{s.version}})
	}
	expiry := now.Add(-s.properties().duration(txnRetention)).UnixMilli()
	for _, app := range slices.Sorted(maps.Keys(s.txns)) {
		if x := s.txns[app]; x.LastUpdated == 0 || x.LastUpdated > expiry {
			others = append(others, action{Txn: x})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.domains)) {
		others = append(others, action{Domain: s.domains[name]})
	}
	return others
}

// checkpointWriter turns the JSON of actions into rows of Parquet.
type checkpointWriter struct {
	*snapshot
	row     types.Type
	writer  format.Writer
	content []byte
}

func (s *snapshot) newCheckpointWriter() (*checkpointWriter, error) {
	add := slices.Clone(fileActionTypes[addFile].Fields)
	if s.properties().flag(statsAsStruct) {
		add = append(add, types.Field{Name: "stats_parsed", Type: s.statsType()})
		if keys := lo.Map(s.keys, func(key, _ int) types.Field { return s.stored[key] }); len(keys) > 0 {
			add = append(add, types.Field{Name: "partitionValues_parsed", Type: types.Struct(keys...).Plain()})
		}
	}
	columns := []types.Field{{Name: "add", Type: types.Struct(add...)}, {Name: "remove", Type: fileActionTypes[removeFile]}}
	columns = append(columns, otherActionColumns...)
	if s.protocol.has(v2Checkpoint) {
		columns = append(columns, v2Columns...)
	}
	writer, err := parquet.NewWriter(s.env, "", format.Options{Compression: s.properties().compression()}, columns)
	if err != nil {
		return nil, err
	}
	header, err := writer.Header()
	return &checkpointWriter{s, types.Struct(columns...), writer, header}, err
}

func (w *checkpointWriter) files(files []*fileAction) error {
	asText, asStruct := w.properties().flag(statsAsJSON), w.properties().flag(statsAsStruct)
	encoder := newEncoder()
	var values []*vector.Vector
	if asStruct {
		// The tombstones come last, and may be partitioned as an earlier definition was.
		live := lo.Filter(files, func(f *fileAction, _ int) bool { return f.kind == addFile })
		var err error
		if values, err = w.partitionValues(live); err != nil {
			return err
		}
	}
	return w.group(len(files), func(dst []byte, i int) []byte {
		f := *files[i]
		f.dataChange = false
		if f.kind == removeFile {
			f.size = unknownSize // That leaves out the partition values, among which delta-rs 1.5 cannot take a null.
		}
		dst = f.appendOpen(dst, asText && f.kind == addFile)
		if !asStruct || f.kind != addFile {
			return append(dst, "}}"...)
		}
		if stats := f.statsText(); fastjson.Validate(stats) == nil {
			dst = append(appendKey(dst, "stats_parsed"), stats...)
		}
		dst = append(appendKey(dst, "partitionValues_parsed"), '{')
		for k, key := range w.keys {
			dst = encoder.Append(appendKey(dst, w.stored[key].Name), values[k], i)
		}
		return append(dst, "}}}"...)
	})
}

// group writes a row group of so many actions.
func (w *checkpointWriter) group(n int, appendAction func(dst []byte, i int) []byte) error {
	var parser fastjson.Parser
	var line []byte
	rows, decode := vector.New(w.row, 0), jsonvalue.NewDecode(w.row, newEncoder().Times)
	for i := range n {
		line = appendAction(line[:0], i)
		value, err := parser.ParseBytes(line)
		if err != nil {
			return err
		}
		decode(rows, value) // Only statistics can fail to suit their type, and those become null.
	}
	encoder := w.writer.NewEncoder()
	if err := encoder.Encode([]*vector.Batch{{Columns: rows.Children, Rows: n}}); err != nil {
		return err
	}
	w.content = append(w.content, encoder.Bytes()...)
	return nil
}

// statsType returns that of stats_parsed.
func (l *layout) statsType() types.Type {
	data := lo.Reject(l.stored, func(_ types.Field, column int) bool { return slices.Contains(l.keys, column) })
	bounds := mirror(data, func(t types.Type) (types.Type, bool) { return t, hasBounds(t) })
	counts := mirror(data, func(types.Type) (types.Type, bool) { return types.Long, true })
	fields := []types.Field{{Name: "numRecords", Type: types.Long}, {Name: "tightBounds", Type: types.Boolean}}
	if len(bounds) > 0 {
		fields = append(fields, types.Field{Name: "minValues", Type: types.Struct(bounds...)})
		fields = append(fields, types.Field{Name: "maxValues", Type: types.Struct(bounds...)})
	}
	return types.Struct(append(fields, types.Field{Name: "nullCount", Type: types.Struct(counts...)})...)
}

// mirror keeps the structs of a schema, and gives the other fields new types or leaves them out.
func mirror(fields []types.Field, leaf func(types.Type) (types.Type, bool)) []types.Field {
	return lo.FilterMap(fields, func(f types.Field, _ int) (types.Field, bool) {
		if f.Type.Kind == types.KindStruct {
			within := mirror(f.Type.Fields, leaf)
			return types.Field{Name: f.Name, Type: types.Struct(within...)}, len(within) > 0
		}
		t, ok := leaf(f.Type)
		return types.Field{Name: f.Name, Type: t}, ok
	})
}
