package bucket_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	dfio "github.com/gleed/gleed/io"
)

func quietSession(t *testing.T) *dataframe.Session {
	return frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler)))
}

var (
	errRefused    = refusal(http.StatusInternalServerError)
	errUnanswered = errors.New(`put "https://user:hunter2@host/key?sig=hunter2": connection reset`)
)

// faults are the ways in which a write can go wrong. due counts down to the change at which it does.
var faults = map[string]func(due int64, apply func() error, cancel func()) error{
	"one request fails": func(due int64, apply func() error, _ func()) error {
		if due == 0 {
			return errRefused
		}
		return apply()
	},
	"a change is made, and said to have failed": func(due int64, apply func() error, _ func()) error {
		if err := apply(); due != 0 {
			return err
		}
		return errRefused
	},
	"an answer is lost": func(due int64, apply func() error, _ func()) error {
		if err := apply(); due != 0 {
			return err
		}
		return errUnanswered
	},
	"the process dies": func(due int64, apply func() error, _ func()) error {
		if due <= 0 {
			return errUnanswered
		}
		return apply()
	},
	"it is cancelled": func(due int64, apply func() error, cancel func()) error {
		if due == 0 {
			cancel()
		}
		return apply()
	},
}

func TestWriteLeavesOldOrNewWhateverFails(t *testing.T) {
	const old = "[0 0][1 1][2 2]"
	for mode, whole := range map[dfio.SaveMode]string{
		dfio.Overwrite: "[3 0][4 1]", dfio.Append: old + "[3 0][4 1]", dfio.OverwritePartitions: "[2 2][3 0][4 1]",
	} {
		for name, fault := range faults {
			t.Run(string(mode)+"/"+name, func(t *testing.T) {
				for at := int64(1); ; at++ {
					b, spy := newBucket(t, inMemory)
					write := func(ctx context.Context, from, to int64, mode dfio.SaveMode) error {
						s := quietSession(t)
						df := s.Range(from, to).SelectExpr("id", "id % 3 AS k")
						err := df.Write(ctx, dfio.Parquet(b.URL("d"), dfio.Mode(mode), dfio.PartitionBy("k")))
						return errors.Join(err, s.Close())
					}
					stored := func() string { return buckettest.Rows(t, frametest.Session(t).Read(dfio.Parquet(b.URL("d")))) }
					check(t, write(t.Context(), 0, 3, dfio.ErrorIfExists))
					before := b.Keys(t, "")

					var changes atomic.Int64
					ctx, cancel := context.WithCancel(t.Context())
					spy.change = func(_ changeKind, _ string, apply func() error) error {
						return fault(at-changes.Add(1), apply, cancel)
					}
					err := write(ctx, 3, 5, mode)
					spy.change = nil
					cancel()

					got, message := stored(), fmt.Sprint(err)
					mayLeaveObjects := name == "the process dies" || strings.Contains(message, "may still arrive")
					switch {
					case strings.Contains(message, "hunter2"):
						t.Fatalf("change %d: the error has a secret: %v", at, err)
					case err == nil || strings.Contains(message, "is committed"):
						if got != whole {
							t.Fatalf("change %d: got %s after %v, want the new rows", at, got, err)
						}
					case got != old:
						t.Fatalf("change %d: got %s after %v, want the old rows", at, got, err)
					case !mayLeaveObjects && !slices.Equal(b.Keys(t, ""), before):
						t.Fatalf("change %d: %v left %q", at, err, b.Keys(t, ""))
					}
					check(t, write(t.Context(), 9, 10, dfio.Overwrite))
					if keys := b.Keys(t, ""); stored() != "[9 0]" || len(keys) != 2 {
						t.Fatalf("change %d: the next Overwrite left %q", at, keys)
					}
					if changes.Load() < at {
						return
					}
				}
			})
		}
	}
}

// dataset is the folder d, which starts with the row 0.
type dataset struct {
	buckettest.Bucket
	*spy
}

func newDataset(t *testing.T) dataset {
	b, spy := newBucket(t, inMemory)
	b.Put(t, "d/_SUCCESS", "")
	b.Put(t, "d/old.csv", "id\n0\n")
	return dataset{b, spy}
}

func (d dataset) overwrite(ctx context.Context, s *dataframe.Session, id int64) error {
	return s.Range(id, id+1).Write(ctx, dfio.CSV(d.URL("d"), dfio.Mode(dfio.Overwrite)))
}

