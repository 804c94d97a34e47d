//go:build cgo

package s3

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/store"
)

func TestSaveModes(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	path := s.dir + "/out"
	s.put("out2/keep.csv", "1")
	s.must(s.Range(1, 2).Write().Parquet(ctx, path))
	s.expectError(s.Range(2, 3).Write().Parquet(ctx, path), "PATH_ALREADY_EXISTS", path)
	s.must(s.Range(2, 3).Write().Mode(iskra.Ignore).Parquet(ctx, path))
	s.must(s.Load(path).SelectExpr("id * 10 id").Write().Mode(iskra.Overwrite).Parquet(ctx, path))
	s.expect(s.Load(path), "{10}")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			if err := s.Range(1, 3).Write().Mode(iskra.Append).Option("maxRecordsPerFile", 1).Parquet(ctx, path); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	s.expect(s.Load(path).SelectExpr("sum(id)"), "{22}")
	s.expectError(s.Range(0, 1).Write().Mode(iskra.Overwrite).SingleFile().Parquet(ctx, path), "PATH_ALREADY_EXISTS", path)

	single := s.dir + "/one.csv.gz"
	s.must(s.Range(5, 6).Write().SingleFile().Save(ctx, single))
	s.expectError(s.Range(6, 7).Write().SingleFile().Save(ctx, single), "PATH_ALREADY_EXISTS", single)
	s.must(s.Range(7, 8).Write().Mode(iskra.Overwrite).SingleFile().Save(ctx, single))
	s.expect(s.Load(single), "{7}")

	s.must(s.query("SELECT * FROM VALUES (1, '../x'), (2, 'a/b +é'), (3, ''), (4, null) t(v, p)").
		Write().Mode(iskra.Overwrite).PartitionBy("p").Parquet(ctx, path))
	s.expect(s.Load(path), "{1, ../x} {3, null} {4, null} {2, a/b +é}")
	if all := s.objects(s.dir); len(all) != 6 {
		t.Errorf("the writes leave %v", all)
	}
}

const oldRows = "{1, 1} {1, 2}"

// changes are writes to a table of oldRows, and the rows that each leaves.
var changes = map[string]struct {
	mode iskra.SaveMode
	want string
}{
	"overwrite": {iskra.Overwrite, "{2, 2} {2, 3}"},
	"dynamic":   {iskra.Overwrite, "{1, 1} {2, 2} {2, 3}"},
	"append":    {iskra.Append, "{1, 1} {1, 2} {2, 2} {2, 3}"},
}

func (s *site) change(ctx context.Context, name string) error {
	w := s.query("SELECT * FROM VALUES (2, 2), (2, 3) t(v, p)").Write().Mode(changes[name].mode).PartitionBy("p")
	if name == "dynamic" {
		w = w.ReplacePartitions("p")
	}
	return w.CSV(ctx, s.dir)
}

func (s *site) table() iskra.DataFrame {
	return s.Read().SchemaDDL("v int").CSV(s.dir).OrderBy(fn.Col("v"), fn.Col("p"))
}

// changesData reports whether a request is a step of a commit.
func changesData(r *http.Request) bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.HasSuffix(r.URL.Path, leaseName)
}

// stopAtEachStep has stop cut each change short at each of its requests. It checks that the
// table has the old rows or the new, and that the next write leaves nothing of the stopped one.
func stopAtEachStep(t *testing.T, stop func(s *site, change string, step int64) (mayBeDone bool)) {
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range changes {
		steps := int64(7)
		if name == "append" {
			steps = 5
		}
		for step := range steps {
			all.Go(func() {
				t.Run(fmt.Sprint(name, step+1), func(t *testing.T) {
					s := newSite(t, iskra.Threads(1))
					s.put("p=1/a.csv", "1")
					s.put("p=2/a.csv", "1")
					mayBeDone := stop(s, name, step+1)
					s.inject(nil)
					got, err := s.rows(s.table())
					if err != nil || got != oldRows && (got != c.want || !mayBeDone) {
						t.Fatalf("the table has %s (error: %v)", got, err)
					}
					if got == oldRows || name != "append" {
						s.must(s.change(t.Context(), name))
					} else {
						s.must(s.Range(0, 1).Write().Mode(iskra.Ignore).CSV(t.Context(), s.dir))
					}
					s.expect(s.table(), c.want)
					if left := s.objects(s.dir); len(left) != strings.Count(c.want, "{")+1 {
						t.Errorf("the next write leaves %v", left)
					}
				})
			})
		}
	}
}

