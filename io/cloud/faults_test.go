package cloud_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	dfio "github.com/gleed/gleed/io"
)

// write stores a range of ids, and returns when all that the write does is over.
func (b testBucket) write(ctx context.Context, t *testing.T, key string, from, to int64, options ...dfio.Option) error {
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.DiscardHandler)))
	err := s.Range(from, to, 1, 2).Write(ctx, dfio.CSV(b.URL(key), options...))
	return errors.Join(err, s.Close())
}

func (b testBucket) wantRows(t *testing.T, key, want string) {
	t.Helper()
	if got := buckettest.Rows(t, frametest.Session(t).Read(dfio.CSV(b.URL(key)))); got != want {
		t.Errorf("%s has the rows %s, want %s", key, got, want)
	}
}

// putDataset makes the folder d, with the rows 0 and 1, and returns its keys.
func (b testBucket) putDataset(t *testing.T) []string {
	b.Put(t, "d/_SUCCESS", "")
	b.Put(t, "d/old.csv", "id\n0\n1\n")
	return b.Keys(t, "")
}

func (b testBucket) refuse(status int, isRefused func(request) bool) {
	b.intercept(func(r request, forward func() answer) answer {
		if isRefused(r) {
			return b.refusal(status)
		}
		return forward()
	})
}

func wantDenied(t *testing.T, err error, phrases ...string) {
	t.Helper()
	_ = frametest.Failure(t, err, append(phrases, "access was denied")...)
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("%v is not fs.ErrPermission", err)
	}
}

var overwrite = dfio.Mode(dfio.Overwrite)

func TestAWriteIsUndoneAfterItsCopiesEnd(t *testing.T) {
	for _, fault := range []string{"cancelled", "refused"} {
		t.Run(fault, func(t *testing.T) {
			onEach(t, func(t *testing.T, b testBucket) {
				before := b.putDataset(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var copies atomic.Int32
				landed := make(chan struct{})
				b.intercept(func(r request, forward func() answer) answer {
					if r.operation != copying {
						return forward()
					}
					if copies.Add(1) == 1 {
						defer close(landed)
						time.Sleep(time.Second) // The store is slow.
						return forward()
					}
					if fault == "refused" {
						return b.refusal(http.StatusForbidden)
					}
					cancel()
					return forward()
				})
				if err := b.write(ctx, t, "d", 2, 4, overwrite); err == nil {
					t.Fatal("the write has worked")
				}
				select {
				case <-landed:
				default:
					t.Error("the write was undone while a copy was under way")
					<-landed
				}
				if keys := b.Keys(t, ""); !slices.Equal(keys, before) {
					t.Errorf("the objects are %q, want %q", keys, before)
				}
			})
		})
	}
}

func TestAWriteIsUndoneAfterItsUploadsEnd(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var uploads sync.WaitGroup
		b.intercept(func(r request, forward func() answer) answer {
			if r.operation == writing {
				uploads.Add(1)
				defer uploads.Done()
				cancel()
				time.Sleep(time.Second) // The store is slow.
			}
			return forward()
		})
		if err := b.write(ctx, t, "d", 0, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		uploads.Wait()
		if keys := b.Keys(t, ""); keys != nil {
			t.Errorf("the write has left %q", keys)
		}
	})
}

func TestADeniedDeleteFailsAnOverwrite(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		b.putDataset(t)
		b.refuse(http.StatusForbidden, func(r request) bool { return r.operation == deleting && r.key == "d/old.csv" })
		wantDenied(t, b.write(t.Context(), t, "d", 2, 4, overwrite), "old files may remain")
		b.wantRows(t, "d", "[2][3]")
		if keys := b.Keys(t, "d/_SUCCESS"); keys != nil {
			t.Error("old and new files are under _SUCCESS")
		}
	})
}

func TestADeniedReadSaysSo(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		b.putDataset(t)
		for _, c := range []struct {
			key    string
			denied []operation
		}{
			{"d", []operation{reading}}, {"d", []operation{listing}}, {"d/old.csv", []operation{reading}},
			{"d/old.csv", []operation{reading, listing}}, {"d/*.csv", []operation{reading}}, {"d/*.csv", []operation{listing}},
		} {
			b.refuse(http.StatusForbidden, func(r request) bool { return slices.Contains(c.denied, r.operation) })
			_, err := frametest.Session(t).Read(dfio.CSV(b.URL(c.key))).Collect(t.Context())
			wantDenied(t, err, "FAILED_READ_FILE")
		}
		b.refuse(http.StatusForbidden, func(r request) bool { return r.operation == reading })
		wantDenied(t, b.write(t.Context(), t, "d/old.csv", 2, 4, dfio.Mode(dfio.Ignore)))
	})
}

