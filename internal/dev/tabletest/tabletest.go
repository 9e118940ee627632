// Package tabletest has the tests that every table format must pass with several processes: writers that race, and writers that
// are killed. The processes are runs of the test binary itself. It also has what the tests against a peer in Python share.
package tabletest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// Format is a table format under test.
type Format struct {
	// Name is as in SQL, before a path: "delta".
	Name    string
	Dataset func(path string, opts ...dfio.Option) dfio.Dataset
	// WriterTest names the test that calls Serve.
	WriterTest string
	// Properties, if set, is a list for TBLPROPERTIES that gives each commit as many steps as it can have.
	Properties string
}

const jobVariable = "GLEED_TEST_TABLE_JOB"

// job is what a child process does: the work of a racing writer or, if Mode is set, one write.
type job struct {
	Path   string
	Mode   dfio.SaveMode
	Writer int
}

// Serve is the body of the WriterTest. It skips that unless the process was started as a writer.
func (f Format) Serve(t *testing.T) {
	text := os.Getenv(jobVariable)
	if text == "" {
		t.Skip("other tests run this, in processes of their own")
	}
	var j job
	check(t, json.Unmarshal([]byte(text), &j))
	if s := frametest.Session(t); j.Mode == "" {
		f.race(t, s, j)
	} else {
		check(t, f.write(t, s, j))
	}
}

func (f Format) command(t *testing.T, j job) *exec.Cmd {
	text, err := json.Marshal(j)
	check(t, err)
	child := exec.Command(os.Args[0], "-test.run=^"+f.WriterTest+"$")
	child.Env = append(os.Environ(), jobVariable+"="+string(text))
	// A file needs no goroutine to copy it, so the child need not be waited for through the command.
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	check(t, err)
	child.Stdout, child.Stderr = output, output
	t.Cleanup(func() {
		check(t, output.Close())
		if printed, _ := os.ReadFile(output.Name()); t.Failed() && len(printed) > 0 {
			t.Logf("the writer %+v printed:\n%s", j, printed)
		}
	})
	return child
}

func (f Format) table(path string) string { return f.Name + "." + types.Quote(path) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func classOf(err error) string {
	if failure, ok := errors.AsType[*dataframe.Error](err); ok {
		return failure.Class
	}
	return ""
}
