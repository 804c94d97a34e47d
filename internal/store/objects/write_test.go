//go:build cgo

package objects_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
)

func TestSaveModes(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s, ctx := newSite(t, c), t.Context()
		path := s.dir + "/out"
		s.put("out2/keep.csv", "1")
		s.Must(s.Range(1, 2).Write().Parquet(ctx, path))
		s.ExpectError(s.Range(2, 3).Write().Parquet(ctx, path), "PATH_ALREADY_EXISTS", path)
		s.Must(s.Range(2, 3).Write().Mode(iskra.Ignore).Parquet(ctx, path))
		s.Must(s.Load(path).SelectExpr("id * 10 id").Write().Mode(iskra.Overwrite).Parquet(ctx, path))
		s.Expect(s.Load(path), "{10}")
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				if err := s.Range(1, 3).Write().Mode(iskra.Append).Option("maxRecordsPerFile", 1).Parquet(ctx, path); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		s.Expect(s.Load(path).SelectExpr("sum(id)"), "{22}")
		s.ExpectError(s.Range(0, 1).Write().Mode(iskra.Overwrite).SingleFile().Parquet(ctx, path), "PATH_ALREADY_EXISTS", path)

		single := s.dir + "/one.csv.gz"
		s.Must(s.Range(5, 6).Write().SingleFile().Save(ctx, single))
		s.ExpectError(s.Range(6, 7).Write().SingleFile().Save(ctx, single), "PATH_ALREADY_EXISTS", single)
		s.Must(s.Range(7, 8).Write().Mode(iskra.Overwrite).SingleFile().Save(ctx, single))
		s.Expect(s.Load(single), "{7}")

		s.Must(s.Query("SELECT * FROM VALUES (1, '../x'), (2, 'a/b +é'), (3, ''), (4, null) t(v, p)").
			Write().Mode(iskra.Overwrite).PartitionBy("p").Parquet(ctx, path))
		s.Expect(s.Load(path), "{1, ../x} {3, null} {4, null} {2, a/b +é}")
		if all := s.objects(s.dir); len(all) != 6 {
			t.Errorf("the writes leave %v", all)
		}
	})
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
	w := s.Query("SELECT * FROM VALUES (2, 2), (2, 3) t(v, p)").Write().Mode(changes[name].mode).PartitionBy("p")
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
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.HasSuffix(keyOf(r), leaseName)
}

// stopAtEachStep has stop cut each change short at each of its requests. It checks that the
// table has the old rows or the new, and that the next write leaves nothing of the stopped one.
func stopAtEachStep(t *testing.T, stop func(s *site, change string, step int64) (mayBeDone bool)) {
	eachCloud(t, func(t *testing.T, cloud *cloud) { stopIn(t, cloud, stop) })
}

func oldTable(t *testing.T, c *cloud) *site {
	s := newSite(t, c, iskra.Threads(1))
	s.put("p=1/a.csv", "1")
	s.put("p=2/a.csv", "1")
	return s
}

func stopIn(t *testing.T, cloud *cloud, stop func(s *site, change string, step int64) bool) {
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range changes {
		var steps atomic.Int64
		whole := oldTable(t, cloud)
		whole.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if changesData(r) {
				steps.Add(1)
			}
			server.ServeHTTP(w, r)
		})
		whole.Must(whole.change(t.Context(), name))
		for step := range steps.Load() {
			all.Go(func() {
				t.Run(fmt.Sprint(name, step+1), func(t *testing.T) {
					s := oldTable(t, cloud)
					mayBeDone := stop(s, name, step+1)
					s.inject(nil)
					got, err := s.Rows(s.table())
					if err != nil || got != oldRows && (got != c.want || !mayBeDone) {
						t.Fatalf("the table has %s (error: %v)", got, err)
					}
					if got == oldRows || name != "append" {
						s.Must(s.change(t.Context(), name))
					} else {
						s.Must(s.Range(0, 1).Write().Mode(iskra.Ignore).CSV(t.Context(), s.dir))
					}
					s.Expect(s.table(), c.want)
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
		c := clouds[slices.IndexFunc(clouds, func(c *cloud) bool { return strings.HasPrefix(job[1], c.scheme) })]
		s := &site{Site: sessiontest.Open(t, c.options(job[2])...), dir: job[1]}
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
				refuse(w, r, http.StatusForbidden, "AccessDenied", "No more")
			} else {
				server.ServeHTTP(w, r)
			}
		})
		err := s.change(s.Context(), change)
		s.ExpectError(err, "TASK_WRITE_FAILED", "AccessDenied")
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
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if changesData(r) && (r.Method == http.MethodDelete || r.URL.Query().Has("delete")) {
				refuse(w, r, http.StatusForbidden, "AccessDenied", "No")
			} else {
				server.ServeHTTP(w, r)
			}
		})
		s.ExpectError(s.Range(0, 1).Write().Parquet(t.Context(), s.dir), "TASK_WRITE_FAILED", s.dir)
		s.inject(nil)
		s.ExpectFailure(s.Load(s.dir), "FAILED_READ_FILE", "did not finish")
		s.Must(s.Range(0, 1).Write().Parquet(t.Context(), s.dir))
		s.Expect(s.Load(s.dir), "{0}")
	})
}

