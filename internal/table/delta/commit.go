package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

func (t *txn) Commit(c *lake.Commit) error {
	if t.start != nil && t.start.metadata.enables("delta.appendOnly") && len(c.Removed)+len(c.Marked) > 0 && !c.Rearranges {
		return sparkerr.New("DELTA_CANNOT_MODIFY_APPEND_ONLY",
			"The Delta table %s only takes appends, by its property delta.appendOnly.", t.log.root)
	}
	stage, done, err := t.log.fs.Stage(t.Ctx, t.log.root, true, t.Env.TempDir)
	if err != nil {
		return lake.WriteFailed(t.log.root, err)
	}
	defer done()
	if err := t.raiseHighWater(c); err != nil {
		return err
	}
	changes, err := t.fileActions(c, stage)
	if err != nil {
		return lake.WriteFailed(t.log.root, err)
	}
	version, err := t.publish(c, changes, stage)
	if err != nil {
		return lake.WriteFailed(t.log.root, err)
	}
	if t.Env.Shared != nil {
		t.Env.Shared.Delete(t.log.currentKey())
	}
	if version > 0 && version%max(1, t.metadata.number("delta.checkpointInterval", 10)) == 0 {
		// The commit stands. Without the checkpoint, readers only replay more of the log.
		_ = t.log.writeCheckpoint(t.Job, version, stage)
	}
	return nil
}

// publish creates the next version, and returns its number.
func (t *txn) publish(c *lake.Commit, changes []action, stage string) (int64, error) {
	latest, id := &state{segment: segment{version: -1}}, uuid.NewString()
	if t.start != nil {
		latest = t.start.state
	}
	for {
		version := latest.version + 1
		actions, err := t.actionsAfter(latest, c, changes, id)
		if err != nil {
			return 0, err
		}
		data, err := encodeActions(actions)
		if err != nil {
			return 0, err
		}
		if won, err := lake.Claim(t.Ctx, t.log.fs, stage, t.log.commitPath(version), data); won || err != nil {
			return version, err
		}
		if latest, err = t.catchUp(latest, c, changes); err != nil {
			return 0, err
		}
	}
}

// fileActions also writes any deletion vectors.
func (t *txn) fileActions(c *lake.Commit, stage string) (actions []action, _ error) {
	now := time.Now().UnixMilli()
	marked := slices.SortedFunc(maps.Keys(c.Marked), func(a, b *lake.File) int { return strings.Compare(a.Path, b.Path) })
	old, err := t.log.withDetails(t.Job, records(slices.Concat(marked, c.Removed)))
	if err != nil {
		return nil, err
	}
	for _, f := range old {
		removed := *f
		removed.Modified, removed.Clustering, removed.Stats = nil, "", ""
		removed.Deleted, removed.Extended, removed.DataChange = now, true, !c.Rearranges
		actions = append(actions, action{Remove: &removed})
	}
	if err := t.mark(c, marked, old[:len(marked)], stage); err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(old[:len(marked)], t.existing) {
		f.DataChange = true
		actions = append(actions, action{Add: f})
	}
	limit := t.metadata.number("delta.dataSkippingNumIndexedCols", 32)
	if t.metadata.Properties["delta.dataSkippingStatsColumns"] != "" || t.protocol.has("clustering") {
		limit = -1
	}
	for i, p := range slices.Concat(c.Added, c.Feed) {
		f := &file{Path: t.log.uriOf(p.Path), Size: &p.Size, location: p.Path}
		if f.Partition, err = t.columns.spellPartition(p.Keys); err != nil {
			return nil, err
		}
		if i >= len(c.Added) {
			actions = append(actions, action{CDC: f})
			continue
		}
		f.Modified, f.DataChange, f.Stats = &now, !c.Rearranges, statsText(p.Summary, limit)
		actions = append(actions, action{Add: f})
	}
	return actions, nil
}

// mark writes the new deletion vectors of some files, and puts them in their add actions.
func (t *txn) mark(c *lake.Commit, files []*lake.File, adds []*file, stage string) error {
	if len(files) == 0 {
		return nil
	}
	var bitmaps []*roaring64.Bitmap
	for _, f := range files {
		bitmaps = append(bitmaps, c.Marked[f])
	}
	data, vectors, err := encodeVectors(bitmaps)
	if err != nil {
		return err
	}
	for i, f := range adds {
		stats := map[string]json.RawMessage{}
		if json.Unmarshal([]byte(f.Stats), &stats) != nil || stats["numRecords"] == nil {
			summary, err := parquet.Summarize(t.Ctx, &files[i].File)
			if err != nil {
				return err
			}
			stats = map[string]json.RawMessage{"numRecords": strconv.AppendInt(nil, summary.Rows, 10)}
		}
		stats["tightBounds"] = json.RawMessage("false")
		f.Vector, f.Stats = vectors[i], asJSON(stats)
	}
	path, _ := vectors[0].location(t.log.root) // it has just been spelled
	return store.WriteFile(t.Ctx, t.log.fs, stage, path, data, false)
}

