package storage

import (
	"maps"
	"testing"
	"time"

	"github.com/gleed/gleed/internal/storage/format"
)

func TestDeltaOptionsHaveSparksNames(t *testing.T) {
	noon := time.Date(2024, 1, 2, 13, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		options format.Options
		want    map[string]string
	}{
		{format.Options{VersionAsOf: new(int64(3))}, map[string]string{"versionAsOf": "3"}},
		{format.Options{TimestampAsOf: &noon}, map[string]string{"timestampAsOf": "2024-01-02 12:00:00.000Z"}},
		{
			format.Options{ChangeFeed: new(int64(1)), VersionAsOf: new(int64(3))},
			map[string]string{"readChangeFeed": "true", "startingVersion": "1", "endingVersion": "3"},
		},
		{
			format.Options{MergeSchema: true, ReplaceWhere: new("p = 1"), Txn: &format.Txn{App: "job", Version: 7}},
			map[string]string{"mergeSchema": "true", "replaceWhere": "p = 1", "txnAppId": "job", "txnVersion": "7"},
		},
	} {
		if got, err := TableOptionsForSpark(Delta, c.options); err != nil || !maps.Equal(got, c.want) {
			t.Errorf("got %v, %v, want %v", got, err, c.want)
		}
	}
}
