package avrovalue

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

// DefaultRecordName is Spark's name for the outermost record.
const DefaultRecordName = "topLevelRecord"

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// definition is a schema other than a union or a plain primitive, as JSON has it.
type definition struct {
	Type        any          `json:"type"`
	Name        string       `json:"name,omitempty"`
	Namespace   string       `json:"namespace,omitempty"`
	Fields      []definition `json:"fields,omitzero"`
	Items       any          `json:"items,omitempty"`
	Values      any          `json:"values,omitempty"`
	Size        int          `json:"size,omitempty"`
	LogicalType string       `json:"logicalType,omitempty"`
	Precision   int          `json:"precision,omitempty"`
	Scale       *int         `json:"scale,omitempty"`
	SparkType   string       `json:"spark.sql.catalyst.type,omitempty"`
}

var plainDefinitions = map[types.Kind]any{
	types.KindVoid: atype.Null, types.KindBoolean: atype.Boolean, types.KindByte: atype.Int, types.KindShort: atype.Int,
	types.KindInt: atype.Int, types.KindLong: atype.Long, types.KindFloat: atype.Float, types.KindDouble: atype.Double,
	types.KindString: atype.String, types.KindBinary: atype.Bytes,
	types.KindDate:         definition{Type: atype.Int, LogicalType: atype.Date},
	types.KindTimestamp:    definition{Type: atype.Long, LogicalType: atype.TimestampMicros},
	types.KindTimestampNTZ: definition{Type: atype.Long, LogicalType: atype.LocalTimestampMicros},
}

// Derive returns, in JSON, the schema that Spark writes a field with. A record or a fixed takes the name of its field, and
// the names around that as its namespace. What is not NotNull is a union with null.
func Derive(f types.Field, namespace string) (string, error) {
	for part := range strings.SplitSeq(qualified(namespace, f.Name), ".") {
		if !validName.MatchString(part) {
			return "", errs.New("INVALID_OPTIONS", "%q is not a valid name for an Avro record", qualified(namespace, f.Name))
		}
	}
	if dot := strings.LastIndexByte(f.Name, '.'); dot >= 0 {
		namespace, f.Name = f.Name[:dot], f.Name[dot+1:]
	}
	derived, err := derive(f, f.Name, namespace)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(derived)
	return string(text), err
}

func derive(f types.Field, name, namespace string) (any, error) {
	derived, err := deriveNotNull(f.Type, name, namespace)
	if f.NotNull || f.Type.Kind == types.KindVoid {
		return derived, err
	}
	return []any{derived, atype.Null}, err
}

func deriveNotNull(t types.Type, name, namespace string) (any, error) {
	if plain, isPlain := plainDefinitions[t.Kind]; isPlain {
		return plain, nil
	}
	switch {
	case t.Kind == types.KindDecimal:
		return definition{
			Type: atype.Fixed, Name: "fixed", Namespace: qualified(namespace, name),
			Size:        decimalBytes(int128.Pow10[t.Precision].Sub(int128.From(1))),
			LogicalType: atype.Decimal, Precision: t.Precision, Scale: &t.Scale,
		}, nil
	case t.Kind == types.KindYearMonth:
		return definition{Type: atype.Int, SparkType: t.String()}, nil
	case t.Kind == types.KindDayTime:
		return definition{Type: atype.Long, SparkType: t.String()}, nil
	case t.Kind == types.KindArray:
		items, err := derive(t.Fields[0], name, namespace)
		return definition{Type: atype.Array, Items: items}, err
	case t.Kind == types.KindMap && t.Key().Kind == types.KindString:
		values, err := derive(t.Fields[1], name, namespace)
		return definition{Type: atype.Map, Values: values}, err
	case t.Kind == types.KindStruct:
		return deriveRecord(t.Fields, name, namespace)
	}
	reason := fmt.Sprintf("Avro cannot hold `%s`, which has %s", name, t.SQL())
	if t.Kind == types.KindMap {
		reason += ": the keys of its maps are strings"
	}
	return nil, errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "%s", reason)
}

func deriveRecord(fields []types.Field, name, namespace string) (any, error) {
	record := definition{Type: atype.Record, Name: name, Namespace: namespace, Fields: []definition{}}
	for _, f := range fields {
		if !validName.MatchString(f.Name) {
			return nil, errs.New("INVALID_COLUMN_NAME_AS_PATH",
				"Avro cannot hold the name %s: rename it to ASCII letters, digits and _, with no digit first",
				types.Quote(f.Name))
		}
		derived, err := derive(f, f.Name, qualified(namespace, name))
		if err != nil {
			return nil, err
		}
		record.Fields = append(record.Fields, definition{Name: f.Name, Type: derived})
	}
	return record, nil
}
