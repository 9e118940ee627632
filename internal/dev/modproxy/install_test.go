package modproxy

import (
	"archive/zip"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
)

func TestAnotherModuleRunsTheMainJob(t *testing.T) {
	if os.Getenv("GLEED_INSTALL") == "" {
		t.Skip("GLEED_INSTALL is not set: this test compiles the library again, and needs git")
	}
	served := t.TempDir()
	proxy := lo.Must(Publish(t.Context(), served))
	required := "-require=" + Module + "@" + proxy.Version

	t.Run("from a clone, as the README says", func(t *testing.T) {
		runFraud(t, proxy.Env, "-replace="+Module+"="+lo.Must(filepath.Abs("../../..")))
	})
	t.Run("from a zip", func(t *testing.T) { runFraud(t, proxy.Env, required) })
	t.Run("from git", func(t *testing.T) {
		repository := commit(t, filepath.Join(served, Module, "@v", proxy.Version+".zip"), proxy.Version)
		runFraud(t, slices.Concat(proxy.Env, []string{
			"GONOPROXY=" + Module, "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + fileURL(repository) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + Module,
		}), required)
	})
}

func runFraud(t *testing.T, env []string, edit string) {
	forget(t)
	defer forget(t)
	dir := t.TempDir()
	lo.Must0(os.CopyFS(dir, os.DirFS("../../../examples/fraud")))
	var printed string
	for _, args := range [][]string{{"mod", "init", "example.test/fraud"}, {"mod", "edit", edit}, {"mod", "tidy"}, {"run", ".", "-rows", "20000", "-out", "report"}} {
		var err error
		if printed, err = Go(t.Context(), dir, env, args...); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(printed, "AC****") != 10 {
		t.Errorf("it printed:\n%s", printed)
	}
}

// commit makes a git repository of a module's zip.
func commit(t *testing.T, path, version string) string {
	archive, dir := lo.Must(zip.OpenReader(path)), t.TempDir()
	defer func() { lo.Must0(archive.Close()) }()
	lo.Must0(os.CopyFS(dir, lo.Must(fs.Sub(archive, Module+"@"+version))))
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Add the module"}, {"tag", version}} {
		if output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return dir
}

// forget takes Gleed's local versions out of the module cache, so that each route has to fetch it.
func forget(t *testing.T) {
	cache := lo.Must(Go(t.Context(), "", nil, "env", "GOMODCACHE"))
	matching := func(pattern string) []string { return lo.Must(filepath.Glob(filepath.Join(cache, pattern))) }
	paths := slices.Concat(matching(Module+"@v0.0.0-local.*"), matching("cache/download/"+Module+"/@v/v0.0.0-local.*"))
	for _, info := range matching("cache/vcs/*.info") {
		if strings.HasSuffix(string(lo.Must(os.ReadFile(info))), Module) {
			paths = append(paths, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range paths {
		// Go leaves them read-only.
		lo.Must0(filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, 0o700) }))
		lo.Must0(os.RemoveAll(path))
	}
}
