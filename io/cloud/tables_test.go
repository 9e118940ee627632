package cloud_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

// commitWithALostAnswer appends twice, and loses the answer to the second commit, whose file's name has the suffix. It returns
// the table.
func commitWithALostAnswer(t *testing.T, b testBucket, f tabletest.Format, suffix string) *dataframe.DataFrame {
	s, table := frametest.Session(t), f.Dataset(b.URL("table"), dfio.Mode(dfio.Append))
	check(t, s.Range(0, 1).Write(t.Context(), table))
	var wasLost atomic.Bool
	b.intercept(func(r request, forward func() answer) answer {
		a := forward()
		if r.operation == writing && strings.HasSuffix(r.key, suffix) && !wasLost.Swap(true) {
			return b.refusal(http.StatusServiceUnavailable)
		}
		return a
	})
	check(t, s.Range(1, 2).Write(t.Context(), table))
	if !wasLost.Load() {
		t.Error("no answer was lost")
	}
	return s.Read(f.Dataset(b.URL("table")))
}
