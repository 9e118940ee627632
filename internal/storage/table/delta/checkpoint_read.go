package delta

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet"
	"github.com/gleed/gleed/internal/storage/store"
)

// checkpointFile is a part of a checkpoint, or a sidecar. If it is in Parquet, its file actions are still in rows.
type checkpointFile struct {
	actions
	file store.File
	rows datasource.Table
}

func (t *table) openCheckpoint(c checkpoint) ([]*checkpointFile, error) {
	parts := make([]*checkpointFile, len(c.parts))
	return parts, t.each(len(parts), func(i int) (err error) {
		parts[i], err = t.openPart(logFolder+"/"+c.parts[i].Name, c.parts[i].Size)
		return err
	})
}

func (t *table) openPart(name string, size int64) (*checkpointFile, error) {
	if strings.HasSuffix(name, ".json") {
		content, err := t.readJSON(name)
		return &checkpointFile{actions: lo.FromPtr(content)}, err
	}
	file, err := t.folder.File(name, size)
	if err != nil {
		return nil, err
	}
	part := &checkpointFile{actions: actions{name: name}, file: file}
	if part.rows, err = t.openParquet(file); err != nil {
		return nil, err
	}
	lines, err := scanColumns(t, part, []string{"protocol", "metaData", "txn", "domainMetadata", "sidecar"}, linesOf)
	if err != nil {
		return nil, err
	}
	if text := bytes.Join(lines, nil); len(text) > 0 {
		if err := part.parse(text); err != nil {
			return nil, t.damaged(name, err)
		}
	}
	return part, nil
}

// openParquet reads a file with its own columns, as those of the statistics differ from checkpoint to checkpoint.
func (t *table) openParquet(file store.File) (datasource.Table, error) {
	reader, err := parquet.NewReader(format.Options{})
	if err != nil {
		return nil, err
	}
	return reader.Open(t.env, []store.File{file})
}

func (t *table) sidecarsOf(part *checkpointFile) (names []string) {
	for _, a := range part.others {
		if a.Sidecar != nil {
			names = append(names, sidecarFolder+"/"+path.Base(t.nameOf(a.Sidecar.Path)))
		}
	}
	return names
}

// scanColumns converts each batch of each of the named columns that a file has. The vectors are flat and borrowed.
func scanColumns[T any](
	t *table, part *checkpointFile, keys []string, convert func(key string, v *vector.Vector) (T, error),
) ([]T, error) {
	fields := part.rows.Schema()
	columns := lo.Filter(lo.Range(len(fields)), func(i, _ int) bool { return slices.Contains(keys, fields[i].Name) })
	scan, err := part.rows.Scan(columns, nil)
	if err != nil {
		return nil, err
	}
	results := make([][]T, scan.Morsels())
	err = t.each(len(results), func(morsel int) error {
		return scan.NewReader()(morsel, func(b *vector.Batch) error {
			for i, v := range b.Columns {
				if vector.CountMarks(v.Nulls) == v.Len {
					continue
				}
				result, err := convert(fields[columns[i]].Name, (*vector.Arena)(nil).Flatten(v))
				if err != nil {
					return t.damaged(part.name, err)
				}
				results[morsel] = append(results[morsel], result)
			}
			return nil
		})
	})
	return slices.Concat(results...), err
}

// linesOf writes a column of actions as in a commit.
func linesOf(key string, v *vector.Vector) (lines []byte, _ error) {
	encoder := newEncoder()
	for row := range v.Len {
		if !v.IsNull(row) {
			lines = append(encoder.Append(appendKey(append(lines, '{'), key), v, row), '}', '\n')
		}
	}
	return lines, nil
}

// checkpointed returns the checkpoint's file actions of a kind, in runs that may have others too.
func (s *state) checkpointed(kind fileKind) ([][]fileAction, error) {
	parts := append(slices.Clone(s.checkpointParts), make([]*checkpointFile, len(s.sidecars))...)
	runs := make([][][]fileAction, len(parts))
	err := s.each(len(parts), func(i int) (err error) {
		part := parts[i]
		if part == nil {
			if part, err = s.openSidecar(s.sidecars[i-len(s.checkpointParts)]); err != nil {
				return err
			}
		}
		if part.rows == nil {
			runs[i] = [][]fileAction{part.files}
			return nil
		}
		runs[i], err = s.fileActionsIn(*part, kind)
		return err
	})
	return slices.Concat(runs...), err
}

