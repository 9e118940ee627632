package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// cleanUpTime is how long the statements that tidy up after a transaction may take.
const cleanUpTime = 10 * time.Second

var errUndecided = errors.New("the commit failed, or its answer was lost with the connection")

// transaction has a connection to itself, which has its temporary tables and its lock until it is released.
type transaction struct {
	*sql.Tx
	dialect
	env *runenv.Env
	// afterwards has the statements that undo what it has done to the connection.
	afterwards []string
}

// transact commits what work does, unless that fails.
func transact(env *runenv.Env, db *sql.DB, d dialect, work func(*transaction) error) error {
	conn, err := db.Conn(env.Ctx)
	if err != nil {
		return err
	}
	t := &transaction{dialect: d, env: env}
	defer env.CleanUp(func() { t.release(conn) })
	// A cancellation must not end a commit midway, as nobody would know its outcome. It ends the statements before that.
	if t.Tx, err = conn.BeginTx(context.WithoutCancel(env.Ctx), nil); err != nil {
		return err
	}
	if err := cmp.Or(work(t), env.Err()); err != nil {
		return err
	}
	if err := t.Commit(); err != nil {
		return fmt.Errorf("%w: %w", errUndecided, err)
	}
	return nil
}

// release gives the connection back to the pool as it came from there, or else closes it.
func (t *transaction) release(conn *sql.Conn) {
	defer func() { _ = conn.Close() }()
	if t.Tx == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	_ = t.Rollback() // It fails after a commit, or with the connection, which ends the transaction too.
	for _, statement := range lo.Compact(t.afterwards) {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			return
		}
	}
}

func (t *transaction) exec(statement string, args ...any) error {
	_, err := t.ExecContext(t.env.Ctx, statement, args...)
	return err
}

func (t *transaction) execAll(statements ...string) error {
	for _, statement := range statements {
		if err := t.exec(statement); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) awaitTurn(on *table) error {
	take, giveBack := t.syntax().takeTurn(on)
	t.afterwards = append(t.afterwards, giveBack)
	return t.exec(take)
}

// nameTemporary returns the quoted name for a temporary table.
func (t *transaction) nameTemporary() string {
	name := t.syntax().quote(scratchName())
	t.afterwards = append(t.afterwards, fmt.Sprintf(t.syntax().dropTemporary, name))
	return name
}

func scratchName() string { return "gleed_" + store.NewID() }
