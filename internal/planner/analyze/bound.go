package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// sighting is an attribute of a frame, as seen from some levels above.
type sighting struct {
	origin *attribute
	rest   []string
	direct bool // the frame is the scope itself
}

func (s *scope) findBound(name *unresolved.Name) (*attribute, []string, error) {
	sightings, err := s.sightings(name, map[*scope][]sighting{})
	if err != nil {
		return nil, nil, err
	}
	var found *attribute
	var rest []string
	for _, seen := range sightings {
		if a := s.withOrigin(seen.origin); a != nil {
			if found != nil {
				return nil, nil, errs.New("AMBIGUOUS_COLUMN_REFERENCE",
					"`%s` is bound to a frame that is on both sides of a join. "+
						"Give each side an Alias, and write Col(\"alias.%[1]s\")", strings.Join(name.Parts, "."))
			}
			found, rest = a, seen.rest
		}
	}
	return found, rest, nil
}

func (s *scope) withOrigin(origin *attribute) *attribute {
	for _, attributes := range [][]*attribute{s.attributes, s.hidden} {
		if i := slices.IndexFunc(attributes, func(a *attribute) bool { return a.origin == origin }); i >= 0 {
			return attributes[i]
		}
	}
	return nil
}

// sightings looks for a bound name's frame under s. Where a join has it as one input, and deeper within the other,
// the input itself is what was meant. known has the answers for the scopes that several others stand for.
func (s *scope) sightings(name *unresolved.Name, known map[*scope][]sighting) ([]sighting, error) {
	if s.source == name.Frame {
		found, rest, err := s.find(&unresolved.Name{Parts: name.Parts})
		if found == nil && err == nil {
			err = s.unresolved(strings.Join(name.Parts, "."))
		}
		if err != nil {
			return nil, err
		}
		return []sighting{{found.origin, rest, true}}, nil
	}
	if s.renewed != nil {
		return s.renewedSightings(name, known)
	}
	var all []sighting
	for _, input := range s.inputs {
		seen, err := input.sightings(name, known)
		if err != nil {
			return nil, err
		}
		all = append(all, seen...)
	}
	if direct := lo.Filter(all, func(seen sighting, _ int) bool { return seen.direct }); len(direct) > 0 {
		all = direct
	}
	for i := range all {
		all[i].direct = false
	}
	return all, nil
}

func (s *scope) renewedSightings(name *unresolved.Name, known map[*scope][]sighting) ([]sighting, error) {
	original := s.inputs[0]
	if !lo.HasKey(known, original) {
		seen, err := original.sightings(name, known)
		if err != nil {
			return nil, err
		}
		known[original] = seen
	}
	return lo.FilterMap(known[original], func(seen sighting, _ int) (sighting, bool) {
		return sighting{origin: s.renewed[seen.origin], rest: seen.rest}, s.renewed[seen.origin] != nil
	}), nil
}

// frame returns the scope of a frame under s, or nil. It passes over the scopes that it has searched.
func (s *scope) frame(n unresolved.Node, searched map[*scope]bool) *scope {
	if s.source == n {
		return s
	}
	if searched[s] {
		return nil
	}
	searched[s] = true
	for _, input := range s.inputs {
		if found := input.frame(n, searched); found != nil {
			return found
		}
	}
	return nil
}
