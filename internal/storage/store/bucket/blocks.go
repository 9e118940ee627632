package bucket

import (
	"context"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

const blockBytes, maxBlocks = 2 << 20, 2048

// slotCount leaves most of the temporary disk to others.
func slotCount(env *runenv.Env) int {
	return int(min(max(env.TempDiskLimit/4/blockBytes, 1), maxBlocks))
}

// blockCache keeps the blocks that were fetched last in a temporary file. Text is read in small steps, and once more
// when its types are inferred, and need not be fetched for each.
type blockCache struct {
	mutex  sync.Mutex
	spool  store.Spool
	slots  []*slot // a ring
	next   int
	places map[blockKey]*slot
}

type blockKey struct {
	object
	offset int64
}

// slot is a place in the file.
type slot struct {
	offset   int64
	assigned blockKey // guarded by the cache

	mutex sync.Mutex
	holds blockKey
}

// slotOf also reports whether the block had one already.
func (c *blockCache) slotOf(s *view, key blockKey) (_ *slot, known bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if place := c.places[key]; place != nil {
		return place, true
	}
	if c.places == nil {
		c.spool, c.places = store.NewSpool(s.env), map[blockKey]*slot{}
	}
	if c.next == len(c.slots) {
		c.slots = append(c.slots, &slot{offset: int64(c.next) * blockBytes})
	}
	place := c.slots[c.next]
	delete(c.places, place.assigned)
	place.assigned, c.places[key], c.next = key, place, (c.next+1)%slotCount(s.env)
	return place, false
}

// read fills a buffer from within one block. If that is new, and not the first, which may be all that is wanted, it
// is fetched along with others, to make readAhead.
func (c *blockCache) read(s *view, o object, buffer []byte, offset, readAhead int64) (err error) {
	key := blockKey{o, offset - offset%blockBytes}
	place, known := c.slotOf(s, key)
	if !known && key.offset > 0 {
		err = c.load(s, o, []store.Span{{Offset: key.offset, Size: min(readAhead*blockBytes, o.size-key.offset)}})
	}
	if err != nil {
		return err
	}
	place.mutex.Lock()
	defer place.mutex.Unlock()
	if err = c.fill(s.env.Ctx, s, place, key); err == nil {
		_, err = c.spool.ReadAt(buffer, place.offset+offset-key.offset)
	}
	return err
}

// load fetches the blocks of some spans, which are in order.
func (c *blockCache) load(s *view, o object, spans []store.Span) error {
	var keys []blockKey
	most := slotCount(s.env) / s.env.Threads
	for _, span := range spans {
		for offset := span.Offset - span.Offset%blockBytes; offset < span.End() && len(keys) < most; offset += blockBytes {
			keys = append(keys, blockKey{o, offset})
		}
	}
	return each(s.env.Ctx, slices.Compact(keys), func(ctx context.Context, key blockKey) error {
		place, _ := c.slotOf(s, key)
		place.mutex.Lock()
		defer place.mutex.Unlock()
		return c.fill(ctx, s, place, key)
	})
}

// fill makes a slot, which is locked, hold a block.
func (c *blockCache) fill(ctx context.Context, s *view, place *slot, key blockKey) error {
	if place.holds == key {
		return nil
	}
	data := make([]byte, min(blockBytes, key.size-key.offset))
	err := s.fetch(ctx, key.object, data, key.offset)
	if place.holds = (blockKey{}); err == nil {
		_, err = c.spool.WriteAt(data, place.offset)
	}
	if err == nil {
		place.holds = key
	}
	return err
}
