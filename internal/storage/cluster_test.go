package storage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage"
	dfio "github.com/gleed/gleed/io"
)

func TestAClusterTakesHadoopsURLsButNoCredentials(t *testing.T) {
	forSpark := func(path string) (storage.ForSpark, error) {
		return storage.Dataset(dfio.Parquet(path)).ForSpark(runenv.Default(), false)
	}
	for _, path := range []string{
		"abfss://lake@account.dfs.core.windows.net/orders", "abfs://lake@account.dfs.core.windows.net/to=a@b.com",
		"wasbs://$web@account.blob.core.windows.net/", "hdfs://namenode:8020/to=a@b.com",
		"hdfs://[::1]:8020/a@b", "gs://lake/a@b",
	} {
		if got, err := forSpark(path); err != nil || got.Paths[0] != path {
			t.Errorf("%s gives %q and %v", path, got.Paths, err)
		}
	}
	for _, path := range []string{
		"abfss://user:hunter2@account/orders", "abfss://lake@account/orders?sig=hunter2", "s3a://key:hunter2@lake/orders",
		"s3a://hunter2@lake/orders", "s3a://key:a/hunter2@lake/orders",
	} {
		if _, err := forSpark(path); err == nil || strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