func TestReadersSeeOldRowsOrNewDuringAWrite(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := oldTable(t, c)
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if changesData(r) {
				if got, err := s.Rows(s.table()); got != oldRows && got != changes["overwrite"].want {
					t.Errorf("before %s %s, a reader gets %s (error: %v)", r.Method, r.URL, got, err)
				}
			}
			server.ServeHTTP(w, r)
		})
		s.Must(s.change(t.Context(), "overwrite"))
	})
}

func TestAWriterThatHasLostItsLeaseStops(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.put("keep", "1")
		unlock, err := s.direct.Lock(t.Context(), s.dir, true)
		s.Must(err)
		defer unlock()
		s.put(leaseName, "another writer's")
		s.Must(store.Sleep(t.Context(), objects.LeaseTerm/2))
		if err := s.direct.Remove(t.Context(), s.dir, []string{s.dir + "/keep"}); err == nil || len(s.objects(s.dir)) != 2 {
			t.Errorf("it goes on to remove a file (error: %v)", err)
		}
	})
}

func TestAThousandPartitionsAndOneDayAgain(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s, ctx := newSite(t, c, iskra.MemoryLimit(1<<30)), t.Context()
		in, out := s.dir+"/in", s.dir+"/table/out"
		s.Must(s.Range(0, 100_000).SelectExpr("id", "string(date_add(date'2020-01-01', int(id % 1000))) day").Write().JSON(ctx, in))
		s.Must(s.Load(in).Write().ReplacePartitions("day").Parquet(ctx, out))
		before := s.objects(out)
		s.Must(s.Load(in).FilterExpr("day = '2020-01-02' AND id < 5000").Write().ReplacePartitions("day").Parquet(ctx, out))
		after := s.objects(out)
		if len(before) != 1001 || len(after) != 1001 {
			t.Fatalf("there are %d objects, and then %d", len(before), len(after))
		}
		for i, e := range after[1:] {
			if changed := e != before[i+1]; changed != strings.Contains(e.Path, "day=2020-01-02/") {
				t.Errorf("%v has become %v", before[i+1], e)
			}
		}
		s.Expect(s.Load(out).SelectExpr("count(*)", "count(DISTINCT day)"), "{99905, 1000}")
		// This listing has to step over a folder that fills more than its first page.
		s.put("table/z.csv", "v\n1\n")
		s.Expect(s.Load(s.dir+"/table/*.csv"), "{1}")
	})
}

func TestALargeFileIsUploadedWhole(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		w := s.Range(0, 20_000).SelectExpr("lpad(id, 1000, '0')").Write().SingleFile()
		s.Must(w.Save(t.Context(), s.dir+"/a.txt"))
		s.Expect(s.Load(s.dir).SelectExpr("count(*)", "sum(int(value))"), "{20000, 199990000}")
	})
}

func TestOneConditionalPutWins(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		for _, size := range []int{10, 17 << 20} {
			s, local := newSite(t, c), filepath.Join(t.TempDir(), "f")
			s.Must(os.WriteFile(local, make([]byte, size), 0o600))
			s.Must(s.direct.Publish(t.Context(), local, s.dir+"/a", false))
			if err := s.direct.Publish(t.Context(), local, s.dir+"/a", false); !errors.Is(err, fs.ErrExist) {
				t.Errorf("the second put of %d bytes gives %v", size, err)
			}
		}
	})
}

func TestAListingIsReadToItsLastPage(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.Must(s.Range(0, 20).Write().Option("maxRecordsPerFile", 1).Parquet(t.Context(), s.dir))
		var pages atomic.Int64
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if isListing(r) {
				pages.Add(1)
				query := r.URL.Query()
				query.Set(c.pageSize, "3")
				r.URL.RawQuery = query.Encode()
				s.Must(c.sign(r))
			}
			server.ServeHTTP(w, r)
		})
		s.Expect(s.Load(s.dir).SelectExpr("count(*)", "sum(id)"), "{20, 190}")
		if pages.Load() < 7 {
			t.Errorf("the listing has %d pages", pages.Load())
		}
	})
}

func TestAnIcebergTableIsChanged(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.Query("CREATE TABLE iceberg.`%s` USING iceberg AS SELECT id FROM range(100)", s.dir)
		s.Query("DELETE FROM iceberg.`%s` WHERE id >= 10", s.dir)
		s.Expect(s.Load(s.dir).SelectExpr("sum(id)"), "{45}")
	})
}

func TestDeltaWritersTakeTurns(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		name := "delta.`" + s.dir + "`"
		s.Query("CREATE TABLE %s USING delta PARTITIONED BY (p) AS SELECT id, 0 AS v, id %% 3 AS p FROM range(200000)", name)
		s.Query(`MERGE INTO %s t USING (SELECT id, 1 AS v, id %% 3 AS p FROM range(150000, 250000)) s ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`, name)
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				if _, err := s.SQL(t.Context(), "INSERT INTO "+name+" VALUES (-1, 1000000, 0)"); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		s.Expect(s.Load(s.dir).SelectExpr("count(*)", "sum(v)"), "{250004, 4100000}")
		s.Expect(s.Query("SELECT count(*), sum(v) FROM %s VERSION AS OF 1", name), "{250000, 100000}")
	})
}
