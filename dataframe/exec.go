package dataframe

import (
	"context"
	"fmt"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/statement"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// Exec runs statements that are separated by semicolons, at once and in order, and returns the result of the last. That is a
// lazy frame for a query, and has no columns for most commands. args are as for [Session.SQL], and run on from one
// statement to the next.
//
// A statement that fails changes nothing, and ends the run. Those before it keep their effects.
func (s *Session) Exec(ctx context.Context, statements string, args ...any) (*DataFrame, error) {
	script, err := sql.NewScript(statements, s.bindings(args))
	if err != nil {
		return nil, errs.Public(err)
	}
	for isFirst := true; ; isFirst = false {
		next, err := script.Next(s.bindings(args))
		if err != nil {
			return nil, errs.Public(err)
		}
		result, err := s.execute(ctx, "Exec", next)
		if _, isQuery := next.Command.(*command.Query); err == nil && isQuery && script.More() {
			err = result.run(ctx, "Exec", discardRows)
		}
		switch {
		case err != nil && (script.More() || !isFirst):
			return nil, errs.Public(fmt.Errorf("in the statement at line %d: %w", script.Line(), err))
		case err != nil || !script.More():
			return result, err
		}
	}
}

func discardRows(_ *runenv.Env, q backend.Query) error {
	return q.Run(func(*vector.Batch) error { return nil })
}

func (s *Session) execute(ctx context.Context, action string, parsed command.Statement) (result *DataFrame, err error) {
	if ctx == nil {
		return nil, errs.Public(errNilContext)
	}
	ctx = versioned.WatchReads(ctx)
	session := statement.Session{
		Backend: s.backend, Names: s.names, Settings: s.settings, Initial: s.initial, Cache: s.cache, Uncache: s.uncache,
		Prepare: func(n unresolved.Node, work statement.Work) error { return s.frame(n).prepared(ctx, work) },
		Run:     func(n unresolved.Node, work statement.Work) error { return s.frame(n).run(ctx, action, work) },
	}
	err = s.within(ctx, func(env *runenv.Env) error {
		n, err := statement.Run(env, session, parsed)
		result = s.frame(n)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