func TestAKilledWriteLeavesOldRowsOrNew(t *testing.T) {
	if job := strings.Fields(os.Getenv("WRITE_UNTIL_KILLED")); len(job) == 3 {
		s := newSite(t)
		s.dir = job[1]
		s.must(s.Set(t.Context(), settingPrefix+"endpoint", job[2]))
		t.Fatal("the write ended: ", s.change(t.Context(), job[0]))
	}
	stopAtEachStep(t, func(s *site, change string, step int64) bool {
		ctx, kill := context.WithCancel(s.Context())
		defer kill()
		child := exec.CommandContext(ctx, os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "TMPDIR="+s.TempDir(), "WRITE_UNTIL_KILLED="+change+" "+s.dir+" "+s.proxy)
		var steps atomic.Int64
		dead := make(chan struct{})
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !changesData(r) {
				server.ServeHTTP(w, r)
			} else if n := steps.Add(1); n < step {
				server.ServeHTTP(w, r)
			} else if n == step {
				server.ServeHTTP(httptest.NewRecorder(), r)
				kill()
				<-dead
			} else {
				<-dead
			}
		})
		output, _ := child.CombinedOutput()
		close(dead)
		if ctx.Err() == nil || bytes.Contains(output, []byte("ended")) {
			s.Fatalf("the writer was not killed: %s", output)
		}
		return true
	})
}

func TestAFailedWriteLeavesOldRowsOrSaysOtherwise(t *testing.T) {
	stopAtEachStep(t, func(s *site, change string, step int64) bool {
		var steps atomic.Int64
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if changesData(r) && steps.Add(1) >= step {
				refuse(w, http.StatusForbidden, "AccessDenied", "No more")
			} else {
				server.ServeHTTP(w, r)
			}
		})
		err := s.change(s.Context(), change)
		s.expectError(err, "TASK_WRITE_FAILED", "AccessDenied")
		return strings.Contains(fmt.Sprint(err), "new rows are in place")
	})
}

func TestACancelledWriteClearsUp(t *testing.T) {
	stopAtEachStep(t, func(s *site, change string, step int64) bool {
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		var steps atomic.Int64
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if changesData(r) && steps.Add(1) == step {
				cancel()
			}
			server.ServeHTTP(w, r)
		})
		err := s.change(ctx, change)
		if slices.ContainsFunc(s.objects(s.dir), func(e store.Entry) bool { return strings.Contains(e.Path[len(s.dir):], "iskra") }) {
			s.Errorf("the write leaves %v", s.objects(s.dir))
		}
		return err == nil
	})
}

func TestAFirstWriteThatStoppedIsNamedAndCanRunAgain(t *testing.T) {
	s := newSite(t)
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesData(r) && r.Method != http.MethodPut {
			refuse(w, http.StatusForbidden, "AccessDenied", "No")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	s.expectError(s.Range(0, 1).Write().Parquet(t.Context(), s.dir), "TASK_WRITE_FAILED", s.dir)
	s.inject(nil)
	s.expectFailure(s.Load(s.dir), "FAILED_READ_FILE", "did not finish")
	s.must(s.Range(0, 1).Write().Parquet(t.Context(), s.dir))
	s.expect(s.Load(s.dir), "{0}")
}

func TestReadersSeeOldRowsOrNewDuringAWrite(t *testing.T) {
	s := newSite(t)
	s.put("p=1/a.csv", "1")
	s.put("p=2/a.csv", "1")
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesData(r) {
			if got, err := s.rows(s.table()); got != oldRows && got != changes["overwrite"].want {
				t.Errorf("before %s %s, a reader gets %s (error: %v)", r.Method, r.URL, got, err)
			}
		}
		server.ServeHTTP(w, r)
	})
	s.must(s.change(t.Context(), "overwrite"))
}

func TestAWriterThatHasLostItsLeaseStops(t *testing.T) {
	s := newSite(t)
	s.put("keep", "1")
	unlock, err := s.direct.Lock(t.Context(), s.dir, true)
	s.must(err)
	defer unlock()
	s.put(leaseName, "another writer's")
	s.must(store.Sleep(t.Context(), leaseTerm/2))
	if err := s.direct.Remove(t.Context(), s.dir, []string{s.dir + "/keep"}); err == nil || len(s.objects(s.dir)) != 2 {
		t.Errorf("it goes on to remove a file (error: %v)", err)
	}
}

func TestAThousandPartitionsAndOneDayAgain(t *testing.T) {
	s, ctx := newSite(t, iskra.MemoryLimit(1<<30)), t.Context()
	in, out := s.dir+"/in", s.dir+"/table/out"
	s.must(s.Range(0, 100_000).SelectExpr("id", "string(date_add(date'2020-01-01', int(id % 1000))) day").Write().JSON(ctx, in))
	s.must(s.Load(in).Write().ReplacePartitions("day").Parquet(ctx, out))
	before := s.objects(out)
	s.must(s.Load(in).FilterExpr("day = '2020-01-02' AND id < 5000").Write().ReplacePartitions("day").Parquet(ctx, out))
	after := s.objects(out)
	if len(before) != 1001 || len(after) != 1001 {
		t.Fatalf("there are %d objects, and then %d", len(before), len(after))
	}
	for i, e := range after[1:] {
		if changed := e != before[i+1]; changed != strings.Contains(e.Path, "day=2020-01-02/") {
			t.Errorf("%v has become %v", before[i+1], e)
		}
	}
	s.expect(s.Load(out).SelectExpr("count(*)", "count(DISTINCT day)"), "{99905, 1000}")
	// This listing has to step over a folder that fills more than its first page.
	s.put("table/z.csv", "v\n1\n")
	s.expect(s.Load(s.dir+"/table/*.csv"), "{1}")
}
