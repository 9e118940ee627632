package dataframe_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	dfio "github.com/gleed/gleed/io"
)

func TestHeavyPackagesAreLinkedOnlyOnRequest(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../io").Output()
	check(t, err)
	if !strings.Contains(string(output), "internal/storage/store") {
		t.Fatalf("go list gave:\n%s", output)
	}
	heavy := regexp.MustCompile(`(?m)^(gocloud\.dev|cloud\.google\.com|github\.com/(aws/|Azure/|twmb/franz-go)|` +
		`github\.com/apache/iceberg-go|google\.golang\.org/grpc|gonum\.org/v1/plot|.*/internal/backend/connect).*`)
	if found := heavy.Find(output); found != nil {
		t.Errorf("package dataframe or io links %s", found)
	}
}

func TestURLSaysWhatToImport(t *testing.T) {
	s := newSession(t)
	expectError(t, failure(t, s.Read(dfio.CSV("s3://bucket/a.csv"))), "UNSUPPORTED_FEATURE", `_ "github.com/gleed/gleed/io/cloud"`)
	expectError(t, s.Range(0, 1).Write(t.Context(), dfio.CSV("s3://bucket/a")), "UNSUPPORTED_FEATURE", "io/cloud")
}
