// Package connect is the back end that runs plans on a Spark cluster.
package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/translate"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Backend implements backend.Backend. Settings belong to a session of the server, but Gleed's belong to an action,
// so it opens another session when actions with different settings run at the same time.
type Backend struct {
	conn *client.Conn
	executors
	cache

	mutex   sync.Mutex
	remotes []*remote
	closed  bool
}

// remote is a session of the server.
type remote struct {
	*client.Session
	// wanted is the state of the actions that use it, and users their number. The Backend's mutex guards both.
	wanted state
	users  int

	configuring sync.Mutex
	applied     state
}

// Open connects to a cluster.
func Open(ctx context.Context, url string) (*Backend, error) {
	conn, err := client.Dial(url)
	if err != nil {
		return nil, err
	}
	first, err := conn.Open(ctx)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	if err := checkVersion(ctx, first); err != nil {
		first.Abandon()
		return nil, errors.Join(err, conn.Close())
	}
	return &Backend{conn: conn, remotes: []*remote{{Session: first}}, executors: newExecutors()}, nil
}

// sparkSettings returns what the user has set, and those of Gleed's defaults that a cluster may not share.
func sparkSettings(values settings.Values) map[string]string {
	defaults := map[string]string{settings.SessionTimeZone: "UTC", settings.ANSIEnabled: "true", "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"}
	return lo.Assign(defaults, lo.PickBy(values.Given, func(key, _ string) bool {
		isLocalFolder := key == settings.LocalDir || key == settings.WarehouseDir
		return strings.HasPrefix(key, "spark.") && !isLocalFolder
	}))
}

// lease returns a session that has the action's settings and names until the action ends.
func (b *Backend) lease(env *runenv.Env, names *catalog.Snapshot) (*remote, error) {
	wanted := state{sparkSettings(env.Values), names}
	r := b.claim(wanted, nil)
	if r == nil {
		opened, err := b.conn.Open(env.Ctx)
		if err != nil {
			return nil, err
		}
		r = b.claim(wanted, &remote{Session: opened})
	}
	env.OnClose(func() error {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		r.users--
		return nil
	})
	return r, r.configure(server{b, r.Session, env}, wanted)
}

func (b *Backend) claim(wanted state, opened *remote) *remote {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.remotes = slices.DeleteFunc(b.remotes, (*remote).IsLost); opened != nil {
		b.remotes = append(b.remotes, opened)
	}
	r, found := lo.Find(b.remotes, func(r *remote) bool { return r.wanted.equal(wanted) })
	if !found {
		r, found = lo.Find(b.remotes, func(r *remote) bool { return r.users == 0 })
	}
	if found {
		r.wanted, r.users = wanted, r.users+1
	}
	return r
}

func (r *remote) configure(s server, wanted state) (err error) {
	r.configuring.Lock()
	defer r.configuring.Unlock()
	if before, after := r.applied.settings, wanted.settings; !maps.Equal(before, after) {
		err = r.Configure(s.env.Ctx, after, lo.Without(lo.Keys(before), lo.Keys(after)...))
	}
	if err == nil {
		err = s.changeNames(cmp.Or(r.applied.names, catalog.None()), wanted.names)
	}
	r.applied = wanted
	if err != nil {
		r.applied = state{}
		r.Abandon() // A part of the state may have taken effect.
	}
	return err
}

// Prepare implements backend.Backend.
func (b *Backend) Prepare(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot) (backend.Query, error) {
	q, err := b.prepare(env, n, names)
	if errors.Is(err, client.ErrSessionLost) {
		// Whatever the session held is sent again.
		q, err = b.prepare(env, n, names)
	}
	return q, worker.Unwrap(err)
}

func (b *Backend) prepare(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot) (*query, error) {
	if err := unresolved.CheckLimits(n); err != nil {
		return nil, err
	}
	r, err := b.lease(env, names)
	if err != nil {
		return nil, err
	}
	q := &query{server: server{b, r.Session, env}}
	if q.Translation, err = translate.Plan(env, q.server, names, n); err == nil {
		q.declared, err = q.server.declared(q.Relation)
		q.schema = types.PlainFields(q.declared)
	}
	return q, err
}

// Close implements backend.Backend.
func (b *Backend) Close() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	err := errors.Join(b.conn.AwaitStoppedWrites(), b.uncacheAll())
	for _, r := range b.remotes {
		if released := r.Release(); !errors.Is(released, client.ErrSessionLost) {
			err = errors.Join(err, released)
		}
	}
	return errors.Join(err, b.conn.Close())
}
