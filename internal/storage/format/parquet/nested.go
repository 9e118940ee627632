package parquet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// assemble reads the leaves below n, and takes n's shape from the levels of the first.
func (s *scanner) assemble(n *node, rows int) (*vector.Vector, error) {
	if n.Type.Kind == types.KindVariant {
		return s.assembleVariants(n, rows)
	}
	leaf := s.leaves[n.leaf]
	if n.children == nil {
		v, err := leaf.readNested(&s.arena, rows)
		return v, leaf.failed(err)
	}
	v := s.arena.New(n.Type, 0)
	for i, child := range n.children {
		var err error
		if v.Children[i], err = s.assemble(child, rows); err != nil {
			return nil, err
		}
	}
	nulls, elements := s.arena.Marks(len(leaf.defs)), int32(0)
	isList, inside := n.Type.Kind != types.KindStruct, n.inside()
	if isList {
		v.Offsets = slices.Grow(v.Offsets[:0], len(leaf.defs)+1)
	}
	for i, def := range leaf.defs {
		rep := leaf.reps[i]
		if rep <= n.rep && def >= n.exists {
			nulls[v.Len] = def < n.defined
			v.Len++
			if isList {
				v.Offsets = append(v.Offsets, elements)
			}
		}
		elements += int32(vector.Bit(rep <= inside.rep) & vector.Bit(def >= inside.exists))
	}
	if vector.AnyMark(nulls) {
		copy(v.NullMarks(), nulls)
	}
	want := v.Len
	if isList {
		v.Offsets, want = append(v.Offsets, elements), int(elements)
	}
	if slices.ContainsFunc(v.Children, func(child *vector.Vector) bool { return child.Len != want }) {
		return nil, leaf.failed(errLevels)
	}
	return v, nil
}

func (s *scanner) assembleVariants(n *node, rows int) (*vector.Vector, error) {
	group := *n
	group.Type = n.layout
	v, err := s.assemble(&group, rows)
	if err != nil {
		return nil, err
	}
	v, err = variantvalue.Unshred(&s.arena, v, func(typed *vector.Vector) bool { return isUUID(&group, v, typed) })
	return v, s.leaves[n.leaf].failed(err)
}

// isUUID reports whether a vector within v, which n assembled, is from a leaf of UUIDs.
func isUUID(n *node, v, within *vector.Vector) bool {
	if v == within {
		return n.isUUID
	}
	return lo.SomeBy(lo.Range(len(v.Children)), func(i int) bool { return isUUID(n.children[i], v.Children[i], within) })
}
