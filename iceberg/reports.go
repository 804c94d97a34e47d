package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/inmemory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has the metadata tables that say where time travel can go, such as sales.snapshots.

var reports = map[string]struct {
	columns string
	rows    func(*version) [][]any
}{
	"snapshots": {"committed_at TIMESTAMP NOT NULL, snapshot_id BIGINT NOT NULL, parent_id BIGINT, operation STRING, " +
		"manifest_list STRING, summary MAP<STRING, STRING>", snapshotRows},
	"history": {"made_current_at TIMESTAMP NOT NULL, snapshot_id BIGINT NOT NULL, parent_id BIGINT, " +
		"is_current_ancestor BOOLEAN NOT NULL", historyRows},
	"refs": {"name STRING NOT NULL, type STRING NOT NULL, snapshot_id BIGINT NOT NULL, max_reference_age_in_ms BIGINT, " +
		"min_snapshots_to_keep INT, max_snapshot_age_in_ms BIGINT", refRows},
}

var otherReports = strings.Fields(`entries files data_files delete_files metadata_log_entries manifests partitions
	all_data_files all_delete_files all_files all_manifests all_entries position_deletes changes`)

// openReport takes a location at which there is no table, and returns that error unless it ends in the name of a report.
func (p *provider) openReport(
	ctx context.Context, env table.Env, location string, options map[string]string, missing error,
) (table.Table, error) {
	var owner, last string
	if name, err := parser.Name(location); err == nil && len(name) > 2 {
		owner, last = plan.QuoteName(name[:len(name)-1]...), name[len(name)-1]
	} else if i := strings.LastIndexByte(location, '#'); i > 0 {
		owner, last = location[:i], location[i+1:]
	}
	report, known := reports[strings.ToLower(last)]
	if !known && !slices.Contains(otherReports, last) && !strings.HasPrefix(last, "branch_") && !strings.HasPrefix(last, "tag_") {
		return nil, missing
	}
	_, v, err := p.existing(ctx, env, owner, options)
	if err != nil {
		return nil, missing
	} else if at, err := v.choose(env, options); !known || at.fixed || err != nil {
		return nil,
			sparkerr.Unsupported("`%s` after the name of an Iceberg table; there are snapshots, history and refs, as they are now", last)
	}
	schema, err := parser.Schema(report.columns)
	if err != nil {
		return nil, err
	}
	return inmemory.Of(location+" "+v.file, schema, report.rows(v)), nil
}

func orNull[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}

func snapshotRows(v *version) (rows [][]any) {
	for _, s := range v.Snapshots() {
		row := []any{s.TimestampMs * 1000, s.SnapshotID, orNull(s.ParentSnapshotID), nil, s.ManifestList, nil}
		if s.Summary != nil {
			var summary vector.Map
			for _, key := range slices.Sorted(maps.Keys(s.Summary.Properties)) {
				summary.Keys, summary.Values = append(summary.Keys, key), append(summary.Values, s.Summary.Properties[key])
			}
			row[3], row[5] = string(s.Summary.Operation), summary
		}
		rows = append(rows, row)
	}
	return rows
}

func historyRows(v *version) (rows [][]any) {
	parents, ancestors := map[any]any{}, map[any]bool{}
	for _, s := range v.Snapshots() {
		parents[s.SnapshotID] = orNull(s.ParentSnapshotID)
	}
	if head := v.CurrentSnapshot(); head != nil {
		for id := any(head.SnapshotID); id != nil && !ancestors[id]; id = parents[id] {
			ancestors[id] = true
		}
	}
	for entry := range v.SnapshotLogs() {
		rows = append(rows, []any{entry.TimestampMs * 1000, entry.SnapshotID, parents[entry.SnapshotID], ancestors[entry.SnapshotID]})
	}
	return rows
}

func refRows(v *version) (rows [][]any) {
	refs := maps.Collect(v.Refs())
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		r := refs[name]
		row := []any{name, strings.ToUpper(string(r.SnapshotRefType)), r.SnapshotID, orNull(r.MaxRefAgeMs), nil, orNull(r.MaxSnapshotAgeMs)}
		if r.MinSnapshotsToKeep != nil {
			row[4] = int32(*r.MinSnapshotsToKeep)
		}
		rows = append(rows, row)
	}
	return rows
}
