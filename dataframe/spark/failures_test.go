package spark_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/spark"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	dfio "github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

var (
	// hang writes its process's id to a file, and never returns if it is the first to do so.
	hang = udf.Func2("hang", func(path string, id int64) int64 {
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
			must(fmt.Fprintln(file, os.Getpid()))
			time.Sleep(time.Hour)
		}
		return id
	})
	troublemakers = []*udf.Function{hang}
)

func eventually(t *testing.T, what string, holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// startHanging starts a job, and returns the process of the worker that it hangs in.
func startHanging(ctx context.Context, t *testing.T, s *dataframe.Session) (pid int, sum <-chan error) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("there is no /proc to find the executors' processes in")
	}
	path, done := filepath.Join(t.TempDir(), "pid"), make(chan error, 1)
	go func() {
		row, err := s.Range(0, 100, 1, 4).Agg(F.Sum(hang.Call(lit(path), "id"))).First(ctx)
		if err == nil && row.Values()[0] != int64(4950) {
			err = fmt.Errorf("the sum is %v", row)
		}
		done <- err
	}()
	eventually(t, "the function runs", func() bool {
		text, _ := os.ReadFile(path)
		_, err := fmt.Sscanln(string(text), &pid)
		return err == nil || len(done) > 0
	})
	return pid, done
}

// process returns "" for a process that has ended.
func process(pid int) (name string, parent int) {
	var state string
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if _, err := fmt.Sscan(string(text), &pid, &name, &state, &parent); err != nil || state == "Z" {
		return "", 0
	}
	return name, parent
}

func TestCancellingStopsTheJob(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pid, done := startHanging(ctx, t, cluster(t))
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("the action did not say that it was cancelled")
	}
	eventually(t, "the worker has ended", func() bool { name, _ := process(pid); return name == "" })
}

func TestAJobSurvivesAnExecutor(t *testing.T) {
	pid, done := startHanging(t.Context(), t, cluster(t))
	for name, parent := process(pid); name != "(java)" && name != ""; name, parent = process(pid) {
		pid = parent
	}
	if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); !strings.Contains(string(command), "CoarseGrainedExecutorBackend") {
		t.Fatal("the function does not run under an executor of its own")
	}
	if err := errors.Join(must(os.FindProcess(pid)).Kill(), <-done); err != nil {
		t.Fatal(err)
	}
}

func clusterAddress() string { return strings.Trim(strings.TrimPrefix(clusterURL, "sc:"), "/") }

