package delta

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// vacuum deletes the files that no version within the retention needs.
func (s *snapshot) vacuum(job lake.Job, command *plan.Maintain) (plan.Relation, error) {
	if err := s.protocol.checkWritable(s.log.root); err != nil {
		return nil, err
	}
	// A table that was written there by mistake would take every other file for one of its own.
	if !s.log.fs.Remote() && files.CheckNotPrecious(s.log.root, job.Env.Conf) != nil {
		return nil, sparkerr.Unsupported("VACUUM of %s, which is or holds the working or the home directory", s.log.root)
	}
	retention, err := s.metadata.retention()
	if err != nil {
		return nil, err
	}
	if hours := command.RetainHours; hours != nil {
		if *hours < 0 || math.IsNaN(*hours) || *hours < retention.Hours() && conf.DeltaChecksRetention.In(job.Env.Conf) {
			return nil, sparkerr.New(plan.IllegalArgument, "Are you sure you would like to vacuum files with such a low retention period? "+
				"Under %g hours, it can delete the files of a write that is under way. If there is none, set %s to false.",
				retention.Hours(), conf.DeltaChecksRetention.Key)
		}
		retention = time.Duration(min(*hours, 1e6) * float64(time.Hour))
	}
	unused, err := s.unusedFiles(job, job.Env.Conf.Now.Add(-retention))
	if err != nil {
		return nil, unreadable(s.log.root, err)
	}
	if command.DryRun {
		for i, path := range unused {
			unused[i] = s.log.uri(path)
		}
		return build.List("path", unused), nil
	}
	record := func(operation, metric string, parameters map[string]string) error {
		return job.Change(s.log.provider, s.log.location, s.info().Options, func(c *lake.Change) error {
			c.Pending.Operation, c.Pending.Parameters, c.Pending.Metrics[metric] = operation, parameters, int64(len(unused))
			c.Pending.Rearranges, c.Txn.(*txn).app = true, nil
			return nil
		})
	}
	err = record("VACUUM START", "numFilesToDelete",
		map[string]string{"specifiedRetentionMillis": strconv.FormatInt(retention.Milliseconds(), 10)})
	if err != nil {
		return nil, err
	}
	if err := s.log.fs.Remove(job.Ctx, s.log.root, unused); err != nil {
		return nil, lake.WriteFailed(s.log.root, err)
	}
	return build.List("path", []string{s.log.uri(s.log.root)}), record("VACUUM END",
		"numDeletedFiles", map[string]string{"status": "COMPLETED"})
}

// unusedFiles returns those that are older than a moment, and have not been in the table since.
func (s *snapshot) unusedFiles(job lake.Job, since time.Time) (unused []string, _ error) {
	removed, err := s.log.tombstones(job.Ctx, job.Env, s.state, since.UnixMilli())
	if err != nil {
		return nil, err
	}
	// A file goes by its name alone, since the log may spell its folder in another way.
	needed := map[string]bool{}
	for _, f := range slices.Concat(s.files, removed) {
		vector, err := f.Vector.location(s.log.root)
		if err != nil {
			return nil, err
		}
		needed[path.Base(f.location)], needed[path.Base(vector)] = true, true
	}
	visible := func(e store.Entry) bool {
		name := path.Base(e.Path)
		return !e.Link && name[0] != '.' && (name[0] != '_' || e.Dir && (name == "_change_data" || strings.Contains(name, "=")))
	}
	entries, err := s.log.fs.List(job.Ctx, s.log.root, visible)
	// Another table in a folder of this one keeps its files, and so does UniForm's Iceberg metadata.
	others := []string{store.Join(s.log.root, "metadata/")}
	for _, e := range entries {
		if dir, name := store.Split(e.Path); name == logFolder && dir != s.log.root {
			others = append(others, dir+"/")
		}
	}
	for _, e := range entries {
		inOther := func(dir string) bool { return strings.HasPrefix(e.Path, dir) }
		if !e.Dir && visible(e) && e.Modified.Before(since) && !needed[path.Base(e.Path)] && !slices.ContainsFunc(others, inOther) {
			unused = append(unused, e.Path)
		}
	}
	return unused, err
}
