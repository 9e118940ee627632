package dataframe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
)

const progressInterval = 200 * time.Millisecond

// within runs work as an action: no panic, goroutine, file or reservation outlives it.
func (s *Session) within(ctx context.Context, work func(env *runenv.Env) error) error {
	return s.withinUnder(ctx, s.values(), work)
}

func (s *Session) values() settings.Values {
	values := s.settings.Values()
	values.Catalog, values.Database = s.names.Snapshot().Namespace()
	return values
}

func (s *Session) withinUnder(ctx context.Context, values settings.Values, work func(env *runenv.Env) error) (err error) {
	if s.lifetime.Err() != nil {
		return errs.Public(errClosed)
	}
	if ctx == nil {
		return errs.Public(errNilContext)
	}
	env := runenv.New(ctx, values, s.options.logger, s.budget)
	env.InSession(s.lifetime, s.lasting)
	defer context.AfterFunc(s.lifetime, func() { env.Fail(errClosed) })()
	defer func() {
		if closeErr := env.Close(); err == nil {
			err = closeErr
		}
		if cancelled := ctx.Err(); cancelled != nil && err != nil && !errors.Is(err, cancelled) {
			err = fmt.Errorf("%w: %w", cancelled, err)
		}
		if err == nil {
			env.Succeed()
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
		q, err := df.session.backend.Prepare(env, df.node, df.session.names.Snapshot())
		if err != nil {
			return err
		}
		return work(env, q)
	})
}

// run is prepared for work that runs the plan. It reports progress, and the profile, in which the action has its name.
func (df *DataFrame) run(ctx context.Context, action string, work func(env *runenv.Env, q backend.Query) error) error {
	_, err := df.measure(ctx, action, false, work)
	return err
}

func (df *DataFrame) measure(
	ctx context.Context, action string, wantProfile bool, work func(env *runenv.Env, q backend.Query) error,
) (measured *Profile, err error) {
	if df == nil || df.session == nil {
		return nil, errs.Public(errNilFrame)
	}
	o, start := df.session.options, time.Now()
	if ctx != nil && ctx.Value(sinkProfile{}) != nil {
		o.onProfile = ctx.Value(sinkProfile{}).(func(context.Context, *Profile))
	}
	err = df.prepared(ctx, func(env *runenv.Env, q backend.Query) (err error) {
		if wantProfile || o.onProfile != nil {
			defer func() { measured = profileOf(env, q.Profile()) }()
		}
		if o.onProgress != nil {
			stop := reportProgress(env, q, func(p Progress) error {
				return callBack("WithProgress", func() { o.onProgress(ctx, p) })
			})
			defer func() { err = cmp.Or(err, stop()) }()
		}
		return work(env, q)
	})
	reported := cmp.Or(measured, &Profile{Elapsed: time.Since(start)})
	reported.Action = action
	if !errors.Is(err, errNotWanted) {
		reported.Err = err
	}
	if o.onProfile != nil && ctx != nil {
		err = cmp.Or(err, errs.Public(callBack("WithProfiles", func() { o.onProfile(ctx, reported) })))
	}
	return measured, err
}

// callBack calls the function that was given to an option, and returns its panic as an error.
func callBack(option string, call func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.WithStack(errs.New("", "the function given to %s panicked: %v", option, cause))
		}
	}()
	call()
	return nil
}

// reportProgress calls report regularly, and a last time when stop is called. An error from report fails the action.
func reportProgress(env *runenv.Env, q backend.Query, report func(Progress) error) (stop func() error) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	var err error
	go func() {
		defer close(stopped)
		defer errs.Recover(&err)
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for err == nil {
			select {
			case <-ticker.C:
				err = report(Progress(q.Progress()))
			case <-stopping:
				return
			}
		}
		env.Fail(err)
	}()
	return func() error {
		close(stopping)
		<-stopped
		if err != nil {
			return err
		}
		last := Progress(q.Progress())
		last.Finished = true
		return report(last)
	}
}