// throughProxy connects by way of a proxy that cuts the connection whenever cut says so of the bytes that the server sends.
func throughProxy(t *testing.T, cut func(data []byte) bool) *dataframe.Session {
	needCluster(t)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	relay := func(client net.Conn) {
		server := must(new(net.Dialer).DialContext(context.Background(), "tcp", clusterAddress()))
		defer func() { _, _ = client.Close(), server.Close() }()
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for buffer := make([]byte, 1<<16); ; {
			n, err := server.Read(buffer)
			if err != nil || cut(buffer[:n]) {
				return
			}
			_, _ = client.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	s := must(spark.Connect(t.Context(), "sc://"+listener.Addr().String()))
	t.Cleanup(func() { _, _ = s.Close(), listener.Close() })
	return s
}

func TestAResultSurvivesCutConnections(t *testing.T) {
	const rows, between = 2_000_000, 5 << 20
	var passed, cuts atomic.Int64
	s := throughProxy(t, func(data []byte) bool {
		if passed.Add(int64(len(data))) < between {
			return false
		}
		passed.Store(0)
		return cuts.Add(1) > 0
	})
	var ids []int64
	if err := s.Range(0, rows).CollectInto(t.Context(), &ids); err != nil || len(ids) != rows || cuts.Load() < 3 {
		t.Fatalf("got %d rows after %d cuts, and %v", len(ids), cuts.Load(), err)
	}
	for want, id := range ids {
		if id != int64(want) {
			t.Fatalf("row %d is %d", want, id)
		}
	}
}

func TestARetryDoesNotWriteTwice(t *testing.T) {
	path := filepath.Join(t.TempDir(), "numbers")
	var wasCut atomic.Bool
	s := throughProxy(t, func([]byte) bool {
		_, err := os.Stat(filepath.Join(path, "_SUCCESS"))
		return err == nil && !wasCut.Swap(true) // The write is done, and the client is never told.
	})
	if err := s.Range(0, 10).Write(t.Context(), dfio.Parquet(path, dfio.Mode(dfio.Append))); err != nil || !wasCut.Load() {
		t.Fatal(wasCut.Load(), err)
	}
	if count := must(embedded(t).Read(dfio.Parquet(path)).Count(t.Context())); count != 10 {
		t.Errorf("there are %d rows", count)
	}
}

// outage is a proxy that can be down, in both directions.
type outage struct {
	mutex  sync.Mutex
	isDown bool
	open   []net.Conn
	// refused counts the connections that were tried while it was down.
	refused atomic.Int32
}

func (o *outage) set(isDown bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.isDown = isDown
	for _, conn := range o.open {
		_ = conn.Close()
	}
}

func (o *outage) relay(client net.Conn) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.isDown {
		o.refused.Add(1)
		_ = client.Close()
		return
	}
	server := must(new(net.Dialer).DialContext(context.Background(), "tcp", clusterAddress()))
	o.open = append(o.open, client, server)
	go func() { _, _ = io.Copy(server, client) }()
	go func() { _, _ = io.Copy(client, server) }()
}

func TestAWriteCancelledWhileTheConnectionIsDownIsStopped(t *testing.T) {
	needCluster(t)
	listener, proxy := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")), new(outage)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			proxy.relay(client)
		}
	}()
	s := must(spark.Connect(t.Context(), "sc://"+listener.Addr().String()))
	t.Cleanup(func() { _, _ = s.Close(), listener.Close() })

	ctx, cancel := context.WithCancel(t.Context())
	path, done := filepath.Join(t.TempDir(), "numbers"), make(chan error, 1)
	go func() { done <- s.Range(0, 1e15, 1, 1).Filter("xxhash64(id) = 0").Write(ctx, dfio.Parquet(path)) }()
	isWriting := func() bool {
		_, err := os.Stat(filepath.Join(path, "_temporary"))
		return err == nil
	}
	eventually(t, "the write has begun", func() bool { return isWriting() || len(done) > 0 })
	proxy.set(true)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "may still commit") {
		t.Errorf("got %v", err)
	}
	eventually(t, "the interrupt has failed", func() bool { return proxy.refused.Load() > 3 })
	proxy.set(false)
	eventually(t, "the write is aborted", func() bool { return !isWriting() })
	if _, err := os.Stat(filepath.Join(path, "_SUCCESS")); err == nil {
		t.Error("the write has committed")
	}
}

func TestProgressComesFromTheServer(t *testing.T) {
	needCluster(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := must(spark.Connect(ctx, clusterURL, dataframe.WithProgress(func(_ context.Context, p dataframe.Progress) {
		if p.Total >= 7 {
			cancel()
		}
	})))
	_, err := s.Range(0, 1e15, 1, 7).Agg(F.Max(F.XXHash64("id"))).First(ctx)
	if !errors.Is(err, context.Canceled) || s.Close() != nil {
		t.Error(err)
	}
}

func TestAnExpiredSessionIsMadeAgain(t *testing.T) {
	var id atomic.Pointer[string]
	s := throughProxy(t, func(data []byte) bool {
		// The first answer starts with the session's id.
		if found := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`).Find(data); found != nil {
			id.CompareAndSwap(nil, new(string(found)))
		}
		return false
	})
	must(0, s.Conf().Set(conf.SessionTimeZone, "Asia/Tokyo"))
	df := s.Range(0, 1, 1, 1).Select(shout.Call(F.CurrentTimezone()))
	before := must(df.First(t.Context()))

	conn := must(grpc.NewClient("passthrough:///"+clusterAddress(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	release := &wire.ReleaseSessionRequest{SessionId: *id.Load(), UserContext: &wire.User{UserId: os.Getenv("USER")}}
	must(0, errors.Join(conn.Invoke(t.Context(), "/spark.connect.SparkConnectService/ReleaseSession", release, new(wire.Empty)), conn.Close()))
	after, err := df.First(t.Context())
	if err != nil || before.Values()[0] != "ASIA/TOKYO!" || after.Values()[0] != before.Values()[0] {
		t.Errorf("got %v, and then %v and %v", before, after, err)
	}
}
