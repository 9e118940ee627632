package regex

import (
	"bytes"
	"unicode/utf8"
)

// scanner matches bytes in place, without allocating. It takes the patterns in which only single characters repeat
// without limit, and that leave few choices to go back on.
type scanner struct {
	steps []step
	// A match starts with prefix, and with a byte marked in starts. An anchored one starts the text.
	prefix   []byte
	starts   [256]bool
	anchored bool
	// leadingRun, if set, is an unlimited run with which every match starts. After a failure at one of its characters,
	// the later ones fail too.
	leadingRun *step
}

type stepKind uint8

const (
	literalStep stepKind = iota
	runStep
	saveStep
	anchorStep
	forkStep // tries the next step, and then target
	jumpStep
)

type step struct {
	kind     stepKind
	literal  []byte
	set      set
	ascii    *[256]bool // the ASCII part of set
	min, max int
	greed    greed
	anchor   anchor
	target   int // a step, or for saveStep a slot
}

// The limits that keep a scanner's work near to linear.
const (
	maxSteps         = 1000
	maxPaths         = 1000
	maxAmbiguousRuns = 2
)

// newScanner returns nil if the pattern needs a general engine.
func newScanner(root *node) *scanner {
	s := new(scanner)
	if s.emit(root) > maxPaths {
		return nil
	}
	s.mergeLiterals()
	ambiguous := 0
	for i := range s.steps {
		if run := &s.steps[i]; run.kind == runStep && run.greed != possessive {
			// A run need never give characters back if what follows cannot start with one of them.
			next, mayEnd := s.firstCharacters(i + 1)
			if run.min == run.max || run.greed == greedy && (mayEnd && next == nil || len(next.intersect(run.set)) == 0) {
				run.greed = possessive
			} else {
				ambiguous++
			}
		}
	}
	if ambiguous > maxAmbiguousRuns {
		return nil
	}
	s.planSearch()
	return s
}

// emit adds the steps of n, and returns how many ways lead through them, or more than maxPaths if it cannot.
func (s *scanner) emit(n *node) (paths int) {
	const refused = maxPaths + 1
	switch {
	case len(s.steps) > maxSteps:
		return refused
	case n.kind == character:
		s.emitRun(n.set, 1, 1, possessive)
	case n.kind == repeat && n.children[0].kind == character:
		s.emitRun(n.children[0].set, n.min, n.max, n.greed)
	case n.kind == repeat && n.max <= maxSteps && n.greed == greedy && (n.max == 1 || !n.children[0].matchesEmpty()):
		return s.emit(n.unrolled())
	case n.kind == position && n.anchor.scannable():
		s.steps = append(s.steps, step{kind: anchorStep, anchor: n.anchor})
	case n.kind == capture:
		s.steps = append(s.steps, step{kind: saveStep, target: 2 * n.group})
		paths = s.emit(n.children[0])
		s.steps = append(s.steps, step{kind: saveStep, target: 2*n.group + 1})
		return paths
	case n.kind == sequence:
		paths = 1
		for _, child := range n.children {
			if paths *= s.emit(child); paths > maxPaths {
				return refused
			}
		}
		return paths
	case n.kind == choice:
		return s.emitChoice(n.children)
	default:
		return refused
	}
	return 1
}

// unrolled writes a limited greedy repeat as copies of its body.
func (n *node) unrolled() *node {
	rest := &node{kind: sequence}
	for i := n.max; i > 0; i-- {
		if rest = (&node{kind: sequence, children: []*node{n.children[0], rest}}); i > n.min {
			rest = &node{kind: choice, children: []*node{rest, {kind: sequence}}}
		}
	}
	return rest
}

func (s *scanner) emitRun(members set, least, most int, g greed) {
	if len(members) == 1 && members[0].lo == members[0].hi && least == 1 && most == 1 && utf8.ValidRune(members[0].lo) {
		s.steps = append(s.steps, step{kind: literalStep, set: members, literal: utf8.AppendRune(nil, members[0].lo)})
		return
	}
	ascii := new([256]bool)
	for c := range rune(utf8.RuneSelf) {
		ascii[c] = members.contains(c)
	}
	s.steps = append(s.steps, step{kind: runStep, set: members, ascii: ascii, min: least, max: most, greed: g})
}

func (s *scanner) emitChoice(branches []*node) (paths int) {
	var jumps []int
	for _, branch := range branches[:len(branches)-1] {
		fork := len(s.steps)
		s.steps = append(s.steps, step{kind: forkStep})
		if paths += s.emit(branch); paths > maxPaths {
			return paths
		}
		jumps, s.steps = append(jumps, len(s.steps)), append(s.steps, step{kind: jumpStep})
		s.steps[fork].target = len(s.steps)
	}
	paths += s.emit(branches[len(branches)-1])
	for _, jump := range jumps {
		s.steps[jump].target = len(s.steps)
	}
	return paths
}

