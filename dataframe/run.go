package dataframe

import (
	"context"
	"errors"
	"time"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

const progressInterval = 200 * time.Millisecond

// within runs work as an action: no panic, goroutine, file or reservation outlives it.
func (s *Session) within(ctx context.Context, work func(env *runenv.Env) error) (err error) {
	if s.lifetime.Err() != nil {
		return errs.Public(errClosed)
	}
	if ctx == nil {
		return errs.Public(errNilContext)
	}
	env := runenv.New(ctx, s.settings.Values(), s.options.logger, s.budget)
	env.InSession(s.lifetime, s.lasting)
	defer context.AfterFunc(s.lifetime, func() { env.Fail(errClosed) })()
	defer func() {
		if closeErr := env.Close(); err == nil {
			err = closeErr
		}
		if cancelled := ctx.Err(); cancelled != nil && err != nil && !errors.Is(err, cancelled) {
			err = errs.New(errs.ClassOf(err), "%w: %w", cancelled, err)
		}
		err = errs.Public(err)
	}()
	defer errs.Recover(&err)
	if err := env.Err(); err != nil {
		return err
	}
	return work(env)
}

// prepared runs work on df's analyzed plan.
func (df *DataFrame) prepared(ctx context.Context, work func(env *runenv.Env, q backend.Query) error) error {
	if df == nil || df.session == nil {
		return errs.Public(errNilFrame)
	}
	return df.session.within(ctx, func(env *runenv.Env) error {
		q, err := df.session.backend.Prepare(env, df.node, df.session.catalog.Snapshot().Functions)
		if err != nil {
			return err
		}
		return work(env, q)
	})
}

// run is prepared for work that runs the plan. It reports progress, and the profile.
func (df *DataFrame) run(ctx context.Context, work func(env *runenv.Env, q backend.Query) error) error {
	_, err := df.measure(ctx, false, work)
	return err
}

func (df *DataFrame) measure(ctx context.Context, wantProfile bool, work func(env *runenv.Env, q backend.Query) error) (*Profile, error) {
	var measured *Profile
	err := df.prepared(ctx, func(env *runenv.Env, q backend.Query) error {
		o := &df.session.options
		if wantProfile || o.onProfile != nil {
			defer func() { measured = profileOf(env, q) }()
		}
		if o.onProgress != nil {
			defer reportProgress(env, q, func(p Progress) { o.onProgress(ctx, p) })()
		}
		return work(env, q)
	})
	if measured != nil && df.session.options.onProfile != nil {
		df.session.options.onProfile(ctx, measured)
	}
	return measured, err
}

// reportProgress calls report regularly, until the function that it returns is called.
func reportProgress(env *runenv.Env, q backend.Query, report func(Progress)) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if stopped <- err; err != nil {
				env.Fail(err)
			}
		}()
		defer errs.Recover(&err)
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				report(Progress(q.Progress()))
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		if close(stopping); <-stopped == nil {
			last := Progress(q.Progress())
			last.Finished = true
			report(last)
		}
	}
}
