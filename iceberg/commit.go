package iceberg

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

const summaryPrefix = "snapshot-property."

func (t *txn) Commit(c *lake.Commit) error {
	if t.Env.Shared != nil {
		defer t.Env.Shared.Delete(t.key())
	}
	to, root, err := t.start.locate(t.next.Location())
	if err != nil {
		return err
	}
	stage, done, err := to.Stage(t.Ctx, root, true, t.Env.TempDir)
	if err != nil {
		return lake.WriteFailed(t.location, err)
	}
	defer done()
	const attempts = 100
	for on, attempt := t.start, 1; attempt <= attempts; attempt++ {
		updates, snapshotID, err := t.updatesOn(on, c, stage)
		if err != nil || len(updates) == 0 && on.file != "" {
			return lake.WriteFailed(t.location, err)
		}
		failed := t.commit(t.Ctx, on, updates)
		uncertain := errors.Is(failed, lake.ErrUncertain)
		if !uncertain && !errors.Is(failed, ice.ErrCommitFailed) {
			return lake.WriteFailed(t.location, failed)
		}
		if !uncertain {
			// Writers that wait equally long would meet again.
			time.Sleep(rand.N(time.Duration(min(attempt, 20)) * 10 * time.Millisecond))
		}
		// Only the answer may have been lost.
		on, err = t.load(context.WithoutCancel(t.Ctx))
		if on != nil && on.SnapshotByID(snapshotID) != nil {
			return nil
		} else if uncertain {
			return lake.WriteFailed(t.location, failed)
		} else if err != nil {
			return err
		}
		if what, err := t.conflictWith(on, c); err != nil {
			return err
		} else if what != "" {
			return sparkerr.New(sparkerr.IcebergConflict,
				"Another writer of the Iceberg table %s has %s. Please try the operation again.", t.location, what)
		}
	}
	return sparkerr.New(sparkerr.IcebergConflict, "The commit to the Iceberg table %s was turned down %d times.", t.location, attempts)
}

// updatesOn writes the manifests of the commit, as the one that follows a version.
func (t *txn) updatesOn(on *version, c *lake.Commit, stage string) (_ []ice.Update, snapshotID int64, err error) {
	m := on.Metadata
	if t.updates != nil {
		if m, err = ice.UpdateTableMetadata(m, t.updates, ""); err != nil {
			return nil, 0, err
		}
	}
	var added, removed, vectors []iceberg.DataFile
	nextRow := m.NextRowID()
	for _, part := range c.Added {
		b, err := t.describe(part)
		if err != nil {
			return nil, 0, err
		} else if m.Version() >= 3 {
			b.FirstRowID(nextRow)
		}
		added, nextRow = append(added, b.Build()), nextRow+part.Rows
	}
	for _, f := range c.Removed {
		if !t.replaces {
			removed, vectors = append(removed, taskOf(f).File), append(vectors, taskOf(f).DeletionVectorFiles...)
		}
	}
	change := fileIO{ctx: t.Ctx, version: on, stage: stage}.table(m).NewTransaction()
	err = change.ReplaceFiles(t.Ctx, removed, added, vectors, withPrefix(t.given, summaryPrefix),
		ice.WithoutAutoNameMapping(), ice.WithoutDuplicateCheck())
	if err != nil || added == nil && removed == nil {
		return t.updates, 0, err
	}
	staged, err := change.StagedTable()
	if err != nil {
		return nil, 0, err
	}
	commit, err := change.TableCommit()
	return slices.Concat(t.updates, commit.Updates), staged.CurrentSnapshot().SnapshotID, err
}

// conflictWith says what has happened since the start that this transaction cannot follow, or returns "".
func (t *txn) conflictWith(latest *version, c *lake.Commit) (string, error) {
	switch {
	case t.base == nil:
		return "created it", nil
	case latest == nil || latest.TableUUID() != t.start.TableUUID():
		return "dropped it", nil
	case latest.CurrentSchema().ID != t.start.CurrentSchema().ID || latest.LastColumnID() != t.start.LastColumnID() ||
		latest.DefaultPartitionSpec() != t.start.DefaultPartitionSpec():
		return "changed its schema or its partitioning", nil
	case c.Removed == nil && !c.Reads.Any():
		return "", nil
	}
	now, err := t.list(t.Ctx, latest, latest.CurrentSnapshot())
	if err != nil {
		return "", err
	}
	base := *t.base.Snapshot.(*snapshot)
	before := map[string]*lake.File{}
	for _, f := range base.files {
		before[taskOf(f).File.FilePath()] = f
	}
	var added []ice.FileScanTask
	unchanged := map[string]bool{}
	for _, task := range now.tasks {
		if f := before[task.File.FilePath()]; f == nil {
			added = append(added, task)
		} else {
			unchanged[f.Path] = slices.Equal(deletesOf(taskOf(f)), deletesOf(&task))
		}
	}
	needed := c.Reads.Paths()
	for _, f := range c.Removed {
		needed[f.Path] = true
	}
	for path := range needed {
		if !unchanged[path] {
			return "deleted rows of " + path + ", which this operation read", nil
		}
	}
	if strings.EqualFold(latest.Properties()["write."+strings.ToLower(c.Operation)+".isolation-level"], "snapshot") {
		return "", nil
	}
	base.version = latest
	files, err := base.convert(added)
	if err != nil {
		return "", err
	}
	f, err := c.Reads.WouldRead(t.Job, files)
	if f == nil {
		return "", err
	}
	return "added " + f.Path + ", which this operation would have read", nil
}

func deletesOf(t *ice.FileScanTask) (names []string) {
	for _, f := range slices.Concat(t.DeleteFiles, t.EqualityDeleteFiles, t.DeletionVectorFiles) {
		names = append(names, fmt.Sprint(f.FilePath(), " ", orNull(f.ContentOffset())))
	}
	slices.Sort(names)
	return names
}
