package delta

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/vector"
)

// This file has DESCRIBE HISTORY and DESCRIBE DETAIL.

func boxMap(m map[string]string) any {
	var boxed vector.Map
	for _, key := range slices.Sorted(maps.Keys(m)) {
		boxed.Keys, boxed.Values = append(boxed.Keys, key), append(boxed.Values, m[key])
	}
	return boxed
}

func boxList(items []string) any {
	boxed := []any{}
	for _, item := range items {
		boxed = append(boxed, item)
	}
	return boxed
}

func boxField[T any](info *commitInfo, name string) any {
	if value := infoField[*T](info, name); value != nil {
		return *value
	}
	return nil
}

// boxObject shows a value that is not a string as its JSON.
func boxObject(info *commitInfo, name string) any {
	object := infoField[map[string]json.RawMessage](info, name)
	if object == nil {
		return nil
	}
	texts := map[string]string{}
	for key, value := range object {
		text := string(value)
		_ = json.Unmarshal(value, &text)
		texts[key] = text
	}
	return boxMap(texts)
}

func boxStruct(info *commitInfo, name string, fields ...string) any {
	object := infoField[*commitInfo](info, name)
	if object == nil {
		return nil
	}
	boxed := make([]any, len(fields))
	for i, field := range fields {
		boxed[i] = boxField[string](object, field)
	}
	return boxed
}

func (s *snapshot) history(job lake.Job, limit int) (plan.Relation, error) {
	times, err := s.log.timelineOf(job.Ctx, s.state)
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, c := range slices.Backward(times.commits) {
		if limit == 0 || len(entries) < limit {
			entries = append(entries, c.Entry)
		}
	}
	commits, err := s.log.readActions(job.Ctx, job.Env, entries)
	if err != nil {
		return nil, err
	}
	rows := make([][]any, len(commits))
	for n, actions := range commits {
		i, info := len(times.commits)-1-n, infoIn(actions)
		millis, err := times.timeOf(job.Ctx, job.Env, i, actions)
		if err != nil {
			return nil, err
		}
		text := func(name string) any { return boxField[string](info, name) }
		rows[n] = []any{times.commits[i].version, millis * 1000, text("userId"), text("userName"), text("operation"),
			boxObject(info, "operationParameters"),
			boxStruct(info, "job", "jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType"),
			boxStruct(info, "notebook", "notebookId"), text("clusterId"), boxField[int64](info, "readVersion"), text("isolationLevel"),
			boxField[bool](info, "isBlindAppend"), boxObject(info, "operationMetrics"), text("userMetadata"), text("engineInfo")}
	}
	return build.Rows(mustParse(`version bigint, timestamp timestamp, userId string, userName string, operation string,
		operationParameters map<string, string>,
		job struct<jobId string, jobName string, jobRunId string, runId string, jobOwnerId string, triggerType string>,
		notebook struct<notebookId string>, clusterId string, readVersion bigint, isolationLevel string, isBlindAppend boolean,
		operationMetrics map<string, string>, userMetadata string, engineInfo string`).Fields, rows...), nil
}

func totalSize(files []*file) (bytes int64) {
	for _, f := range files {
		if f.Size != nil {
			bytes += *f.Size
		}
	}
	return bytes
}

// uri spells a path as Hadoop does.
func (l *log) uri(path string) string {
	return strings.Replace(l.fs.URI(path), "file:///", "file:/", 1)
}

func (s *snapshot) detail(job lake.Job, name string) (plan.Relation, error) {
	times, err := s.log.timelineOf(job.Ctx, s.state)
	var modified any
	if n := len(times.commits); err == nil && n > 0 {
		var millis int64
		millis, err = times.timeOf(job.Ctx, job.Env, n-1, nil)
		modified = millis * 1000
	}
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	m := s.metadata
	return build.Rows(mustParse(`format string, id string, name string, description string, location string, createdAt timestamp,
		lastModified timestamp, partitionColumns array<string>, clusteringColumns array<string>, numFiles bigint, sizeInBytes bigint,
		properties map<string, string>, minReaderVersion int, minWriterVersion int, tableFeatures array<string>`).Fields,
		[]any{Format, m.ID, orNull(name), orNull(m.Description), s.log.uri(s.log.root), m.Created * 1000, modified,
			boxList(m.PartitionColumns), boxList(s.clusterBy()), int64(len(s.files)), totalSize(s.files), boxMap(m.Properties),
			int32(s.protocol.Reader), int32(s.protocol.Writer), boxList(s.protocol.all())}), err
}
