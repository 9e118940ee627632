package analyze

import (
	"strings"

	"github.com/samber/lo"
)

// indexedWidth is the number of attributes from which names are looked up in an index.
const indexedWidth = 64

// nameIndex has the positions of the attributes of each name. A chain of steps that each add a column shares one list of
// attributes, and so one index.
type nameIndex struct {
	attributes []*attribute
	positions  map[string][]int
}

func foldedName(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// positionsOf returns the positions of the attributes that have a name.
func (s *scope) positionsOf(name string) (positions []int) {
	if len(s.attributes) < indexedWidth {
		for i, a := range s.attributes {
			if sameName(a.name, name) {
				positions = append(positions, i)
			}
		}
		return positions
	}
	if s.index == nil || &s.index.attributes[0] != &s.attributes[0] {
		s.index = &nameIndex{positions: map[string][]int{}}
	}
	for i := len(s.index.attributes); i < len(s.attributes); i++ {
		key := foldedName(s.attributes[i].name)
		s.index.attributes, s.index.positions[key] = s.attributes, append(s.index.positions[key], i)
	}
	return lo.Filter(s.index.positions[foldedName(name)], func(i, _ int) bool {
		return i < len(s.attributes) && sameName(s.attributes[i].name, name)
	})
}

// candidates returns those of the attributes that a name of these parts may start with.
func (s *scope) candidates(parts []string) []*attribute {
	if len(s.attributes) < indexedWidth {
		return s.attributes
	}
	var found []*attribute
	for _, part := range parts[:min(maxNameParts, len(parts))] {
		for _, i := range s.positionsOf(part) {
			found = append(found, s.attributes[i])
		}
	}
	return found
}
