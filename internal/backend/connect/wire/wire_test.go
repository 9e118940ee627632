package wire

import (
	"archive/zip"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const findJar = `import glob, os, pyspark; print(*glob.glob(os.path.dirname(pyspark.__file__) + "/jars/spark-connect_*.jar"))`

func sparksService(t *testing.T) protoreflect.FileDescriptor {
	python := os.Getenv("GLEED_PYTHON")
	if python == "" {
		t.Skip("GLEED_PYTHON does not name a Python that has pyspark")
	}
	path, err := exec.CommandContext(t.Context(), python, "-c", findJar).Output()
	if err != nil {
		t.Fatal(err)
	}
	jar, err := zip.OpenReader(strings.TrimSpace(string(path)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jar.Close() }()
	sources := &protocompile.SourceResolver{Accessor: func(name string) (io.ReadCloser, error) { return jar.Open(name) }}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}).Compile(t.Context(), "spark/connect/base.proto")
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

func TestFieldsAreSparks(t *testing.T) {
	spark := sparksService(t)
	compared, reached := map[[2]protoreflect.FullName]bool{}, map[protoreflect.FullName]bool{}
	var compare func(ours, theirs protoreflect.MessageDescriptor)
	compare = func(ours, theirs protoreflect.MessageDescriptor) {
		pair := [2]protoreflect.FullName{ours.FullName(), theirs.FullName()}
		if compared[pair] {
			return
		}
		compared[pair], reached[ours.FullName()] = true, true
		for i := range ours.Fields().Len() {
			field := ours.Fields().Get(i)
			twin := theirs.Fields().ByName(field.Name())
			switch {
			case twin == nil:
				t.Errorf("%s has no field %s", theirs.FullName(), field.Name())
			case twin.Number() != field.Number() || twin.IsList() != field.IsList() || twin.IsMap() != field.IsMap():
				t.Errorf("%s is %s %d, but %s is %s %d", field.FullName(), field.Cardinality(), field.Number(), twin.FullName(), twin.Cardinality(), twin.Number())
			case twin.Kind() != field.Kind() && (twin.Kind() != protoreflect.EnumKind || field.Kind() != protoreflect.Int32Kind):
				t.Errorf("%s is %s, but %s is %s", field.FullName(), field.Kind(), twin.FullName(), twin.Kind())
			case field.Message() != nil:
				compare(field.Message(), twin.Message())
			}
		}
	}
	for _, m := range []proto.Message{
		&AnalyzePlanRequest{}, &AnalyzePlanResponse{}, &ExecutePlanRequest{}, &ExecutePlanResponse{}, &ReattachExecuteRequest{}, &ReleaseExecuteRequest{},
		&InterruptRequest{}, &ReleaseSessionRequest{}, &ConfigRequest{}, &ConfigResponse{}, &AddArtifactsRequest{}, &AddArtifactsResponse{},
		&FetchErrorDetailsRequest{}, &FetchErrorDetailsResponse{}, &InterruptResponse{},
	} {
		ours := m.ProtoReflect().Descriptor()
		compare(ours, spark.Messages().ByName(ours.Name()))
	}
	for _, messages := range []protoreflect.MessageDescriptors{File_plans_proto.Messages(), File_service_proto.Messages()} {
		for i := range messages.Len() {
			if name := messages.Get(i).FullName(); !reached[name] {
				t.Errorf("%s is in no request or response", name)
			}
		}
	}
}
