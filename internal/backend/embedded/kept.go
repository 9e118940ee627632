package embedded

import (
	"errors"
	"runtime"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/embedded/cached"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Keeper holds rows that cannot be computed again. Each lot is freed when no plan refers to it any more, or by Close.
type Keeper struct {
	pool *cached.Pool

	mutex  sync.Mutex
	stores map[*cached.Store]struct{}
}

// NewKeeper returns a keeper whose rows share memory with the cache.
func (e *Engine) NewKeeper() *Keeper { return &Keeper{pool: e.stores} }

// Keep returns a source of the frozen batches that produce emits. It goes by the given name in plans, and repeats in
// their profiles the advice that there was before the first batch.
func (k *Keeper) Keep(
	env *runenv.Env, name string, schema []types.Field, produce func(expr.Emit) error,
) (datasource.Source, error) {
	_, advice := env.Gathered()
	store, err := k.pool.FillFrom(env, lo.Map(schema, func(f types.Field, _ int) types.Type { return f.Type }), produce)
	if err != nil {
		return nil, err
	}
	store.Keep()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.stores == nil {
		k.stores = map[*cached.Store]struct{}{}
		env.OnSessionClose(k.Close)
	}
	k.stores[store] = struct{}{}
	source := &keptRows{name: name, schema: schema, store: store, advice: advice}
	source.cleanup = runtime.AddCleanup(source, k.drop, store)
	return source, nil
}

// Free drops the rows of a source that Keep has returned, once no action reads them.
func (k *Keeper) Free(source datasource.Source) {
	rows := source.(*keptRows)
	rows.cleanup.Stop()
	k.drop(rows.store)
}

func (k *Keeper) drop(store *cached.Store) {
	k.mutex.Lock()
	delete(k.stores, store)
	k.mutex.Unlock()
	_ = store.Discard() // Nobody is left to tell, and the file has no name.
}

// Close frees all the rows, once no action reads them.
func (k *Keeper) Close() (err error) {
	k.mutex.Lock()
	stores := k.stores
	k.stores = nil
	k.mutex.Unlock()
	for store := range stores {
		err = errors.Join(err, store.Discard())
	}
	return err
}

type keptRows struct {
	name   string
	schema []types.Field
	store  *cached.Store
	advice []string

	cleanup runtime.Cleanup
}

func (r *keptRows) String() string { return r.name }

func (r *keptRows) Open(env *runenv.Env) (datasource.Table, error) {
	if !r.store.Hold(env) {
		return nil, errs.New("", "the rows of %s are gone, since the session that made it is closed, or its batch has ended",
			r.name)
	}
	for _, advice := range r.advice {
		env.Advise(advice)
	}
	return keptTable{r, env}, nil
}

// keptTable keeps its source reachable for as long as a plan is.
type keptTable struct {
	*keptRows
	env *runenv.Env
}

func (t keptTable) Schema() []types.Field { return t.schema }

func (t keptTable) Estimate(columns []int) (rows, bytes int64) { return t.store.Estimate(columns) }

// Statistics implements datasource.Statistician.
func (t keptTable) Statistics(column int) datasource.Statistics { return t.store.Statistics(column) }

// Accepts implements datasource.Pruner.
func (t keptTable) Accepts(f datasource.Filter) bool {
	return f.Values != nil && cached.HasBounds(t.schema[f.Column].Type)
}

func (t keptTable) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	return t.store.Scan(t.env, columns, filters), nil
}
