package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gleed/gleed/internal/base/runenv"
)

// consumer reads some partitions. It lasts from batch to batch, so that the next goes on with what has been fetched ahead.
type consumer struct {
	*follower
	inUse   sync.Mutex
	fetcher *kgo.Client
	cursors map[partition]*cursor
}

// cursor is a partition that is being fetched.
type cursor struct {
	// next is the offset up to which the records have been passed on, and end where the present read stops.
	next, end int64
	// ahead has the records from there on that have been fetched.
	ahead []*kgo.Record
}

func (c *consumer) close() {
	if c.fetcher != nil {
		c.fetcher.Close()
	}
	c.fetcher, c.cursors = nil, nil
}

func (c *consumer) connect(env *runenv.Env) (err error) {
	const mostFetchBytes = 16 << 20
	c.cursors = map[partition]*cursor{}
	c.fetcher, err = c.newClient(
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // The last offset of an extent may be that of a transaction's marker.
		kgo.FetchMaxWait(100*time.Millisecond), kgo.FetchMaxBytes(int32(max(min(env.WorkingSet/4, mostFetchBytes), 1<<20))),
	)
	return err
}

func (p partition) alone() map[string][]int32 { return map[string][]int32{p.Topic: {p.Number}} }

// seek makes the next record of a partition that at an offset, or the first after it.
func (c *consumer) seek(p partition, offset int64) *cursor {
	switch known := c.cursors[p]; {
	case known == nil:
	case known.next == offset:
		return known
	default:
		c.fetcher.RemoveConsumePartitions(p.alone())
	}
	c.fetcher.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Number: kgo.NewOffset().At(offset).WithEpoch(-1)}})
	c.cursors[p] = &cursor{next: offset}
	return c.cursors[p]
}

// read passes on the records of some extents, those of each partition in order.
func (c *consumer) read(env *runenv.Env, extents []extent, take func([]*kgo.Record) error) (err error) {
	if c.fetcher == nil {
		if err := c.connect(env); err != nil {
			return err
		}
	}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	for _, e := range extents {
		c.seek(e.partition, e.From).end = e.To
		c.fetcher.ResumeFetchPartitions(e.alone())
	}
	for unfinished := slices.Clone(extents); ; {
		for _, e := range unfinished {
			if err := c.cursors[e.partition].pass(take); err != nil {
				return err
			}
		}
		unfinished = slices.DeleteFunc(unfinished, func(e extent) bool { return c.cursors[e.partition].next >= e.To })
		if len(unfinished) == 0 {
			return nil
		}
		if err := c.fetch(env, unfinished[0]); err != nil {
			return err
		}
	}
}

// pass gives take the records ahead that are due. Offsets may have gaps.
func (c *cursor) pass(take func([]*kgo.Record) error) error {
	if len(c.ahead) == 0 {
		return nil
	}
	c.next = min(c.end, lo.LastOrEmpty(c.ahead).Offset+1)
	due := lo.CountBy(c.ahead, func(r *kgo.Record) bool { return r.Offset < c.end })
	records := lo.Reject(c.ahead[:due], func(r *kgo.Record, _ int) bool { return r.Attrs.IsControl() })
	c.ahead = slices.Delete(c.ahead, 0, due)
	return take(records)
}

func (c *consumer) fetch(env *runenv.Env, awaited extent) (err error) {
	ctx, cancel := context.WithTimeout(env.Ctx, patience)
	defer cancel()
	fetches := c.fetcher.PollFetches(ctx)
	if ctx.Err() != nil {
		return cmp.Or(env.Err(), c.failed(fmt.Errorf("offset %d of %s has not come in %s", c.cursors[awaited.partition].next,
			awaited.partition, patience)))
	}
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if err == nil {
			err = c.accept(env, fetched)
		}
	})
	return err
}

func (c *consumer) accept(env *runenv.Env, fetched kgo.FetchTopicPartition) error {
	p := partition{fetched.Topic, fetched.Partition}
	at := c.cursors[p]
	if truncated, ok := errors.AsType[*kgo.ErrDataLoss](fetched.Err); ok {
		return c.lost(env, "%s has lost the offsets from %d on", p, truncated.ResetTo)
	}
	switch {
	case at != nil && errors.Is(fetched.Err, kerr.OffsetOutOfRange):
		return c.skipExpired(env, p)
	case fetched.Err != nil:
		return c.failed(fmt.Errorf("%s: %w", p, fetched.Err))
	case at == nil || len(fetched.Records) == 0:
		return nil
	}
	at.ahead = append(at.ahead, fetched.Records...)
	if lo.LastOrEmpty(at.ahead).Offset >= at.end {
		c.fetcher.PauseFetchPartitions(p.alone())
	}
	return nil
}

// skipExpired moves on to the records that a partition still has, if that is allowed.
func (c *consumer) skipExpired(env *runenv.Env, p partition) error {
	at := c.cursors[p]
	next, end := at.next, at.end
	at.next, at.ahead = math.MaxInt64, nil // Its fetches have stopped, so the next read must seek.
	if next >= end {
		return nil
	}
	if err := c.lost(env, "offset %d of %s has expired before it was read", next, p); err != nil {
		return err
	}
	starts, err := listOffsets(env.Ctx, c.client, []extent{{partition: p}}, earliest)
	if start := starts[p]; start > next && start < end {
		c.seek(p, start).end = end
	}
	return c.failed(err)
}
