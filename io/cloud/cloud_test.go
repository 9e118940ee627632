package cloud_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	dfio "github.com/gleed/gleed/io"
	_ "github.com/gleed/gleed/io/cloud"
)

// newBucket makes one on the server that .ci/seaweedfs starts. The URL names endpoint and region, and the environment
// has only the keys, so the SDK has no reason to reach for anything else.
func newBucket(t *testing.T) buckettest.Bucket {
	endpoint := os.Getenv("GLEED_S3_ENDPOINT")
	if endpoint == "" {
		t.Skip("GLEED_S3_ENDPOINT names no S3 server: run the test under .ci/seaweedfs")
	}
	if !strings.HasPrefix(endpoint, "http://127.0.0.1:") || os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		t.Fatal("the S3 server must be on loopback, with its keys in the environment")
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	name := strings.ToLower(rand.Text())
	b := buckettest.Bucket{Root: "s3://" + name, Query: "?region=us-east-1&use_path_style=true&endpoint=" + endpoint}
	var err error
	b.Client, err = blob.OpenBucket(t.Context(), b.Root+b.Query)
	buckettest.Check(t, err)
	var client *s3.Client
	b.Client.As(&client)
	_, err = client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	buckettest.Check(t, err)
	return b
}

func TestS3(t *testing.T) { newBucket(t).Run(t) }

func TestS3UploadInParts(t *testing.T) {
	b, s := newBucket(t), frametest.Session(t)
	df := s.Range(0, 3_000_000).SelectExpr("xxhash64(id) AS n")
	buckettest.Check(t, df.Write(t.Context(), dfio.Parquet(b.URL("large"))))
	if got, want := buckettest.Rows(t, s.Read(dfio.Parquet(b.URL("large"))).SelectExpr("bit_xor(n)")), buckettest.Rows(t, df.SelectExpr("bit_xor(n)")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestS3Errors(t *testing.T) {
	b := newBucket(t)
	b.Put(t, "a.csv", "n\n1\n")
	read := func(url string, phrases ...string) {
		err := frametest.WantError(t, frametest.Session(t).Read(dfio.CSV(url)), phrases...)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a secret is in %v", err)
		}
	}
	read(b.URL("a.csv")+"&secret=hunter2", "unknown query parameter", `"secret"`)
	read("s3://missing/a.csv"+b.Query, "s3://missing/a.csv", "NoSuchBucket")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	read(b.URL("a.csv"), "FAILED_READ_FILE", "SignatureDoesNotMatch")
}
