package delta

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (p *Provider) Maintain(job lake.Job, t *lake.Table, name string, command *plan.Maintain) (report plan.Relation, err error) {
	if command.Kind == plan.Convert {
		return p.convert(job, command)
	}
	s := t.Snapshot.(*snapshot)
	var change func(*lake.Change, *plan.Maintain) (plan.Relation, error)
	switch command.Kind {
	case plan.DescribeHistory:
		return s.history(job, command.Limit)
	case plan.DescribeDetail:
		return s.detail(job, cmp.Or(name, s.metadata.Name))
	case plan.Vacuum:
		return s.vacuum(job, command)
	case plan.GenerateManifest:
		return nil, s.writeManifests(job)
	case plan.Restore:
		change = restore
	case plan.Optimize, plan.Convert:
		change = optimize
	}
	err = job.Change(p, t.Location, t.Options, func(c *lake.Change) (err error) {
		report, err = change(c, command)
		return err
	})
	return report, err
}

// restore makes a new version that has the files and the definition of an old one.
func restore(c *lake.Change, command *plan.Maintain) (plan.Relation, error) {
	t := c.Txn.(*txn)
	old, err := t.versionFor(command.AsOf, c.Pending.Parameters)
	if err != nil {
		return nil, err
	}
	current, err := c.FilesWhere(t.base, nil, nil)
	if err != nil {
		return nil, err
	}
	has, had := map[fileKey]bool{}, map[fileKey]bool{}
	for _, f := range t.start.files {
		has[f.key()] = true
	}
	var back []*file
	for _, f := range old.files {
		had[f.key()] = true
		if !has[f.key()] {
			back = append(back, f)
		}
	}
	if err := t.checkPresent(back, old.version); err != nil {
		return nil, err
	}
	if t.existing, err = t.log.withDetails(t.Job, back); err != nil {
		return nil, err
	}
	c.Pending.Removed = slices.DeleteFunc(slices.Clone(current), func(f *lake.File) bool { return had[f.Record.(*file).key()] })
	if err := t.restoreDefinition(old); err != nil {
		return nil, err
	}
	removed := records(c.Pending.Removed)
	counts := []int64{totalSize(old.files), int64(len(old.files)),
		int64(len(removed)), int64(len(back)), totalSize(removed), totalSize(back)}
	var row []any
	for i, name := range strings.Fields(
		"tableSizeAfterRestore numOfFilesAfterRestore numRemovedFiles numRestoredFiles removedFilesSize restoredFilesSize") {
		c.Pending.Metrics[name], row = counts[i], append(row, counts[i])
	}
	c.Pending.Operation = "RESTORE"
	return build.Rows(mustParse(`table_size_after_restore bigint, num_of_files_after_restore bigint, num_removed_files bigint,
		num_restored_files bigint, removed_files_size bigint, restored_files_size bigint`).Fields, row), nil
}

func (t *txn) versionFor(asOf *plan.AsOf, parameters map[string]string) (*state, error) {
	if asOf.Timestamp == nil {
		parameters["version"] = asOf.Version
		return t.log.asOf(t.Ctx, t.Env, map[string]string{"versionasof": asOf.Version})
	}
	rows, err := t.Rows(plan.WithinSQL(build.Project(&plan.OneRow{}, build.Cast(asOf.Timestamp, types.String)), t.SQL))
	if err != nil {
		return nil, err
	}
	parameters["timestamp"], _ = rows[0][0].(string)
	times, err := t.log.timelineOf(t.Ctx, t.start.state)
	if err != nil {
		return nil, err
	}
	version, err := times.versionAt(t.Ctx, t.Env, parameters["timestamp"], true)
	if err != nil {
		return nil, err
	}
	return t.log.load(t.Ctx, t.Env, version)
}

// checkPresent keeps a table from being restored to files that VACUUM has deleted.
func (t *txn) checkPresent(files []*file, version int64) error {
	for _, f := range files {
		vector, err := f.Vector.location(t.log.root)
		if err != nil {
			return unreadable(f.location, err)
		}
		for _, location := range []string{f.location, cmp.Or(vector, f.location)} {
			from, path, err := t.log.storeOf(location)
			if err == nil {
				_, err = from.Stat(t.Ctx, path)
			}
			if err != nil {
				return sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST",
					"Cannot restore version %d, since a file of it is gone: %w.", version, err)
			}
		}
	}
	return nil
}

// restoreDefinition keeps the protocol, and the counters that must never go back.
func (t *txn) restoreDefinition(old *state) error {
	if old.metadata.Schema == t.metadata.Schema && maps.Equal(old.metadata.Properties, t.metadata.Properties) &&
		slices.Equal(old.metadata.PartitionColumns, t.metadata.PartitionColumns) && old.metadata.Description == t.metadata.Description {
		return nil
	}
	m := old.metadata.copy()
	for key, value := range t.metadata.Properties {
		if key == maxColumnIDProperty || key == timestampsProperty || strings.HasPrefix(key, timestampsSince) {
			m.Properties[key] = value
		}
	}
	then, err := readSchema(old.protocol, m)
	if err != nil {
		return err
	}
	m.Schema = parser.TypeJSON(graft(t.columns.logged, then.logged, highWaterKey))
	if d := old.domains[clusteringDomain]; d != nil {
		t.domains = []*domain{d}
	} else if err := t.cluster(nil); err != nil {
		return err
	}
	t.protocol, t.metadata = t.protocol.with(0, 0, neededFeatures(m, then.logged, false)), m
	t.columns, err = readSchema(t.protocol, m)
	return err
}

