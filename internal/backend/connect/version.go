package connect

import (
	"context"
	"fmt"

	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
)

// The oldest Spark that has all the messages that Gleed sends. A server skips a field that it does not know, so an older
// one would fail obscurely, or answer another question.
const oldestMajor, oldestMinor = 4, 1

func checkVersion(ctx context.Context, session *client.Session) error {
	response, err := session.Analyze(ctx, &wire.AnalyzePlanRequest{SparkVersion: &wire.Empty{}})
	if err != nil {
		return err
	}
	version := response.SparkVersion.GetVersion()
	var major, minor int
	_, err = fmt.Sscanf(version, "%d.%d", &major, &minor) // A vendor may add to it, as in 4.1.0-amzn-1.
	if err != nil || major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return errs.New("UNSUPPORTED_FEATURE",
			"the cluster runs Spark %q, but Gleed needs %d.%d or later", version, oldestMajor, oldestMinor)
	}
	return nil
}
