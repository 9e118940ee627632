package dataframe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/embedded"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/catalog/warehouse"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/udf"
)

// Session holds settings, views, registered functions and the cache. It is safe for concurrent use.
type Session struct {
	options options
	// initial has the settings that the session began with.
	settings, initial *settings.Store
	backend           backend.Backend
	// engine is the back end, unless that is a cluster. It keeps the rows that this process holds in any case.
	engine  *embedded.Engine
	keeper  *embedded.Keeper
	names   *catalog.Session
	budget  *memory.Budget
	lasting *runenv.Lasting
	isRoot  bool
	cached  cachedFrames
	// lifetime ends when the session, or the one that it came from, is closed.
	lifetime context.Context
	end      context.CancelFunc
}

// Option configures a session.
type Option func(*options)

type options struct {
	conf       []func(*conf.Conf) error
	logger     *slog.Logger
	onProgress func(context.Context, Progress)
	onProfile  func(context.Context, *Profile)
	cluster    backend.Backend
}

// UseCluster implements backend.Options.
func (o *options) UseCluster(backend backend.Backend) { o.cluster = backend }

// WithConf sets a key of package conf.
func WithConf(key string, value any) Option {
	return func(o *options) { o.conf = append(o.conf, func(c *conf.Conf) error { return c.Set(key, value) }) }
}

// WithLogger sends warnings to l instead of slog.Default().
func WithLogger(l *slog.Logger) Option { return func(o *options) { o.logger = l } }

// WithProgress calls fn a few times a second during an action, and once more at its end, with the action's context.
// The calls for one action come one at a time.
func WithProgress(fn func(context.Context, Progress)) Option {
	return func(o *options) { o.onProgress = fn }
}

// WithProfiles calls fn after every action that runs a plan or fails to, writes included. Profile.Err tells which.
func WithProfiles(fn func(context.Context, *Profile)) Option {
	return func(o *options) { o.onProfile = fn }
}

// NewSession returns a session on the embedded engine.
func NewSession(opts ...Option) (*Session, error) {
	s := &Session{budget: new(memory.Budget), lasting: new(runenv.Lasting), isRoot: true}
	for _, option := range opts {
		if option != nil {
			option(&s.options)
		}
	}
	if s.options.logger == nil {
		s.options.logger = slog.Default()
	}
	s.settings = settings.NewStore(s.options.logger)
	s.settings.OnCluster = s.options.cluster != nil
	for _, set := range s.options.conf {
		if err := set(s.Conf()); err != nil {
			return nil, err
		}
	}
	s.initial, s.names = s.settings.Clone(), catalog.NewSession(new(warehouse.Warehouse))
	s.names.Follow(s.settings)
	s.engine = embedded.New(s.budget)
	s.keeper = s.engine.NewKeeper()
	s.backend = cmp.Or[backend.Backend](s.options.cluster, s.engine)
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s, nil
}

// NewSession returns a session with its own settings, which start as those of s, and its own views and functions.
// The two share the catalog, the global temporary views, the cache and the memory budget.
// Closing s closes it too.
func (s *Session) NewSession() *Session {
	child := &Session{
		options: s.options, settings: s.settings.Clone(), backend: s.backend, budget: s.budget, lasting: s.lasting,
		engine: s.engine, keeper: s.engine.NewKeeper(), initial: s.settings.Clone(), names: s.names.Snapshot().NewSession(),
	}
	child.names.Follow(child.settings)
	child.lifetime, child.end = context.WithCancel(s.lifetime)
	return child
}

// Close cancels the session's running actions, waits until they have stopped, and frees its temporary files and the
// frames that it cached. It waits at most two seconds for a user function that ignores its context. Results that were
// returned stay valid. It may be called again.
func (s *Session) Close() error {
	s.end()
	s.lasting.WaitForActions()
	if !s.isRoot {
		return errs.Public(s.lasting.Sweep())
	}
	s.lasting.Wait()
	return errors.Join(s.backend.Close(), s.lasting.Sweep())
}

// Conf returns the session's settings.
func (s *Session) Conf() *conf.Conf { return (*conf.Conf)(s.settings) }

// Stats is what a session holds at one moment, together with all the sessions that share its memory.
type Stats struct {
	// MemoryUsed is the bytes that count against MemoryLimit. CachedBytes is the part of them that is cached frames and
	// checkpoints. SpilledBytes is the size of the temporary files. RunningActions includes those that wait for memory.
	MemoryUsed, MemoryLimit, CachedBytes, SpilledBytes, RunningActions int64
}

// Stats returns the present figures. It is cheap enough to call for every scrape of metrics. On a cluster, they are those
// of this process alone.
func (s *Session) Stats() Stats {
	return Stats{
		MemoryUsed: s.budget.Used(), MemoryLimit: s.settings.Values().MemoryLimit, CachedBytes: s.budget.Cached(),
		SpilledBytes: s.lasting.DiskBytes(), RunningActions: int64(s.lasting.Actions()),
	}
}

// Register makes user functions callable by name in SQL and functions.Expr. One replaces any of the same name.
func (s *Session) Register(fns ...*udf.Function) error {
	entries := make([]*expr.Function, len(fns))
	for i, fn := range fns {
		var err error
		if entries[i], err = entryOf((*userfunc.Function)(fn)); err != nil {
			return errs.Public(err)
		}
	}
	s.names.Register(entries)
	return nil
}

func entryOf(fn *userfunc.Function) (*expr.Function, error) {
	switch {
	case fn == nil:
		return nil, errs.New("", "cannot register a nil function")
	case fn.Err() != nil:
		return nil, fn.Err()
	case fn.Entry().Name == "":
		return nil, errs.New("", "cannot register a function without a name")
	}
	return fn.Entry(), nil
}