// actionsAfter returns the whole commit, as it must be to follow a version.
func (t *txn) actionsAfter(latest *state, c *lake.Commit, changes []action, id string) ([]action, error) {
	metrics := map[string]string{}
	for name, n := range c.Metrics {
		metrics[name] = strconv.FormatInt(n, 10)
	}
	info := map[string]any{"timestamp": time.Now().UnixMilli(), "operation": c.Operation, "operationParameters": c.Parameters,
		"operationMetrics": metrics, "isolationLevel": t.isolation(c), "engineInfo": "iskra", "txnId": id,
		"isBlindAppend": !c.Reads.Any() && len(c.Removed)+len(c.Marked) == 0}
	if t.start != nil {
		info["readVersion"] = t.start.version
	}
	if text := t.options.OrSetting("userMetadata", t.Env, conf.DeltaUserMetadata); text != "" {
		info["userMetadata"] = text
	}
	m, err := t.stamp(latest, info)
	if err != nil {
		return nil, err
	}
	actions := []action{{CommitInfo: new(commitInfo)}}
	if t.start == nil || t.protocol != t.start.protocol {
		actions = append(actions, action{Protocol: t.protocol})
	}
	if t.start == nil || m != t.start.metadata {
		actions = append(actions, action{Metadata: m})
	}
	if t.app != nil {
		actions = append(actions, action{Txn: t.app})
	}
	for _, d := range t.domains {
		actions = append(actions, action{Domain: d})
	}
	if t.protocol.has("rowTracking") && !m.enables("delta.rowTrackingSuspended") {
		info["tags"] = map[string]string{"delta.rowTracking.preserved": strconv.FormatBool(len(c.Removed)+len(c.Marked) == 0)}
		if changes, err = withRowIDs(latest, changes); err != nil {
			return nil, err
		}
	}
	return append(actions, changes...), json.Unmarshal([]byte(asJSON(info)), actions[0].CommitInfo)
}

func (t *txn) isolation(c *lake.Commit) string {
	if c.Rearranges {
		return "SnapshotIsolation"
	}
	return cmp.Or(t.metadata.Properties["delta.isolationLevel"], "Serializable")
}

// stamp adds the commit's own time to info, if the table records those. It returns the metadata, which says since when it does.
func (t *txn) stamp(latest *state, info map[string]any) (*metadata, error) {
	if !t.metadata.enables(timestampsProperty) {
		return t.metadata, nil
	}
	millis, m := info["timestamp"].(int64), t.metadata
	if latest.version >= 0 {
		entry, err := t.log.fs.Stat(t.Ctx, t.log.commitPath(latest.version))
		if err != nil {
			return nil, err
		}
		previous, err := t.log.readActions(t.Ctx, t.Env, []store.Entry{entry})
		if err != nil {
			return nil, err
		}
		millis = max(millis, cmp.Or(infoField[int64](infoIn(previous[0]), "inCommitTimestamp"), entry.Modified.UnixMilli())+1)
		if !latest.metadata.enables(timestampsProperty) {
			m = m.copy()
			m.Properties[timestampsSince+"Version"], m.Properties[timestampsSince+"Timestamp"] = fmt.Sprint(latest.version+1),
				fmt.Sprint(millis)
		}
	}
	info["inCommitTimestamp"] = millis
	return m, nil
}

// withRowIDs gives the rows of new files IDs that follow all those so far.
func withRowIDs(latest *state, changes []action) ([]action, error) {
	const name = "delta.rowTracking"
	mark := struct {
		Last int64 `json:"rowIdHighWaterMark"`
	}{-1}
	if d := latest.domains[name]; d != nil {
		if err := json.Unmarshal([]byte(d.Value), &mark); err != nil {
			return nil, err
		}
	}
	changes, before := slices.Clone(changes), mark
	for i, a := range changes {
		if a.Add != nil && a.Add.BaseRowID == nil {
			var stats struct{ NumRecords *int64 }
			if json.Unmarshal([]byte(a.Add.Stats), &stats) != nil || stats.NumRecords == nil {
				return nil, sparkerr.Unsupported("row tracking for %s, whose rows the log does not count", a.Add.location)
			}
			f := *a.Add
			f.BaseRowID, f.RowVersion, changes[i].Add = new(mark.Last+1), new(latest.version+1), &f
			mark.Last += *stats.NumRecords
		}
	}
	if mark == before {
		return changes, nil
	}
	return append(changes, action{Domain: &domain{Name: name, Value: asJSON(mark)}}), nil
}