func (d dataset) want(t *testing.T, rows string, isMarked bool) {
	t.Helper()
	got := buckettest.Rows(t, quietSession(t).Read(dfio.CSV(d.URL("d"))))
	if keys := d.Keys(t, ""); got != rows || slices.Contains(keys, "d/_SUCCESS") != isMarked {
		t.Errorf("got %s from %q, want %s", got, keys, rows)
	}
}

func TestACancelledWriteReturnsAndIsUndoneAfterItsCopy(t *testing.T) {
	d, s := newDataset(t), quietSession(t)
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	var hasLanded atomic.Bool
	d.change = func(kind changeKind, key string, apply func() error) error {
		switch {
		case kind == copying && ctx.Err() == nil:
			cancel()
			<-returned
			defer hasLanded.Store(true)
		case ctx.Err() != nil && !hasLanded.Load():
			t.Errorf("%s is changed while a copy is under way", key)
		}
		return apply()
	}
	if err := d.overwrite(ctx, s, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	d.want(t, "[0]", false)

	// The next write waits for the first, even in another session.
	impatient, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	if err := d.overwrite(impatient, quietSession(t), 2); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the next write gives %v", err)
	}
	close(returned)
	check(t, s.Close())
	d.want(t, "[0]", true)
	if keys := d.Keys(t, ""); len(keys) != 2 {
		t.Errorf("the objects are %q", keys)
	}
}

func TestACopyThatGetsNoAnswerStaysHidden(t *testing.T) {
	d := newDataset(t)
	var late string
	d.change = func(kind changeKind, key string, apply func() error) error {
		if kind != copying {
			return apply()
		}
		late = key
		return errUnanswered
	}
	_ = frametest.Failure(t, d.overwrite(t.Context(), quietSession(t), 1), "may still arrive")
	d.Put(t, late, "id\n1\n")
	d.want(t, "[0]", false)
}

func TestACommitThatGetsNoAnswerIsNotUndone(t *testing.T) {
	d := newDataset(t)
	var lists atomic.Int32
	var late func() error
	d.change = func(kind changeKind, key string, apply func() error) error {
		if kind == writing && strings.HasSuffix(key, "ignore.json") && lists.Add(1) == 2 {
			late = apply
			return errUnanswered
		}
		return apply()
	}
	check(t, d.overwrite(t.Context(), quietSession(t), 1))
	_ = late()
	d.want(t, "[1]", true)
}

func TestADenialIsNotTakenForAMissingObject(t *testing.T) {
	d := newDataset(t)
	wantDenied := func(err error) {
		t.Helper()
		if _ = frametest.Failure(t, err, "access was denied"); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%v is not fs.ErrPermission", err)
		}
	}
	d.denies = func(key string) bool { return key == "d/old.csv" }
	for _, key := range []string{"d", "d/old.csv", "d/*.csv"} {
		_, err := quietSession(t).Read(dfio.CSV(d.URL(key))).Count(t.Context())
		wantDenied(err)
	}
	d.change = func(kind changeKind, key string, apply func() error) error {
		if kind == deleting && key == "d/old.csv" {
			return refusal(http.StatusForbidden)
		}
		return apply()
	}
	wantDenied(d.overwrite(t.Context(), quietSession(t), 1))
	d.want(t, "[1]", false)
}

func TestAnObjectThatIsStillListedIsNotDeleted(t *testing.T) {
	for _, isDeleted := range []bool{false, true} {
		d := newDataset(t)
		d.change = func(kind changeKind, key string, apply func() error) error {
			if kind != deleting || key != "d/old.csv" {
				return apply()
			}
			if isDeleted {
				check(t, apply())
			}
			return refusal(http.StatusNotFound)
		}
		if err := d.overwrite(t.Context(), quietSession(t), 1); (err == nil) != isDeleted {
			t.Errorf("with the object deleted: %v, got %v", isDeleted, err)
		}
		d.want(t, "[1]", isDeleted)
	}
}

func TestASingleFileKnowsItsOwnObject(t *testing.T) {
	b, spy := newBucket(t, inMemory)
	write := func(key string) error {
		return quietSession(t).Range(0, 1).Write(t.Context(), dfio.CSV(b.URL(key), dfio.SingleFile()))
	}
	spy.change = func(_ changeKind, key string, apply func() error) error {
		if key == "own.csv" {
			check(t, apply())
		} else {
			b.Put(t, key, "id\n9\n")
		}
		return refusal(http.StatusPreconditionFailed)
	}
	check(t, write("own.csv"))
	_ = frametest.Failure(t, write("another.csv"), "PATH_ALREADY_EXISTS")
}