// tombstoneColumns has what is needed of a tombstone. delta-rs 1.5 writes partition values that cannot be decoded if one is null.
var tombstoneColumns = lo.Must(types.ParseSchema(`remove struct<path string, deletionTimestamp long, ` + deletionVectorDDL + `>`))

func (t *table) fileActionsIn(part checkpointFile, kind fileKind) (_ [][]fileAction, err error) {
	if kind == removeFile {
		part.rows, err = parquet.OpenKnown(t.env, []store.File{part.file}, parquet.Known{Fields: tombstoneColumns})
		if err != nil {
			return nil, err
		}
	}
	return scanColumns(t, &part, []string{fileKeys[kind]}, kind.actionsOf)
}

func (t *table) openSidecar(name string) (*checkpointFile, error) {
	file, err := t.folder.Stat(name)
	if err != nil {
		return nil, err
	}
	rows, err := t.openParquet(file)
	return &checkpointFile{actions{name: name}, file, rows}, err
}

// member returns a field of a vector of structs, or nil.
func member(v *vector.Vector, name string) *vector.Vector {
	if i := slices.Index(types.Names(v.Type.Fields), name); i >= 0 {
		return v.Children[i]
	}
	return nil
}

// actionsOf returns the actions of a column. Their strings are views of it.
func (k fileKind) actionsOf(key string, stored *vector.Vector) ([]fileAction, error) {
	known := fileActionTypes[k]
	if !fileschema.Convertible(stored.Type, known) {
		return nil, fmt.Errorf("its column %s is %s, and must be %s", key, stored.Type, known)
	}
	v := fileschema.Convert(nil, stored.Freeze(), known)
	paths, sizes, times := member(v, "path"), member(v, "size"), member(v, k.timeKey())
	stats, parsedStats, deletions := member(v, "stats"), member(stored, "stats_parsed"), member(v, "deletionVector")
	partitions, tags := newMapColumn(member(v, "partitionValues")), newMapColumn(member(v, "tags"))
	files := make([]fileAction, 0, v.Len-vector.CountMarks(v.Nulls))
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		f := fileAction{kind: k, size: unknownSize, partition: partitions.at(row), tags: tags.at(row), row: row}
		if !paths.IsNull(row) {
			f.path = paths.Str(row)
		}
		if !sizes.IsNull(row) {
			f.size = sizes.Integer(row)
		}
		if !times.IsNull(row) {
			f.time = times.Integer(row)
		}
		if stats != nil && !stats.IsNull(row) {
			f.stats = stats.Str(row)
		} else if parsedStats != nil && !parsedStats.IsNull(row) {
			f.parsedStats = parsedStats
		}
		if !deletions.IsNull(row) {
			f.deletions = deletionVectorAt(deletions, row)
		}
		if err := f.check(); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// mapColumn is maps of strings, whose entries share one allocation.
type mapColumn struct {
	maps    *vector.Vector
	entries []pair
}

// newMapColumn takes nil for a column that is not there.
func newMapColumn(v *vector.Vector) mapColumn {
	if v == nil {
		return mapColumn{}
	}
	keys, values := v.Children[0].Children[0], v.Children[0].Children[1]
	c := mapColumn{v, make([]pair, keys.Len)}
	for i := range c.entries {
		c.entries[i] = pair{key: keys.Str(i), isNull: values.IsNull(i)}
		if !values.IsNull(i) {
			c.entries[i].value = values.Str(i)
		}
	}
	return c
}

func (c mapColumn) at(row int) []pair {
	if len(c.entries) == 0 || c.maps.IsNull(row) {
		return nil
	}
	start, end := c.maps.Span(row)
	return c.entries[start:end]
}
