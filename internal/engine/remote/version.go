package remote

import (
	"context"
	"fmt"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/sparkerr"
)

// The oldest Spark that knows every field that the client sends. A server passes over the fields that it does not
// know: 3.5 those of a rename, a try_cast and grouping sets, and 4.0 the type of an array literal.
const oldestMajor, oldestMinor = 4, 1

func (s *Session) checkVersion(ctx context.Context) error {
	response, err := s.analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_SparkVersion_{
		SparkVersion: new(pb.AnalyzePlanRequest_SparkVersion)}})
	if err != nil {
		return err
	}
	// Vendors add to the end, as in 4.1.0-amzn-1.
	var major, minor int
	version := response.GetSparkVersion().GetVersion()
	_, err = fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err != nil || major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return sparkerr.New(sparkerr.NotSupported, "The server at %s runs Spark %q, and iskra needs %d.%d or later. "+
			"An older one would leave out parts of a query without an error.",
			s.hostPort, version, oldestMajor, oldestMinor)
	}
	return nil
}
