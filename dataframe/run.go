package dataframe

import (
	"context"
	"errors"
	"time"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
)

const progressInterval = 200 * time.Millisecond

// Progress says how far an action has come. A plan runs in stages, one after another, and a stage is divided into
// tasks. Its fields are Stage, which counts from 1; Done and Total, the stage's tasks; Rows, read from sources so far;
// Elapsed; and Finished, which is set in the last call for an action.
type Progress = profile.Progress

// Profile is what was measured during an action. Plan is the tree of operators, each with its time, rows and memory;
// Functions has the calls, rows and time of each user function; and Advice says what slowed the action down.
type Profile profile.Profile

// String returns the profile as text.
func (p *Profile) String() string {
	if p == nil {
		return ""
	}
	return render.ProfileText((*profile.Profile)(p))
}

// HTML returns the profile as an HTML fragment, with a bar for each operator's time.
func (p *Profile) HTML() string {
	if p == nil {
		return ""
	}
	return render.ProfileHTML((*profile.Profile)(p))
}

// within runs work as an action: no panic, goroutine, file or reservation outlives it.
func (s *Session) within(ctx context.Context, work func(env *runenv.Env) error) (err error) {
	if s.lifetime.Err() != nil {
		return errClosed
	}
	if ctx == nil {
		return errNilContext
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
		err = errs.Wrap(err)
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
		return errNilFrame
	}
	return df.session.within(ctx, func(env *runenv.Env) error {
		q, err := df.session.backend.Prepare(env, df.node, df.session.catalog().Functions)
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
				report(q.Progress())
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		if close(stopping); <-stopped == nil {
			last := q.Progress()
			last.Finished = true
			report(last)
		}
	}
}

func profileOf(env *runenv.Env, q backend.Query) *Profile {
	functions, advice := env.Gathered()
	p := &Profile{Elapsed: time.Since(env.Start), Plan: q.Profile(), Advice: advice}
	for _, f := range functions {
		p.Functions = append(p.Functions, profile.Function{
			Name: f.Name, Tier: f.Tier, Calls: f.Calls.Load(), Rows: f.Rows.Load(), ErrorsToNull: f.ErrorsToNull.Load(), Time: time.Duration(f.Nanos.Load()),
		})
	}
	return p
}
