package remote

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/connect/pb"
)

func (s *Session) planText(
	ctx context.Context, rel *pb.Relation, mode pb.AnalyzePlanRequest_Explain_ExplainMode,
) (string, error) {
	explain := &pb.AnalyzePlanRequest_Explain{Plan: rootPlan(rel), ExplainMode: mode}
	response, err := s.analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Explain_{Explain: explain}})
	return response.GetExplain().GetExplainString(), err
}

// noTextLimits keeps Spark from shortening a plan's text. By default it cuts a scan's paths to 100 characters.
var noTextLimits = map[string]string{
	"spark.sql.maxMetadataStringLength": "2147483632",
	"spark.sql.maxPlanStringLength":     "2147483632",
}

// liftedLimits counts the calls of withWholePlans, and has the limits that the last of them puts back.
type liftedLimits struct {
	sync.Mutex
	calls int
	usual map[string]string
}

// withWholePlans runs f while plans show all their paths. A plan that f caches goes on showing them.
// The limits are not lifted for good, since the server keeps the text of each query that it runs.
func (s *Session) withWholePlans(ctx context.Context, f func() error) (err error) {
	lifted := &s.lifted
	lifted.Lock()
	lifted.calls++
	if lifted.usual == nil {
		if lifted.usual, err = s.get(ctx, slices.Collect(maps.Keys(noTextLimits))...); err != nil {
			lifted.usual = nil
		}
	}
	if err == nil {
		err = s.send(ctx, noTextLimits)
	}
	lifted.Unlock()
	if err == nil {
		err = f()
	}
	lifted.Lock()
	defer lifted.Unlock()
	lifted.calls--
	if lifted.calls > 0 || lifted.usual == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	// If this is lost, plans are longer until the next call puts the limits back.
	if s.send(ctx, lifted.usual) == nil {
		lifted.usual = nil
	}
	return err
}

var (
	scanPattern = regexp.MustCompile(
		`(?s)(?:(Scan [^\]\n]*\])[^\n]*?)?Location: \w+\((\d+) paths\)\[(.*?)(\]|\.\.\.), PartitionFilters: `)
	nextPath = regexp.MustCompile(`, ([A-Za-z][A-Za-z0-9+.-]*:/)`)
)

// fileScan is what a plan's text says of one: its format and columns, how many paths it has, and the first of them.
type fileScan struct {
	columns, count, list string
	cut                  bool
}

// scannedPaths returns the paths of the file scans in a physical plan, and whether it shows them all.
// For a path that is cut short, it returns the last folder that is not.
func scannedPaths(text string) (paths []string, complete bool) {
	var scans []fileScan
	for _, match := range scanPattern.FindAllStringSubmatch(text, -1) {
		list, shortened := strings.CutSuffix(match[3], ", ...")
		scans = append(scans, fileScan{match[1], match[2], list, shortened || match[4] != "]"})
	}
	complete = true
	for _, scan := range scans {
		// An adaptive plan that has run shows a scan twice, once within the limits of that moment.
		isWhole := func(other fileScan) bool {
			return !other.cut && other.columns == scan.columns && strings.HasPrefix(other.list, scan.list)
		}
		if scan.count == "0" || scan.cut && slices.ContainsFunc(scans, isWhole) {
			continue
		}
		shown := strings.Split(nextPath.ReplaceAllString(scan.list, "\x00$1"), "\x00")
		if last := &shown[len(shown)-1]; scan.cut {
			*last = (*last)[:strings.LastIndexByte(*last, '/')+1]
		}
		paths, complete = append(paths, shown...), complete && strconv.Itoa(len(shown)) == scan.count
	}
	return paths, complete
}
