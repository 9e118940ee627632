package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/sparkschema"
)

// The keys of a field's metadata.
const (
	commentKey      = "comment"
	lengthsKey      = "__CHAR_VARCHAR_TYPE_STRING"
	defaultKey      = "CURRENT_DEFAULT"
	idKey           = "delta.columnMapping.id"
	physicalNameKey = "delta.columnMapping.physicalName"
	invariantKey    = "delta.invariants"
	generationKey   = "delta.generationExpression"
	typeChangesKey  = "delta.typeChanges"
	identityKey     = "delta.identity.start"
)

// field is a node of a schema: the whole of it, a column, a struct's field, an array's element, or a map's key or value. Unlike
// a types.Field it can be edited, and it keeps the metadata that other engines wrote.
type field struct {
	name    string
	notNull bool
	// own is the type, without its Fields.
	own      types.Type
	children []*field
	metadata map[string]json.RawMessage
}

func newField(f types.Field) *field {
	n := &field{name: f.Name, notNull: f.NotNull, own: f.Type, metadata: map[string]json.RawMessage{}}
	n.own.Fields = nil
	n.children = lo.Map(f.Type.Fields, func(child types.Field, _ int) *field { return newField(child) })
	n.setText(commentKey, f.Comment)
	return n
}

func parseSchema(text string) (*field, error) {
	var t sparkschema.Type
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		return nil, fmt.Errorf("its schema is not valid: %w", err)
	}
	root, err := parseField(sparkschema.Field{Type: t, Nullable: true}, 0)
	if err == nil && root.own.Kind != types.KindStruct {
		return nil, errors.New("its schema is not a struct")
	}
	return root, err
}

func parseField(f sparkschema.Field, depth int) (*field, error) {
	n := &field{name: f.Name, notNull: !f.Nullable, metadata: lo.Assign(f.Metadata)}
	part := func(name string, t sparkschema.Type, nullable *bool) sparkschema.Field {
		return sparkschema.Field{Name: name, Type: t, Nullable: lo.FromPtrOr(nullable, true)}
	}
	var parts []sparkschema.Field
	switch nested := f.Type.Nested; {
	case depth > types.MaxDepth:
		return nil, fmt.Errorf("its schema has more than %d levels", types.MaxDepth)
	case nested == nil:
		var err error
		if n.own, err = types.Parse(f.Type.Name); err != nil || n.own.IsNested() {
			return nil, fmt.Errorf("%q has the type %q, which Gleed lacks", f.Name, f.Type.Name)
		}
	case nested.Kind == "struct":
		n.own.Kind, parts = types.KindStruct, nested.Fields
	case nested.Kind == "array":
		n.own.Kind, parts = types.KindArray, []sparkschema.Field{part("element", nested.Element, nested.ContainsNull)}
	case nested.Kind == "map":
		n.own.Kind = types.KindMap
		parts = []sparkschema.Field{part("key", nested.Key, nil), part("value", nested.Value, nested.ValueContainsNull)}
	default:
		return nil, fmt.Errorf("%q has the type %q, which Gleed lacks", f.Name, nested.Kind)
	}
	for _, p := range parts {
		child, err := parseField(p, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if declared, err := types.ParseDeclared(n.text(lengthsKey)); n.has(lengthsKey) && err == nil {
		n.takeLengths(declared)
		delete(n.metadata, lengthsKey)
	}
	return n, nil
}

func (f *field) takeLengths(declared types.Type) {
	if declared.Kind != f.own.Kind || len(declared.Fields) != len(f.children) {
		return
	}
	f.own.Bound, f.own.Length = declared.Bound, declared.Length
	for i, child := range f.children {
		child.takeLengths(declared.Fields[i].Type)
	}
}

// schemaString returns the JSON of a whole schema. Like Spark, it records the lengths of strings with the columns.
func (f *field) schemaString() string {
	root := sparkschema.Of(f.declared().Type)
	f.annotate(root)
	for i, column := range f.children {
		t := column.declared().Type
		text := t.Declared()
		if text == t.String() {
			continue
		}
		if _, err := types.ParseDeclared(text); err != nil {
			text = t.DDL() // This quotes the names of fields.
		}
		root.Nested.Fields[i].Metadata[lengthsKey] = lo.Must(json.Marshal(text))
	}
	return string(lo.Must(json.Marshal(root)))
}

func (f *field) annotate(t sparkschema.Type) {
	for i, part := range t.Parts() {
		if f.own.Kind == types.KindStruct {
			maps.Copy(t.Nested.Fields[i].Metadata, f.children[i].metadata)
		}
		f.children[i].annotate(part)
	}
}

func (f *field) has(key string) bool { return lo.HasKey(f.metadata, key) }

// text returns an entry of the metadata, or "" if that is not a string.
func (f *field) text(key string) (text string) {
	_ = json.Unmarshal(f.metadata[key], &text)
	return text
}

func (f *field) setText(key, text string) {
	delete(f.metadata, key)
	if text != "" {
		f.metadata[key] = lo.Must(json.Marshal(text))
	}
}

func (f *field) id() (id int32) {
	_ = json.Unmarshal(f.metadata[idKey], &id)
	return id
}

func (f *field) declared() types.Field {
	declared := types.Field{Name: f.name, Type: f.own, NotNull: f.notNull, Comment: f.text(commentKey)}
	for _, child := range f.children {
		declared.Type.Fields = append(declared.Type.Fields, child.declared())
	}
	return declared
}

// stored returns the field as data files have it. As in Spark's, everything in them may be null.
func (f *field) stored(mode string) types.Field {
	stored := types.Field{Name: f.storedName(mode), Type: f.own.Plain()}
	if mode != unmapped {
		stored.ID = f.id()
	}
	for _, child := range f.children {
		stored.Type.Fields = append(stored.Type.Fields, child.stored(mode))
	}
	return stored
}

func (f *field) storedName(mode string) string {
	if mode == unmapped {
		return f.name
	}
	return cmp.Or(f.text(physicalNameKey), f.name)
}

// all returns the columns and the fields of structs within f, at any depth, each before its own.
func (f *field) all() (fields []*field) {
	for _, child := range f.children {
		if f.own.Kind == types.KindStruct {
			fields = append(fields, child)
		}
		fields = append(fields, child.all()...)
	}
	return fields
}

// position returns that of a child, whatever the case of its name, or -1.
func (f *field) position(name string) int {
	return slices.IndexFunc(f.children, func(child *field) bool { return strings.EqualFold(child.name, name) })
}

// find returns the field at the end of a path, or nil.
func (f *field) find(names []string) *field {
	for _, name := range names {
		i := f.position(name)
		if i < 0 {
			return nil
		}
		f = f.children[i]
	}
	return f
}

// invariant returns the condition that writers of version 2 could give a field, or "".
func (f *field) invariant() string {
	return fastjson.GetString([]byte(f.text(invariantKey)), "expression", "expression")
}