// mergeLiterals lets each literal step take in the literals after it. Those stay in place, for steps that jump to them.
func (s *scanner) mergeLiterals() {
	for i := len(s.steps) - 1; i >= 0; i-- {
		if this := &s.steps[i]; this.kind == literalStep {
			if this.target = i + 1; i+1 < len(s.steps) && s.steps[i+1].kind == literalStep {
				this.literal, this.target = append(this.literal, s.steps[i+1].literal...), s.steps[i+1].target
			}
		}
	}
}

// firstCharacters returns what the steps from i on may read first, and whether they may end without reading.
// An anchor counts as any character, unless it can only hold at the end of a line.
func (s *scanner) firstCharacters(i int) (first set, mayEnd bool) {
	reached := make([]bool, len(s.steps)+1)
	for reached[i] = true; i < len(s.steps); i++ {
		switch this := &s.steps[i]; {
		case !reached[i]:
		case this.kind == literalStep || this.kind == runStep:
			first, reached[i+1] = append(first, this.set...), reached[i+1] || this.kind == runStep && this.min == 0
		case this.kind == anchorStep && this.anchor.looksBack():
			first, reached[i+1] = append(first, everything...), true
		case this.kind == anchorStep:
			first, reached[i+1] = append(first, terminators...), true
		case this.kind == saveStep:
			reached[i+1] = true
		case this.kind == forkStep:
			reached[this.target], reached[i+1] = true, true
		case this.kind == jumpStep:
			reached[this.target] = true
		}
	}
	return union(first), reached[len(s.steps)]
}

func (s *scanner) planSearch() {
	first, mayEnd := s.firstCharacters(0)
	wide := len(first) > 0 && first[len(first)-1].hi >= utf8.RuneSelf
	for c := range s.starts {
		s.starts[c] = utf8.RuneStart(byte(c)) && (mayEnd || first.contains(rune(c)) || c >= utf8.RuneSelf && wide)
	}
	for i := range s.steps {
		if this := &s.steps[i]; this.kind != saveStep {
			s.prefix, s.anchored = this.literal, this.kind == anchorStep && this.anchor == textStart
			if this.kind == runStep && this.max == unbounded {
				s.leadingRun = this
			}
			return
		}
	}
}

// find fills slots with the first match that starts at from or later.
func (s *scanner) find(text []byte, from int, slots []int) bool {
	for i := 2; i < len(slots); i++ {
		slots[i] = -1
	}
	for at := from; at <= len(text) && (at == 0 || !s.anchored); at++ {
		if s.prefix != nil {
			skipped := Index(text[at:], s.prefix)
			if at += skipped; skipped < 0 {
				return false
			}
		}
		for at < len(text) && !s.starts[text[at]] {
			at++
		}
		if end := s.match(0, text, at, slots); end >= 0 {
			slots[0], slots[1] = at, end
			return true
		}
		if s.leadingRun != nil {
			at, _ = s.leadingRun.advance(text, at, unbounded)
		}
	}
	return false
}

// advance passes over up to limit characters of the run's set.
func (run *step) advance(text []byte, at, limit int) (end, count int) {
	for ascii := run.ascii; at < len(text) && count < limit; count++ {
		if c := text[at]; ascii[c] {
			at++
		} else if c < utf8.RuneSelf {
			break
		} else if r, size := utf8.DecodeRune(text[at:]); run.set.contains(r) {
			at += size
		} else {
			break
		}
	}
	return at, count
}

// match runs the steps from i on, and returns where they end, or -1 with slots as they were.
func (s *scanner) match(i int, text []byte, at int, slots []int) int {
	for i < len(s.steps) {
		this := &s.steps[i]
		switch i++; this.kind {
		case literalStep:
			if !bytes.HasPrefix(text[at:], this.literal) {
				return -1
			}
			i, at = this.target, at+len(this.literal)
		case runStep:
			if this.greed != possessive {
				return s.backtrack(i, text, at, slots)
			}
			var count int
			if at, count = this.advance(text, at, this.max); count < this.min {
				return -1
			}
		case saveStep:
			previous := slots[this.target]
			slots[this.target] = at
			end := s.match(i, text, at, slots)
			if end < 0 {
				slots[this.target] = previous
			}
			return end
		case anchorStep:
			if !this.anchor.holds(text, at) {
				return -1
			}
		case forkStep:
			if end := s.match(i, text, at, slots); end >= 0 {
				return end
			}
			i = this.target
		case jumpStep:
			i = this.target
		}
	}
	return at
}

// backtrack tries the steps from i on after each length of the run before them.
func (s *scanner) backtrack(i int, text []byte, at int, slots []int) int {
	run := &s.steps[i-1]
	limit := run.max
	if run.greed == lazy {
		limit = run.min
	}
	at, count := run.advance(text, at, limit)
	for count >= run.min {
		if end := s.match(i, text, at, slots); end >= 0 {
			return end
		}
		if run.greed == greedy {
			_, size := utf8.DecodeLastRune(text[:at])
			at, count = at-size, count-1
			continue
		}
		var more int
		if at, more = run.advance(text, at, min(run.max-count, 1)); more == 0 {
			break
		}
		count++
	}
	return -1
}