func optimize(c *lake.Change, command *plan.Maintain) (plan.Relation, error) {
	base, clusterBy := c.Base(), command.ZOrder
	if clusterBy != nil && base.ClusterBy != nil {
		return nil, sparkerr.New("DELTA_CLUSTERING_WITH_ZORDER_BY", "A clustered table is ordered by its own columns. Leave out ZORDER BY.")
	} else if clusterBy == nil {
		clusterBy = base.ClusterBy
	}
	for _, name := range clusterBy {
		if slices.ContainsFunc(base.PartitionBy, func(p string) bool { return strings.EqualFold(p, name) }) {
			return nil, sparkerr.New("DELTA_ZORDERING_ON_PARTITION_COLUMN",
				"%s is a partition column. Z-Ordering can only be performed on data columns.", name)
		}
	}
	var where plan.Expr
	var predicates []string
	for _, condition := range command.Filters {
		text := c.Describe(command.Table, condition)
		// Delta records a condition before it is resolved, when a column has a quote before its name.
		for _, name := range base.PartitionBy {
			text = regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).ReplaceAllString(text, "'$0")
		}
		where, predicates = lake.And(where, condition), append(predicates, text)
	}
	candidates, err := c.FilesWhere(base, command.Table, where)
	if needs, ok := errors.AsType[lake.NeedsRows](err); ok {
		return nil, sparkerr.New("DELTA_NON_PARTITION_COLUMN_REFERENCE", "Predicate references non-partition column '%s'. "+
			"Only the partition columns may be referenced: [%s].", needs.Column, strings.Join(base.PartitionBy, ", "))
	} else if err != nil {
		return nil, err
	}
	partitions, err := c.Compact(candidates, clusterBy)
	if err != nil {
		return nil, err
	}
	var added, removed []int64
	for _, p := range c.Pending.Added {
		added = append(added, p.Size)
	}
	for _, f := range c.Pending.Removed {
		removed = append(removed, f.Size)
	}
	if partitions > 0 {
		c.Pending.Operation = "OPTIMIZE"
		c.Pending.Parameters["predicate"], c.Pending.Parameters["zOrderBy"] = lake.JSONList(predicates), lake.JSONList(command.ZOrder)
		c.Pending.Metrics["numAddedFiles"], c.Pending.Metrics["numRemovedFiles"] = int64(len(added)), int64(len(removed))
	}
	var zOrder any
	if command.ZOrder != nil {
		zOrder = []any{"all", int64(partitions)}
	}
	const sizes = "struct<min bigint, max bigint, avg double, totalFiles bigint, totalSize bigint>"
	l := c.Txn.(*txn).log
	return build.Rows(mustParse(fmt.Sprintf(`path string, metrics struct<numFilesAdded bigint, numFilesRemoved bigint, filesAdded %s,
		filesRemoved %[1]s, partitionsOptimized bigint, zOrderStats struct<strategyName string, numOutputCubes bigint>,
		totalConsideredFiles bigint, totalFilesSkipped bigint>`, sizes)).Fields,
		[]any{l.uri(l.root),
			[]any{int64(len(added)), int64(len(removed)), sizeSummary(added), sizeSummary(removed), int64(partitions), zOrder,
				int64(len(candidates)), int64(len(candidates) - len(removed))}}), nil
}

func sizeSummary(sizes []int64) any {
	if sizes == nil {
		return []any{nil, nil, 0.0, int64(0), int64(0)}
	}
	var total int64
	for _, size := range sizes {
		total += size
	}
	return []any{slices.Min(sizes), slices.Max(sizes), float64(total) / float64(len(sizes)), int64(len(sizes)), total}
}

// writeManifests lists each partition's files for Presto, Trino and Athena.
func (s *snapshot) writeManifests(job lake.Job) error {
	if s.columns.mapping != "none" || slices.ContainsFunc(s.files, func(f *file) bool { return f.Vector != nil }) {
		return sparkerr.New("DELTA_OPERATION_NOT_ALLOWED",
			"A list of files cannot stand for a table with column mapping or deletion vectors.")
	}
	dir, lists := store.Join(s.log.root, "_symlink_format_manifest"), map[string][]byte{}
	if len(s.columns.partitionBy) == 0 {
		lists[dir+"/manifest"] = nil
	}
	for _, f := range s.files {
		path := dir
		for _, name := range s.metadata.PartitionColumns {
			path = store.Join(path, files.PartitionFolder(name, partitionText(f, name)))
		}
		location := f.location
		if !s.log.fs.Remote() {
			location = "file:" + location
		}
		lists[path+"/manifest"] = append(lists[path+"/manifest"], location+"\n"...)
	}
	stage, done, err := s.log.fs.Stage(job.Ctx, dir, true, job.Env.TempDir)
	if err != nil {
		return lake.WriteFailed(dir, err)
	}
	defer done()
	for path, list := range lists {
		if err := store.WriteFile(job.Ctx, s.log.fs, stage, path, list, true); err != nil {
			return lake.WriteFailed(path, err)
		}
	}
	entries, err := s.log.fs.List(job.Ctx, dir, func(e store.Entry) bool { return !e.Link })
	var stale []string
	for _, e := range entries {
		if _, current := lists[e.Path]; !current && strings.HasSuffix(e.Path, "/manifest") {
			stale = append(stale, e.Path)
		}
	}
	return lake.WriteFailed(dir, cmp.Or(err, s.log.fs.Remove(job.Ctx, dir, stale)))
}
