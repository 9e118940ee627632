package format

import (
	"sync"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Gate counts the buffers of a scan in the memory budget, and lets fewer morsels be read at once if they are large.
// The earliest morsel never waits, since the consumer may hold the others up until it is done.
type Gate struct {
	env    *runenv.Env
	what   string
	memory *memory.Reservation

	mutex   sync.Mutex
	held    int64
	passes  map[*Pass]struct{}
	changed chan struct{} // closed when waiting may have become needless; nil while nobody waits
}

// NewGate returns the gate of one scan. what names the buffers of a morsel in an error.
func NewGate(env *runenv.Env, what string) *Gate {
	return &Gate{env: env, what: what, memory: env.Reserve(what), passes: map[*Pass]struct{}{}}
}

// Pass stands for a morsel while it is read. It belongs to one goroutine.
type Pass struct {
	gate   *Gate
	morsel int
	held   int64
}

// Enter starts a morsel. The caller must Leave.
func (g *Gate) Enter(morsel int) *Pass {
	p := &Pass{gate: g, morsel: morsel}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.passes[p] = struct{}{}
	return p
}

// Held returns the bytes that the morsel holds.
func (p *Pass) Held() int64 { return p.held }

// Hold says how many bytes the morsel is about to hold in all, and waits until there is room. It fails if there never
// will be, or if the action must stop.
func (p *Pass) Hold(bytes int64) error { return p.HoldFor(p.morsel, bytes) }

// HoldFor is Hold for work that an earlier morsel may be waiting for.
func (p *Pass) HoldFor(morsel int, bytes int64) error {
	g := p.gate
	if bytes > Room(g.env) {
		return memory.TooLarge(g.what, bytes, g.env.MemoryLimit)
	}
	growth := bytes - p.held
	for growth != 0 {
		changed := p.tryGrow(morsel, growth)
		if changed == nil {
			g.memory.Force(growth)
			break
		}
		select {
		case <-changed:
		case <-g.env.Ctx.Done():
			return g.env.Err()
		}
	}
	return g.env.Err()
}

// tryGrow returns nil, or what to wait for before trying again.
func (p *Pass) tryGrow(morsel int, growth int64) <-chan struct{} {
	g := p.gate
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if growth > 0 && p.held+growth > usualBytes && g.held+growth > Share(g.env) && g.hasEarlier(morsel) {
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		return g.changed
	}
	g.held += growth
	p.held += growth
	if growth < 0 {
		g.wake()
	}
	return nil
}

func (g *Gate) hasEarlier(morsel int) bool {
	for p := range g.passes {
		if p.morsel < morsel {
			return true
		}
	}
	return false
}

func (g *Gate) wake() {
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

// Leave ends the morsel, and reports whether its buffers were small enough for the worker to keep.
func (p *Pass) Leave() (mayKeep bool) {
	g := p.gate
	g.memory.Shrink(p.held)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.held -= p.held
	delete(g.passes, p)
	g.wake()
	return MayKeep(g.env, p.held)
}
