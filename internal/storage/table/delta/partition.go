package delta

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/table/hive"
)

// valueParser reads partition values and the bounds of statistics. It belongs to one goroutine.
type valueParser struct {
	// zone is that of a timestamp that names none.
	zone  *time.Location
	times *valuetext.TimestampParser
}

// append adds the value that a text spells to out, and reports whether that is one of out's type.
func (p *valueParser) append(out *vector.Vector, text []byte) bool {
	switch t := out.Type; t.Kind {
	case types.KindString, types.KindBinary:
		out.AppendBytes(text)
		return true
	case types.KindBoolean:
		value, ok := valuetext.ParseBool(text)
		vector.Append(out, value)
		return ok
	case types.KindByte, types.KindShort, types.KindInt, types.KindLong:
		n, ok := valuetext.ParseInt(text)
		return ok && jsonvalue.AppendInteger(out, n)
	case types.KindFloat:
		x, ok := valuetext.ParseFloat(text, 32)
		vector.Append(out, float32(x))
		return ok
	case types.KindDouble:
		x, ok := valuetext.ParseFloat(text, 64)
		vector.Append(out, x)
		return ok
	case types.KindDecimal:
		return jsonvalue.AppendDecimal(out, text)
	case types.KindDate:
		days, ok := valuetext.ParseDate(text)
		vector.Append(out, days)
		return ok
	case types.KindTimestamp, types.KindTimestampNTZ:
		if p.times == nil {
			p.times = valuetext.NewTimestampParser(p.zone, time.Time{})
		}
		parse := p.times.Parse
		if t.Kind == types.KindTimestampNTZ {
			parse = p.times.ParseWall
		}
		micros, ok := parse(text)
		vector.Append(out, micros)
		return ok
	}
	return false
}

// partitionValues returns a vector for each partition column, with a row for each file.
func (s *snapshot) partitionValues(files []*fileAction) ([]*vector.Vector, error) {
	parser := valueParser{zone: s.env.Zone}
	values := make([]*vector.Vector, len(s.keys))
	for k, key := range s.keys {
		column := s.stored[key]
		v := vector.New(column.Type, 0)
		for _, f := range files {
			text := f.partitionValue(column.Name)
			if text == "" {
				v.AppendNull()
			} else if !parser.append(v, vector.Bytes(text)) {
				return nil, errs.New("DELTA_PARTITION_COLUMN_CAST_FAILED",
					"the log gives %s the value %q for %q, which is of type %s",
					s.folder.Path(s.nameOf(f.path)), text, s.columns[key].Name, column.Type)
			}
		}
		values[k] = v.Freeze()
	}
	return values, nil
}

// partitionValue returns "" for null, as the protocol has it.
func (f *fileAction) partitionValue(column string) string {
	for _, p := range f.partition {
		if p.key == column || strings.EqualFold(p.key, column) {
			return p.value
		}
	}
	return ""
}

// partitionOf returns the partitionValues of a new file.
func (l *layout) partitionOf(keys []*vector.Vector) ([]pair, error) {
	pairs := make([]pair, len(keys))
	for k, v := range keys {
		column, text := l.columns[l.keys[k]], partitionText(v)
		switch {
		case !utf8.ValidString(text):
			return nil, errs.New("INVALID_PARTITION_VALUE", "a value of the partition column %q is not UTF-8: %q",
				column.Name, text)
		case text == "" && column.NotNull:
			return nil, errs.New("DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
				"the partition column %q is NOT NULL, and Delta Lake stores an empty partition value as null", column.Name)
		}
		pairs[k] = pair{l.stored[l.keys[k]].Name, text, text == ""}
	}
	return pairs, nil
}

func partitionText(v *vector.Vector) string {
	if v.IsNull(0) {
		return ""
	}
	if v.Type.Kind == types.KindTimestamp {
		if instant := time.UnixMicro(v.Integer(0)).UTC(); hasFourDigitYear(instant) {
			return instant.Format("2006-01-02T15:04:05.000000Z")
		}
		return string(valuetext.AppendValue(nil, v, 0, valuetext.Style{})) + "Z"
	}
	return string(valuetext.AppendValue(nil, v, 0, valuetext.Style{}))
}

func hasFourDigitYear(t time.Time) bool { return 1 <= t.Year() && t.Year() <= 9999 }

// maxFolderBytes is the longest name that the usual file systems allow.
const maxFolderBytes = 255

func (l *layout) folderOf(keys []*vector.Vector) string {
	levels := make([]string, len(keys))
	for k, v := range keys {
		levels[k] = escapeFully(hive.FolderOf(l.stored[l.keys[k]].Name, v, time.UTC))
		if len(levels[k]) > maxFolderBytes {
			// Readers take the values from the log, so any name will do that no other value has.
			levels[k] = uuid.NewSHA1(uuid.Nil, []byte(levels[k])).String()
		}
	}
	return strings.Join(levels, "/")
}

// escapeFully also escapes what Spark leaves in a folder's name and a URI does not allow. When delta-rs removes a file from such
// a folder, it spells the path in another way, and then takes the file to be still there.
func escapeFully(folder string) string {
	var escaped []byte
	for _, b := range []byte(folder) {
		if b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) || strings.IndexByte("-_.~=%", b) >= 0) {
			escaped = append(escaped, b)
		} else {
			escaped = valuetext.AppendHex(append(escaped, '%'), b)
		}
	}
	return string(escaped)
}
