package delta

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

type fileKind uint8

const (
	addFile fileKind = iota
	removeFile
	changeFile
)

var fileKeys = [...]string{addFile: "add", removeFile: "remove", changeFile: "cdc"}

// unknownSize is that of a file whose remove action has neither a size nor partition values.
const unknownSize = -1

// fileAction is an add, remove or cdc action. There may be millions, so it is read and written without reflection.
type fileAction struct {
	kind       fileKind
	dataChange bool
	path       string
	size       int64
	// time is when the file was made or removed, in milliseconds.
	time            int64
	partition, tags []pair
	stats           string
	deletions       *deletionVector
	// parsedStats is a checkpoint's stats_parsed, if the file has no other statistics than those at row.
	parsedStats *vector.Vector
	row         int
}

// pair is an entry of a map of strings.
type pair struct {
	key, value string
	isNull     bool
}

func pairsOf(object *fastjson.Object) (pairs []pair) {
	object.Visit(func(key []byte, value *fastjson.Value) {
		p := pair{key: string(key), isNull: !isSet(value)}
		if !p.isNull {
			p.value = string(jsonvalue.AppendText(nil, value))
		}
		pairs = append(pairs, p)
	})
	return pairs
}

func (k fileKind) timeKey() string {
	if k == removeFile {
		return "deletionTimestamp"
	}
	return "modificationTime"
}

func parseFileAction(kind fileKind, v *fastjson.Value) (fileAction, error) {
	f := fileAction{
		kind:       kind,
		dataChange: !isSet(v.Get("dataChange")) || v.GetBool("dataChange"),
		path:       string(v.GetStringBytes("path")),
		size:       unknownSize,
		time:       v.GetInt64(kind.timeKey()),
		partition:  pairsOf(v.GetObject("partitionValues")),
		tags:       pairsOf(v.GetObject("tags")),
		stats:      string(v.GetStringBytes("stats")),
	}
	if isSet(v.Get("size")) && (kind != removeFile || isSet(v.Get("partitionValues"))) {
		f.size = v.GetInt64("size")
	}
	if descriptor := v.Get("deletionVector"); isSet(descriptor) {
		if err := json.Unmarshal(descriptor.MarshalTo(nil), &f.deletions); err != nil {
			return f, err
		}
	}
	return f, f.check()
}

func (f *fileAction) check() error {
	if f.path == "" || f.size < 0 && f.kind != removeFile {
		return fmt.Errorf("the %s action lacks its path or its size", fileKeys[f.kind])
	}
	return nil
}

// removal returns the action that removes a live file.
func (f fileAction) removal(now time.Time, dataChange bool) fileAction {
	f.kind, f.time, f.dataChange = removeFile, now.UnixMilli(), dataChange
	return f
}

func (f *fileAction) appendLine(dst []byte) []byte { return append(f.appendOpen(dst, true), "}}\n"...) }

// appendOpen writes the action without its two closing braces.
func (f *fileAction) appendOpen(dst []byte, withStats bool) []byte {
	dst = append(append(append(dst, `{"`...), fileKeys[f.kind]...), `":{"path":`...)
	dst = appendString(dst, f.path)
	dst = strconv.AppendBool(appendKey(dst, "dataChange"), f.dataChange)
	if f.kind != changeFile {
		dst = strconv.AppendInt(appendKey(dst, f.kind.timeKey()), f.time, 10)
	}
	if f.kind == removeFile {
		dst = strconv.AppendBool(appendKey(dst, "extendedFileMetadata"), f.size != unknownSize)
	}
	if f.size != unknownSize {
		dst = strconv.AppendInt(appendKey(dst, "size"), f.size, 10)
		dst = appendPairs(appendKey(dst, "partitionValues"), f.partition)
	}
	if stats := f.statsText(); withStats && stats != "" {
		dst = appendString(appendKey(dst, "stats"), stats)
	}
	if len(f.tags) > 0 {
		dst = appendPairs(appendKey(dst, "tags"), f.tags)
	}
	if f.deletions != nil {
		descriptor, _ := json.Marshal(f.deletions) // It has only text and whole numbers.
		dst = append(appendKey(dst, "deletionVector"), descriptor...)
	}
	return dst
}

func (f *fileAction) statsText() string {
	if f.parsedStats == nil {
		return f.stats
	}
	return string(newEncoder().Append(nil, f.parsedStats, f.row))
}

func newEncoder() *jsonvalue.Encoder {
	return &jsonvalue.Encoder{Times: jsonvalue.TimeFormats{Zone: time.UTC, Exact: true}.NewTimes()}
}

func appendString(dst []byte, text string) []byte {
	return valuetext.AppendJSONString(dst, vector.Bytes(text), valuetext.Minimal)
}

// appendKey starts a member of the object that dst ends in.
func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(appendString(dst, key), ':')
}

func appendPairs(dst []byte, pairs []pair) []byte {
	dst = append(dst, '{')
	for _, p := range pairs {
		dst = appendKey(dst, p.key)
		if p.isNull {
			dst = append(dst, "null"...)
		} else {
			dst = appendString(dst, p.value)
		}
	}
	return append(dst, '}')
}
