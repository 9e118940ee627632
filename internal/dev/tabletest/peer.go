package tabletest

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/samber/lo"
)

// StartPeer runs testdata/peer.py, which answers each request in JSON. It skips the test unless the variable names a Python
// that has the package.
func StartPeer(t *testing.T, variable, pythonPackage string) (requests *json.Encoder, answers *json.Decoder) {
	python := os.Getenv(variable)
	if python == "" {
		t.Skipf("set %s to a Python that has %s and pyarrow", variable, pythonPackage)
	}
	peer := exec.CommandContext(t.Context(), python, "testdata/peer.py")
	peer.Stderr = os.Stderr
	requests, answers = json.NewEncoder(lo.Must(peer.StdinPipe())), json.NewDecoder(lo.Must(peer.StdoutPipe()))
	check(t, peer.Start())
	t.Cleanup(func() { _ = peer.Wait() })
	return requests, answers
}
