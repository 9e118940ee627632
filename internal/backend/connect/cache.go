package connect

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

const unpersistTime = 10 * time.Second

var storageLevels = map[backend.StorageLevel]*wire.StorageLevel{
	backend.MemoryAndDisk:    {UseMemory: true, UseDisk: true, Deserialized: true, Replication: 1},
	backend.MemoryOnly:       {UseMemory: true, Deserialized: true, Replication: 1},
	backend.MemoryAndDiskSer: {UseMemory: true, UseDisk: true, Replication: 1},
	backend.DiskOnly:         {UseDisk: true, Replication: 1},
}

// cache has the marked nodes. The server learns of one when an action first uses it.
type cache struct {
	marking sync.Mutex
	marks   map[unresolved.Node]*mark
}

type mark struct {
	level backend.StorageLevel
	// persisted has the node's relation in each session that knows of it.
	persisted map[*client.Session]*wire.Relation
}

// Cache implements backend.Backend.
func (c *cache) Cache(n unresolved.Node, level backend.StorageLevel) {
	c.marking.Lock()
	defer c.marking.Unlock()
	if c.marks == nil {
		c.marks = map[unresolved.Node]*mark{}
	}
	if c.marks[n] == nil {
		c.marks[n] = &mark{level, map[*client.Session]*wire.Relation{}}
	}
}

// Cached implements backend.Backend.
func (c *cache) Cached() []unresolved.Node {
	c.marking.Lock()
	defer c.marking.Unlock()
	return lo.Keys(c.marks)
}

// IsCached implements translate.Server.
func (c *cache) IsCached(n unresolved.Node) bool {
	c.marking.Lock()
	defer c.marking.Unlock()
	return c.marks[n] != nil
}

// Keep implements translate.Server.
func (s server) Keep(n unresolved.Node, r *wire.Relation) error {
	s.marking.Lock()
	defer s.marking.Unlock()
	m := s.marks[n]
	if m == nil || m.persisted[s.session] != nil {
		return nil
	}
	_, err := s.session.Analyze(s.env.Ctx, &wire.AnalyzePlanRequest{Persist: &wire.Persist{Relation: r, StorageLevel: storageLevels[m.level]}})
	if err == nil {
		m.persisted[s.session] = r
	}
	return err
}

// Uncache implements backend.Backend.
func (c *cache) Uncache(n unresolved.Node) error {
	c.marking.Lock()
	defer c.marking.Unlock()
	defer delete(c.marks, n)
	return c.marks[n].unpersist()
}

func (c *cache) uncacheAll() (err error) {
	c.marking.Lock()
	defer c.marking.Unlock()
	for _, m := range c.marks {
		err = errors.Join(err, m.unpersist())
	}
	clear(c.marks)
	return err
}

func (m *mark) unpersist() (err error) {
	if m == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), unpersistTime)
	defer cancel()
	for remote, r := range m.persisted {
		if _, failed := remote.Analyze(ctx, &wire.AnalyzePlanRequest{Unpersist: &wire.Unpersist{Relation: r}}); !errors.Is(failed, client.ErrSessionLost) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
