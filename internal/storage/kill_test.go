package storage_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const (
	killPathVariable, killModeVariable = "GLEED_TEST_KILL_PATH", "GLEED_TEST_KILL_MODE"
	killPartitions, killRows           = 8, 500 // in each
)

// writeVersion writes the same rows with another version. The mode "single" overwrites one file.
func writeVersion(t *testing.T, s *dataframe.Session, path, mode string, version int) {
	opts := []dfio.Option{dfio.Mode(dfio.SaveMode(mode)), dfio.PartitionBy("k")}
	if mode == "single" {
		opts = []dfio.Option{dfio.Mode(dfio.Overwrite), dfio.SingleFile()}
	}
	df := s.Range(0, killPartitions*killRows).SelectExpr(fmt.Sprint(version, " AS version"), fmt.Sprint("int(id % ", killPartitions, ") AS k"))
	must(t, df.Write(t.Context(), dfio.Parquet(path, opts...)))
}

// TestWriterToKill is the child of TestKill. It announces each version before it writes it.
func TestWriterToKill(t *testing.T) {
	path := os.Getenv(killPathVariable)
	if path == "" {
		t.Skip("only TestKill runs this")
	}
	for s, version := frametest.Session(t), 1; version < 1000; version++ {
		fmt.Println(version)
		writeVersion(t, s, path, os.Getenv(killModeVariable), version)
	}
}

// killWriter kills a child some way into its second write, by the time that its first took. It returns the last
// version that the child began.
func killWriter(t *testing.T, path, mode string, fraction float64) (begun int32) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWriterToKill$")
	child.Env = append(os.Environ(), killPathVariable+"="+path, killModeVariable+"="+mode)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	lines := bufio.NewReader(out)
	_, err = fmt.Fscanln(lines, &begun)
	must(t, err)
	start := time.Now()
	_, err = fmt.Fscanln(lines, &begun)
	must(t, err)
	time.Sleep(time.Duration(fraction * float64(time.Since(start))))
	must(t, child.Process.Kill())
	for err == nil {
		_, err = fmt.Fscanln(lines, &begun)
	}
	if _, _ = io.Copy(io.Discard, lines); child.Wait() == nil || child.ProcessState.Exited() {
		t.Fatalf("the child was not killed: %v", child.ProcessState)
	}
	return begun
}

func TestKill(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system cannot exchange folders in one step")
	}
	moments := 20
	if testing.Short() {
		moments = 4
	}
	for _, mode := range []string{"overwrite", "single", "overwrite_partitions", "append"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			for moment := range moments {
				s, parent := frametest.Session(t), t.TempDir()
				path := filepath.Join(parent, "d")
				begun := killWriter(t, path, mode, float64(moment)/float64(moments))
				checkVersions(t, s, path, mode, begun)
				writeVersion(t, s, path, mode, 0)
				if left := slices.Concat(glob(t, parent, ".*", "*"), glob(t, path, ".*", "*")); left != nil {
					t.Errorf("the next write left %v", left)
				}
			}
		})
	}
}

func checkVersions(t *testing.T, s *dataframe.Session, path, mode string, begun int32) {
	var parts []struct {
		K, Version int32
		Size       int64
	}
	must(t, s.Read(dfio.Parquet(path)).GroupBy("k", "version").Agg(F.Expr("count(*) AS size")).OrderBy("k", "version").CollectInto(t.Context(), &parts))
	versions := make([][]int32, killPartitions)
	for _, part := range parts {
		if versions[part.K] = append(versions[part.K], part.Version); part.Size != killRows {
			t.Fatalf("%+v is not whole", part)
		}
	}
	_, unmarked := os.Stat(filepath.Join(path, "_SUCCESS"))
	mayDiffer := unmarked != nil && (mode == "append" || mode == "overwrite_partitions")
	for k, has := range versions {
		last, count := slices.Max(append(has, -1)), int32(1)
		if mode == "append" {
			count = last
		}
		if last < begun-1 || int32(len(has)) != count || !mayDiffer && !slices.Equal(has, versions[0]) {
			t.Fatalf("after a kill in write %d, partition %d is wrong: the versions are %v", begun, k, versions)
		}
	}
}
