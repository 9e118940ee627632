package cloud_test

import (
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	dfio "github.com/gleed/gleed/io"
)

func TestStores(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) { b.Run(t) })
}

func TestUploadInParts(t *testing.T) {
	onEach(t, func(t *testing.T, b testBucket) {
		s := frametest.Session(t)
		df := s.Range(0, 3_000_000, 1, 1).SelectExpr("xxhash64(id) AS n")
		check(t, df.Write(t.Context(), dfio.Parquet(b.URL("large"))))
		got := buckettest.Rows(t, s.Read(dfio.Parquet(b.URL("large"))).SelectExpr("bit_xor(n)"))
		if want := buckettest.Rows(t, df.SelectExpr("bit_xor(n)")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestS3Errors(t *testing.T) {
	b := amazon.newBucket(t)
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
	read(b.URL("a.csv"), "FAILED_READ_FILE", "access was denied", "SignatureDoesNotMatch")
}
