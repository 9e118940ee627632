package spark_test

import (
	"net"
	"path"
	"testing"

	"google.golang.org/grpc"

	"github.com/gleed/gleed/dataframe/spark"
	"github.com/gleed/gleed/internal/backend/connect/wire"
)

// serverOf returns the URL of a server that can only tell its version.
func serverOf(t *testing.T, version string) string {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if name, _ := grpc.MethodFromServerStream(stream); path.Base(name) == "AnalyzePlan" {
			return stream.SendMsg(&wire.AnalyzePlanResponse{SparkVersion: &wire.Version{Version: version}})
		}
		return stream.SendMsg(&wire.Empty{})
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "sc://" + listener.Addr().String()
}

func TestTheServersVersionIsChecked(t *testing.T) {
	for _, version := range []string{"3.5.6", "4.0.1", ""} {
		_, err := spark.Connect(t.Context(), serverOf(t, version))
		expectError(t, err, "UNSUPPORTED_FEATURE", `Spark "`+version+`"`, "4.1 or later")
	}
	for _, version := range []string{"4.1.0", "4.1.0-amzn-1", "4.10.2", "5.0.0-preview1"} {
		s, err := spark.Connect(t.Context(), serverOf(t, version))
		if err == nil {
			err = s.Close()
		}
		if err != nil {
			t.Errorf("%s gives %v", version, err)
		}
	}
}
