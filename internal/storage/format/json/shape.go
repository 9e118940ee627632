package json

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

// fieldBytes is about what a worker holds for each field, whether it infers the type or reads the values.
const fieldBytes = 800

// evidence is a set of things that were seen at one place in the records.
type evidence uint16

const (
	sawBoolean evidence = 1 << iota
	sawLong
	sawDouble
	sawString
	sawObject
	sawManyDigits // in an integer: more than a double keeps
	sawNoDate     // a string that DateFormat does not read
	sawNoTimestamp
	sawTwice // a key in one object
)

// shape is what the values at one place in the records have shown so far. Shapes merge in any order.
type shape struct {
	seen    evidence
	huge    types.Type // of the integers beyond bigint
	element *shape

	members map[string]*member // by name in lower case
	keys    keyTable[*spelling]
	objects int
}

// member is the keys that differ only in case. They are one field, unless some object has two of them.
type member struct {
	spellings  map[string]*spelling
	together   bool
	lastObject int
}

type spelling struct {
	shape
	member     *member
	lastObject int
}

// spelling returns the shape for a key, and counts it if it is new.
func (s *shape) spelling(name string, count *int) *spelling {
	if s.members == nil {
		s.members = map[string]*member{}
	}
	m := s.members[strings.ToLower(name)]
	if m == nil {
		m = &member{spellings: map[string]*spelling{}}
		s.members[strings.ToLower(name)] = m
	}
	if m.spellings[name] == nil {
		m.spellings[name] = &spelling{member: m}
		*count++
	}
	return m.spellings[name]
}

func (s *shape) elements() *shape {
	if s.element == nil {
		s.element = new(shape)
	}
	return s.element
}

func (s *shape) merge(other *shape, count *int) {
	s.seen, s.huge = s.seen|other.seen, jsonvalue.Merge(s.huge, other.huge)
	if other.element != nil {
		s.elements().merge(other.element, count)
	}
	for _, m := range other.members {
		for name, theirs := range m.spellings {
			ours := s.spelling(name, count)
			ours.member.together = ours.member.together || m.together
			ours.merge(&theirs.shape, count)
		}
	}
}

var inference = jsonvalue.Inference{KeepEmptyName: true}

// warn gets a doubt about the field at a path.
type warn func(path, doubt string)

// dataType follows Spark's rules. Its fields are named as their keys are, and void is not yet string.
func (s *shape) dataType(path string, w warn) types.Type {
	t := s.huge
	add := func(seen bool, other types.Type) {
		if seen {
			t = jsonvalue.Merge(t, other)
		}
	}
	add(s.seen&sawBoolean != 0, types.Boolean)
	add(s.seen&sawLong != 0, types.Long)
	add(s.seen&sawDouble != 0, types.Double)
	if t.IsNumeric() && s.seen&sawString != 0 {
		w(path, "it holds numbers but also text, so it stays text: try_cast makes null of what is no number")
	}
	add(s.seen&sawString != 0, s.textType())
	if s.element != nil {
		add(true, types.Array(s.element.dataType(path, w)))
	}
	add(s.seen&sawObject != 0, types.Struct(s.fields(path, w)...))
	if t.Kind == types.KindDouble && s.seen&sawManyDigits != 0 {
		w(path, "it is a double, which rounds its longest integers: to keep them, make it a decimal or a string with the option Schema")
	}
	if t.Kind == types.KindString && (s.seen&(sawBoolean|sawLong|sawDouble|sawObject) != 0 || s.element != nil || s.huge.IsNumeric()) {
		w(path, "its values are of several types, so it keeps them as text: convert it with try_cast or from_json")
	}
	if s.seen&sawTwice != 0 {
		w(path, "an object has its key twice, and the last value counts")
	}
	return t
}

func (s *shape) textType() types.Type {
	switch {
	case s.seen&sawNoDate == 0:
		return types.Date
	case s.seen&sawNoTimestamp == 0:
		return types.Timestamp
	}
	return types.String
}

func (s *shape) fields(path string, w warn) (fields []types.Field) {
	add := func(name string, of *shape) {
		fields = append(fields, types.Field{Name: name, Type: of.dataType(strings.TrimPrefix(path+"."+name, "."), w)})
	}
	for _, lower := range slices.Sorted(maps.Keys(s.members)) {
		m := s.members[lower]
		names := slices.Sorted(maps.Keys(m.spellings))
		if m.together {
			w(strings.TrimPrefix(path+"."+lower, "."), "the keys "+strings.Join(names, " and ")+" differ only in case, so each name gets its position added")
			for _, name := range names {
				add(name, &m.spellings[name].shape)
				if _, isKept := inference.Finish(fields[len(fields)-1].Type); !isKept {
					fields[len(fields)-1].Type = types.String // If it were dropped, its values would go to the other key's field.
				}
			}
			continue
		}
		all := &m.spellings[names[0]].shape
		for _, name := range names[1:] {
			all.merge(&m.spellings[name].shape, new(int))
		}
		add(names[len(names)-1], all)
	}
	slices.SortFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// withUsableNames renames the fields that a plan could not tell apart or name, as in a CSV header.
func withUsableNames(t types.Type) types.Type {
	t.Fields = slices.Clone(t.Fields)
	count := map[string]int{}
	for _, f := range t.Fields {
		count[strings.ToLower(f.Name)]++
	}
	for i := range t.Fields {
		f := &t.Fields[i]
		if f.Type = withUsableNames(f.Type); f.Name != "" && count[strings.ToLower(f.Name)] == 1 {
			continue
		}
		if f.Name == "" {
			f.Name = "_c"
		}
		for f.Name += strconv.Itoa(i); count[strings.ToLower(f.Name)] > 0; {
			f.Name += "_"
		}
		count[strings.ToLower(f.Name)]++
	}
	return t
}
