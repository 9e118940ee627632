package connect

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/translate"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// workerMemory is a worker's memory limit unless one is set, since it shares its machine with an executor's JVM.
const workerMemory = "512MB"

// workerSettings are those that travel to the workers.
var workerSettings = []string{
	settings.MemoryLimit, settings.SessionTimeZone, settings.ANSIEnabled, settings.MaxRecordsPerBatch, settings.SnakeCase,
}

// executors is what has been found out about them, and sent to them.
type executors struct {
	turn             *semaphore.Weighted // guards the rest
	platform, python string
	// programs has the names under which files were uploaded.
	programs map[program]string
}

type program struct {
	session *client.Session
	path    string
}

func newExecutors() executors {
	return executors{turn: semaphore.NewWeighted(1), programs: map[program]string{}}
}

// Function implements translate.Server.
func (s server) Function(command worker.Command, result types.Type) (_ *wire.PythonFunction, err error) {
	if result.Contains(types.KindYearMonth) || result.Contains(types.KindCalendarInterval) {
		return nil, errs.New("UNSUPPORTED_FEATURE", "on a cluster, `%s` cannot return %s, which Python does not carry: return a number of months", command.Job.Function.Name, result)
	}
	if s.turn.Acquire(s.env.Ctx, 1) != nil {
		return nil, s.env.Err()
	}
	defer s.turn.Release(1)
	command.Session = s.session.ServerID
	command.Job.Settings = lo.Assign(map[string]string{settings.MemoryLimit: workerMemory, settings.Threads: "1"},
		lo.PickByKeys(s.env.Given, workerSettings))
	if command.Program, err = s.uploadProgram(); err != nil {
		return nil, err
	}
	if command.Result, err = wire.Encode(s.env, lo.Ternary(command.Kind == worker.Map, result.Fields, wire.Numbered([]types.Type{result}))); err != nil {
		return nil, err
	}
	f := &wire.PythonFunction{OutputType: wire.TypeOf(result), EvalType: int32(command.Kind)}
	if f.Command, err = command.Pickle(); err == nil {
		f.PythonVer, err = s.pythonVersion()
	}
	return f, err
}

func (s server) uploadProgram() (name string, err error) {
	key := program{s.session, s.env.Executable}
	if name = s.programs[key]; name != "" {
		return name, nil
	}
	path := key.path
	if path == "" {
		path, err = os.Executable()
	}
	var data []byte
	if err == nil {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return "", errs.New("", "cannot read the program for the executors (%s): %w", settings.Executable, err)
	}
	if err := s.checkPlatform(path, data); err != nil {
		return "", err
	}
	name = fmt.Sprintf("gleed_%.12x", sha256.Sum256(data))
	if err := s.Upload("files/"+name, data); err != nil {
		return "", err
	}
	s.programs[key] = name
	return name, nil
}

// goNames maps Java's names of systems and processors to Go's.
var goNames = map[string]string{"mac os x": "darwin", "x86_64": "amd64", "aarch64": "arm64"}

func (s server) checkPlatform(path string, data []byte) error {
	if s.platform == "" {
		property := func(name string) *wire.Expression {
			return translate.Function("lower", translate.Function("reflect", translate.Text("java.lang.System"), translate.Text("getProperty"), translate.Text(name)))
		}
		err := s.run(&wire.Plan{Root: translate.Project(translate.OneRow(), property("os.name"), property("os.arch"))}, client.Receiver{}, func(b *vector.Batch) error {
			s.platform = strings.Join(lo.Map(b.Columns, func(v *vector.Vector, _ int) string { return cmp.Or(goNames[v.Str(0)], v.Str(0)) }), "/")
			return nil
		})
		if err != nil {
			return err
		}
	}
	built := "no Go program"
	if info, err := buildinfo.Read(bytes.NewReader(data)); err == nil {
		of := lo.Associate(info.Settings, func(s debug.BuildSetting) (string, string) { return s.Key, s.Value })
		if built = of["GOOS"] + "/" + of["GOARCH"]; built == s.platform {
			return nil
		}
		built = "built for " + built
	}
	system, processor, _ := strings.Cut(s.platform, "/")
	return errs.New("UNSUPPORTED_FEATURE", "the executors run %s, but %s is %s: build this program with CGO_ENABLED=0 GOOS=%s GOARCH=%s, and name that file in %s",
		s.platform, path, built, system, processor, settings.Executable)
}

var versionMismatch = regexp.MustCompile(`(?s)PYTHON_VERSION_MISMATCH.*?(\d+\.\d+)`)

// pythonVersion returns what a command must claim. Only the error for a wrong claim tells.
func (s server) pythonVersion() (string, error) {
	if known := cmp.Or(s.env.PythonVersion, s.python); known != "" {
		return known, nil
	}
	trial := &wire.Expression{CommonInlineUserDefinedFunction: &wire.UserFunction{
		FunctionName: "gleed_python_version", Arguments: []*wire.Expression{translate.Text("")},
		PythonUdf: &wire.PythonFunction{OutputType: wire.TypeOf(types.Int), EvalType: int32(worker.Scalar), PythonVer: "0.0"},
	}}
	err := s.run(&wire.Plan{Root: translate.Project(translate.OneRow(), trial)}, client.Receiver{}, discard)
	match := versionMismatch.FindStringSubmatch(fmt.Sprint(err))
	if match == nil {
		return "", errs.New(errs.ClassOf(err), "Go functions need Python on the executors, with pyspark, pyarrow and pandas: %w", err)
	}
	s.python = match[1]
	return s.python, nil
}
