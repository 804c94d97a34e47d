package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine/remote/sparkfiles"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// Spark empties the folder of an overwrite before it runs the query, so a query that reads from there loses its rows.
// This file refuses such a write.

// safeFormats remove no file before their new ones are complete.
var safeFormats = regexp.MustCompile(`(?i)\b(delta|iceberg|hudi|paimon|noop|jdbc)\b`)

// checkWrite takes a write whose input has been encoded.
func (s *Session) checkWrite(ctx context.Context, w *plan.Write, input *pb.Relation) error {
	if w.Mode != plan.Overwrite || w.Path == "" || safeFormats.MatchString(w.Format) {
		return nil
	}
	if dynamic, err := s.isDynamic(ctx, len(w.PartitionBy) > 0, w.Options); dynamic || err != nil {
		return err
	}
	// FugueSQL caches a frame that is to outlive its files, but Spark would refill the cache from the new ones.
	s.mu.Lock()
	cached := slices.Collect(maps.Keys(s.cached))
	s.mu.Unlock()
	for _, rel := range cached {
		if !hasFrozenRead(rel, map[plan.Relation]bool{}) {
			continue
		}
		encoded, err := s.encode(ctx, rel)
		if err == nil {
			err = s.checkOverwrite(ctx, w.Path, "a frame that the script still needs", encoded)
		}
		if err != nil {
			return err
		}
	}
	return s.checkOverwrite(ctx, w.Path, "the query", input)
}

func hasFrozenRead(rel plan.Relation, seen map[plan.Relation]bool) bool {
	if seen[rel] {
		return false
	}
	seen[rel] = true
	read, isRead := rel.(*plan.Read)
	return isRead && read.Frozen ||
		slices.ContainsFunc(rel.Inputs(), func(input plan.Relation) bool { return hasFrozenRead(input, seen) })
}

// isDynamic reports whether an overwrite replaces only its own partitions, which Spark does once the query has ended.
func (s *Session) isDynamic(ctx context.Context, partitioned bool, options map[string]string) (bool, error) {
	if !partitioned {
		return false, nil
	}
	for name, mode := range options {
		if strings.EqualFold(name, "partitionOverwriteMode") {
			return strings.EqualFold(mode, "dynamic"), nil
		}
	}
	values, err := s.get(ctx, conf.PartitionOverwriteMode.Key)
	return strings.EqualFold(values[conf.PartitionOverwriteMode.Key], "dynamic"), err
}

// checkOverwrite fails if emptying target could remove a file that input reads. reader is what to call input.
func (s *Session) checkOverwrite(ctx context.Context, target, reader string, input *pb.Relation) error {
	read, complete, err := s.inputs(ctx, input)
	if err != nil {
		return err
	}
	folder, relative := parseLocation(target), !rooted.MatchString(target)
	if complete && !relative && !slices.ContainsFunc(read, folder.overlaps) {
		return nil
	}
	// The listing shows whether there is anything to lose, and where a relative path or one with no scheme leads.
	old, err := sparkfiles.List(ctx, cluster{s}, target)
	if errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
		return nil
	} else if err != nil {
		return err
	}
	if len(old) > 0 && relative {
		first, last := slices.Min(old), slices.Max(old)
		for !strings.HasPrefix(last, first) {
			first = first[:strings.LastIndexByte(first[:len(first)-1], '/')+1]
		}
		folder = parseURI(first)
	} else if len(old) > 0 {
		folder.store = parseURI(old[0]).store
	}
	atRisk := func(l location) bool { return cmp.Or(folder.store, l.store) == l.store && folder.overlaps(l) }
	reason := "has cached rows, and Spark does not tell all the paths that they come from"
	if i := slices.IndexFunc(read, atRisk); i >= 0 {
		reason = "reads " + read[i].path
	} else if complete {
		return nil
	}
	return sparkerr.New("UNSUPPORTED_OVERWRITE.PATH", "Cannot overwrite %s on a cluster: %s %s. "+
		"Spark would remove the old files while they are still needed. Write to another path first, "+
		"or replace only partitions, with ReplacePartitions.", target, reader, reason)
}

// location is a file or a folder, in a form in which its spellings are equal.
type location struct {
	// store is the scheme and the host, or empty where the cluster's defaults give either.
	store, path string
	// resolved is path without the symbolic links that this machine sees in it.
	resolved string
}

var (
	uriParts = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/]*?)(?::\d+)?(?:/|$))?(.*)`)
	// sameStore maps the schemes and hosts that reach one store to one name.
	sameStore = strings.NewReplacer("s3a:", "s3:", "s3n:", "s3:", "swebhdfs:", "hdfs:", "webhdfs:", "hdfs:",
		"abfss:", "abfs:", "wasbs:", "abfs:", "wasb:", "abfs:", ".blob.", ".dfs.")
)

// parseLocation takes a path as Hadoop does: with an optional scheme and host, and no escapes.
func parseLocation(text string) location {
	parts := uriParts.FindStringSubmatch(text)
	scheme, host := strings.ToLower(parts[1]), strings.ToLower(parts[2])
	l := location{path: path.Clean("/" + parts[3])}
	if scheme == "file" {
		l.store = scheme
	} else if scheme != "" && host != "" {
		l.store = sameStore.Replace(scheme + "://" + host)
	}
	l.resolved = l.path
	if scheme == "file" || scheme == "" {
		if resolved, err := filepath.EvalSymlinks(l.path); err == nil {
			l.resolved = filepath.ToSlash(resolved)
		}
	}
	return l
}

func parseURI(uri string) location {
	plain, _ := url.PathUnescape(uri)
	return parseLocation(cmp.Or(plain, uri))
}

// overlaps reports whether one of the paths is the other or lies below it, in whatever store.
func (l location) overlaps(other location) bool {
	within := func(inner, outer string) bool {
		return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
	}
	return within(l.path, other.path) || within(other.path, l.path) ||
		within(l.resolved, other.resolved) || within(other.resolved, l.resolved)
}

// inputs returns the files that rel reads, and the folders where Spark does not tell the files.
// They are complete unless a cached plan has its paths cut short.
func (s *Session) inputs(ctx context.Context, rel *pb.Relation) (read []location, complete bool, err error) {
	uris, err := cluster{s}.Files(ctx, &message{encoded: rel})
	if err != nil {
		return nil, false, err
	}
	for _, uri := range uris {
		read = append(read, parseURI(uri))
	}
	// That list leaves out subqueries and cached plans, whose scans only the physical plan shows.
	var text string
	err = s.withWholePlans(ctx, func() error {
		text, err = s.planText(ctx, rel, pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE)
		return err
	})
	if err != nil || !strings.Contains(text, "Subquery") && !strings.Contains(text, "InMemoryRelation") {
		return read, true, err
	}
	roots, complete := scannedPaths(text)
	for _, root := range roots {
		read = append(read, parseLocation(root))
	}
	return read, complete, nil
}