// The listings of gocloud.dev's drivers show __0x41__ as A, and then the object cannot be reached.
func TestAnOverwriteDoesNotPassOverWhatItCannotDelete(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		b.putAsIs(t, "d/k=__0x41__/old.csv", "id\n0\n")
		err := b.write(t.Context(), t, "d", 2, 4, overwrite)
		if isLeft := b.Keys(t, "d/k=") != nil; isLeft != (err != nil) {
			t.Errorf("got %v, and the objects %q", err, b.Keys(t, ""))
		}
		b.wantRows(t, "d", "[2][3]")
	})
}

func TestEveryRequestIsTriedAgainAfterA503(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		b.putDataset(t)
		var refused sync.Map
		b.refuse(http.StatusServiceUnavailable, func(r request) bool {
			_, wasRefused := refused.LoadOrStore(r, true)
			return !wasRefused
		})
		check(t, b.write(t.Context(), t, "d", 2, 3, overwrite))
		check(t, b.write(t.Context(), t, "one.csv", 4, 5, overwrite, dfio.SingleFile()))
		b.wantRows(t, "d", "[2]")
		b.wantRows(t, "one.csv", "[4]")
		if keys := b.Keys(t, "d/"); len(keys) != 2 {
			t.Errorf("the objects are %q", keys)
		}
	})
}

func TestAStoreThatStaysAwayIsGivenUp(t *testing.T) {
	for _, away := range []operation{listing, writing} {
		t.Run(string(away), func(t *testing.T) {
			onEach(t, func(t *testing.T, b testBucket) {
				b.refuse(http.StatusServiceUnavailable, func(r request) bool { return r.operation == away })
				_ = frametest.Failure(t, b.write(t.Context(), t, "d", 0, 1), "503")
			})
		})
	}
}

func TestGCSChangesAnObjectOnlyOnceASecond(t *testing.T) {
	t.Parallel()
	b := google.newBucket(t)
	b.putDataset(t)
	var changed sync.Map
	var refusesCopies atomic.Bool
	b.intercept(func(r request, forward func() answer) answer {
		if r.operation == copying && refusesCopies.Load() {
			return b.refusal(http.StatusForbidden)
		}
		if !r.isChange() {
			return forward()
		}
		if last, ok := changed.Swap(r.key, time.Now()); ok && time.Since(last.(time.Time)) < time.Second {
			t.Errorf("a %s of %s comes too soon", r.operation, r.key)
			return b.refusal(http.StatusTooManyRequests)
		}
		return forward()
	})
	check(t, b.write(t.Context(), t, "d", 2, 4, overwrite))
	changed.Clear()
	refusesCopies.Store(true)
	wantDenied(t, b.write(t.Context(), t, "d", 4, 6, overwrite))
	b.wantRows(t, "d", "[2][3]")
	if keys := b.Keys(t, ""); len(keys) != 3 {
		t.Errorf("the objects are %q", keys)
	}
}

func TestARetriedUploadKnowsItsOwnObject(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		var lost sync.Map
		b.intercept(func(r request, forward func() answer) answer {
			a := forward()
			if _, wasLost := lost.LoadOrStore(r, true); r.operation == writing && !wasLost {
				return nil
			}
			return a
		})
		check(t, b.write(t.Context(), t, "one.csv", 0, 2, dfio.SingleFile()))
		b.wantRows(t, "one.csv", "[0][1]")
		if b.server != amazon {
			return
		}
		// The second request to join the parts finds no such upload.
		const rows = 3_000_000
		check(t, b.write(t.Context(), t, "large.csv", 0, rows, dfio.SingleFile()))
		if count, err := frametest.Session(t).Read(dfio.CSV(b.URL("large.csv"))).Count(t.Context()); count != rows {
			t.Errorf("got %d rows and %v", count, err)
		}
	})
}

func TestAnUploadThatLosesARaceSaysSo(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		var raced sync.Map
		b.intercept(func(r request, forward func() answer) answer {
			if _, wasRaced := raced.LoadOrStore(r, true); r.operation == writing && !wasRaced {
				if err := b.Client.WriteAll(t.Context(), r.key, []byte("id\n9\n"), nil); err != nil {
					t.Error(err)
				}
			}
			return forward()
		})
		_ = frametest.Failure(t, b.write(t.Context(), t, "a.csv", 0, 2, dfio.SingleFile()), "PATH_ALREADY_EXISTS")
		check(t, b.write(t.Context(), t, "b.csv", 0, 2, dfio.SingleFile(), dfio.Mode(dfio.Ignore)))
		b.wantRows(t, "*.csv", strings.Repeat("[9]", 2))
	})
}
