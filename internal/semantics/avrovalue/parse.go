package avrovalue

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

const (
	// maxNodes stops a short schema whose names stand for an exponential number of fields.
	maxNodes = 1 << 19
	// sparkTypeProperty is how Spark marks an int or a long as an interval.
	sparkTypeProperty = "spark.sql.catalyst.type"
	microsPerMilli    = 1000
)

var primitives = map[string]types.Type{
	atype.Null: types.Void, atype.Boolean: types.Boolean, atype.Int: types.Int, atype.Long: types.Long,
	atype.Float: types.Float, atype.Double: types.Double, atype.String: types.String, atype.Bytes: types.Binary,
	atype.Enum: types.String, atype.Fixed: types.Binary,
}

// annotated has the logical types that Spark knows, other than decimal. The rest are read as what they annotate.
var annotated = map[[2]string]types.Type{
	{atype.Int, atype.Date}:                  types.Date,
	{atype.Long, atype.TimestampMillis}:      types.Timestamp,
	{atype.Long, atype.TimestampMicros}:      types.Timestamp,
	{atype.Long, atype.LocalTimestampMillis}: types.TimestampNTZ,
	{atype.Long, atype.LocalTimestampMicros}: types.TimestampNTZ,
}

// Parse reads a schema that a user gave, in JSON.
func Parse(text string) (*Schema, error) { return parse(text) }

// ParseStored reads the schema of a file. As in Avro's own reader, its names and defaults need not be valid.
func ParseStored(text string) (*Schema, error) {
	s, err := parse(text, avro.WithLaxNames(nil))
	var tree any
	if errs.ClassOf(err) != "INVALID_SCHEMA" || json.Unmarshal([]byte(text), &tree) != nil {
		return s, err
	}
	dropDefaults(tree)
	lenient, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return parse(string(lenient), avro.WithLaxNames(nil))
}

func dropDefaults(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		delete(tree, "default")
		dropDefaults(lo.Values(tree))
	case []any:
		for _, child := range tree {
			dropDefaults(child)
		}
	}
}

func parse(text string, options ...avro.SchemaOpt) (*Schema, error) {
	parsed, err := avro.Parse(text, options...)
	if err != nil {
		return nil, errs.New("INVALID_SCHEMA", "the Avro schema is not valid: %w", err)
	}
	s, err := definitions{}.resolve(parsed.Root(), "")
	if err != nil {
		return nil, errs.New("AVRO_INCOMPATIBLE_SCHEMA", "the Avro schema has no SQL type: %w", err)
	}
	return s, nil
}

// definitions has the named types so far. A record is nil until its last field is known.
type definitions map[string]*Schema

func qualified(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (d definitions) lookUp(name, namespace string) (*Schema, error) {
	for _, full := range []string{qualified(namespace, name), name} {
		if s, isDefined := d[full]; s != nil {
			return s, nil
		} else if isDefined {
			return nil, fmt.Errorf("the record %s is recursive, and a struct cannot contain itself", full)
		}
	}
	return nil, fmt.Errorf("%s is used before it is defined", name)
}

func (d definitions) resolve(node *avro.SchemaNode, namespace string) (s *Schema, err error) {
	s = &Schema{node: node, nodes: 1}
	var children []*avro.SchemaNode
	switch s.kind() {
	case atype.Record:
		s.name, s.isEmpty = qualified(node.Namespace, node.Name), true
		d[s.name], namespace = nil, s.name[:max(strings.LastIndexByte(s.name, '.'), 0)]
		for i := range node.Fields {
			children = append(children, &node.Fields[i].Type)
		}
	case atype.Union:
		children = lo.ToSlicePtr(node.Branches)
	case atype.Array:
		children = append(children, node.Items)
	case atype.Map:
		children = append(children, node.Values)
	default:
		return d.resolveLeaf(s, namespace)
	}
	for _, node := range children {
		child, err := d.resolve(node, namespace)
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
		s.isEmpty = s.isEmpty && child.isEmpty
		s.nodes = min(s.nodes+child.nodes, maxNodes+1)
		s.depth = max(s.depth, child.depth)
	}
	if s.kind() != atype.Union || s.soleMember() < 0 {
		s.depth++
	}
	if s.nodes > maxNodes || s.depth > types.MaxDepth {
		return nil, fmt.Errorf("it has more than %d types, or more than %d levels of them", maxNodes, types.MaxDepth)
	}
	s.Type = s.nestedType()
	if s.name != "" {
		d[s.name] = s
	}
	return s, nil
}

func (d definitions) resolveLeaf(s *Schema, namespace string) (_ *Schema, err error) {
	node := s.node
	if !lo.HasKey(primitives, node.Type) {
		return d.lookUp(node.Type, namespace)
	}
	if node.Type == atype.Enum || node.Type == atype.Fixed {
		s.name = qualified(node.Namespace, node.Name)
		d[s.name] = s
	}
	s.isEmpty = node.Type == atype.Null || node.Type == atype.Fixed && node.Size == 0
	s.Type, err = leafType(node)
	return s, err
}

func leafType(node *avro.SchemaNode) (types.Type, error) {
	if t, known := annotated[[2]string{node.Type, node.LogicalType}]; known {
		return t, nil
	}
	if node.Precision > types.MaxPrecision {
		return types.Void, fmt.Errorf("a decimal has %d digits, and the most is %d", node.Precision, types.MaxPrecision)
	}
	if node.LogicalType == atype.Decimal && node.Precision > 0 {
		return types.Decimal(node.Precision, node.Scale), nil
	}
	plain := primitives[node.Type]
	if ddl, isMarked := node.Props[sparkTypeProperty].(string); isMarked {
		if t, err := types.Parse(ddl); err == nil && t.IsInterval() && t.Storage() == plain.Storage() {
			return t, nil
		}
	}
	return plain, nil
}
