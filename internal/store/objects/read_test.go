//go:build cgo

package objects_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestPaths(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		for i, name := range []string{"t/k=1/a.csv", "t/k=1.5/b+c é%20.csv",
			"t/k=2/c.csv", "t/k=2/_skipped.csv", "t/.hidden/d.csv", "t2/e.csv"} {
			s.put(name, fmt.Sprintf("v\n%d\n", i))
		}
		s.markFolder("t/k=3")
		s.markFolder("t/k=1")
		s.Expect(s.Load(s.dir+"/t"), "{0, 1.0} {1, 1.5} {2, 2.0}")
		s.Expect(s.Load(strings.Replace(s.dir, c.scheme+":", c.kin+":", 1)+"//t/k=2/"), "{2}")
		s.Expect(s.Load(s.dir+"/t/*/[ac].csv"), "{0, 1} {2, 2}")
		s.Expect(s.Query("SELECT v FROM '%s/**/*.csv' WHERE v > 0", s.dir+"/t"), "{1} {2}")
		s.Expect(s.Read().Option("header", true).CSV(s.dir+"/t2/e.csv", s.dir+"/t/k=1*", s.dir+"/t2/e.csv"), "{5} {0} {1} {5}")
		s.Expect(s.Load(s.dir+"/t/k=1.5").SelectExpr("input_file_name()"), "{"+s.dir+"/t/k=1.5/b+c%20%C3%A9%2520.csv}")
		for _, path := range []string{s.dir + "/t/k", s.dir + "/t/*.json",
			strings.Replace(c.root(), "iskra-test", "iskra-none", 1) + "/a.csv"} {
			s.ExpectFailure(s.Load(path), "PATH_NOT_FOUND", path[:15])
		}
		s.ExpectFailure(s.Load(s.dir+"/t/../t2"), sparkerr.NotSupported, "..")
	})
}

func TestOnlyTheNeededColumnsAreFetched(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		temp := t.TempDir()
		t.Setenv("TMPDIR", temp)
		s, local := newSite(t, c), filepath.Join(t.TempDir(), "f.parquet")
		columns := []string{"id % 1000 * 2 AS c0"}
		for i := 1; i < 20; i++ {
			columns = append(columns, fmt.Sprintf("hash(id, %d) AS c%[1]d", i))
		}
		df := s.Range(0, 300_000).SelectExpr(columns...)
		s.Must(df.Write().SingleFile().Parquet(t.Context(), local))
		s.Must(s.direct.Publish(t.Context(), local, s.dir+"/f.parquet", false))
		data, err := os.ReadFile(local)
		s.Must(err)
		end := len(data) - 8
		footer := int(data[end]) | int(data[end+1])<<8 | int(data[end+2])<<16
		var meta format.FileMetaData
		s.Must(thrift.Unmarshal(new(thrift.CompactProtocol), data[end-footer:end], &meta))
		var needed int64
		for _, group := range meta.RowGroups {
			needed += group.Columns[0].MetaData.TotalCompressedSize + group.Columns[7].MetaData.TotalCompressedSize
		}
		// The equality makes DuckDB consult the column's Bloom filter.
		report := func(df iskra.DataFrame) iskra.DataFrame {
			return df.FilterExpr("c0 = 14").SelectExpr("count(*)", "sum(C7)")
		}
		want, err := s.Rows(report(df))
		s.Must(err)
		s.Expect(report(s.Load(s.dir+"/f.parquet")), want)
		ratio := float64(s.fetched.Swap(0)-int64(footer)) / float64(needed)
		t.Logf("fetched the footer and %.3f times the columns' %d bytes, of %d", ratio, needed, len(data))
		if ratio < 1 || ratio > 1.3 {
			t.Fail()
		}
		s.Expect(s.Load(s.dir).SelectExpr("count(*)"), "{300000}")
		if _, err := s.Load(s.dir).ExplainExtended(t.Context()); err != nil || s.fetched.Load() > 2*64<<10 {
			t.Errorf("counting and explaining fetch %d bytes (error: %v)", s.fetched.Load(), err)
		}
		if left, _ := filepath.Glob(temp + "/*/fetched-*"); left != nil {
			t.Errorf("the queries leave %s", left)
		}
		s.Expect(s.Load(s.dir).ExceptAll(df), "")
	})
}

func TestNestedColumnsAreFetchedWhole(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		df := s.Range(0, 20_000).
			SelectExpr("id", "named_struct('a', array(id, 1), 'm', map('k', string(id))) s", "sha1(string(id)) x", "id % 3 p")
		s.Must(df.Write().PartitionBy("p").Parquet(t.Context(), s.dir))
		s.Expect(s.Load(s.dir).FilterExpr("s.a[0] = 19000").SelectExpr("s", "p"), "{{[19000, 1], {k -> 19000}}, 1}")
	})
}

func TestTransientFaultsAreRetried(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		df := s.Range(0, 250_000).SelectExpr("id", "sha1(string(id)) text")
		var turn atomic.Int64
		var seen sync.Map
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			n := turn.Add(1) % 9
			if _, again := seen.LoadOrStore(r.Method+r.URL.Path+r.URL.Query().Get("name")+byteRange(r), true); n%3 != 0 || again {
				server.ServeHTTP(w, r)
				return
			} else if n == 0 {
				refuse(w, r, http.StatusServiceUnavailable, "SlowDown", "Later")
				return
			}
			// The request takes effect, and its answer is lost or cut short.
			answer := httptest.NewRecorder()
			server.ServeHTTP(answer, r)
			if byteRange(r) != "" {
				maps.Copy(w.Header(), answer.Header())
				w.WriteHeader(answer.Code)
				_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
				w.(http.Flusher).Flush()
			}
			panic(http.ErrAbortHandler)
		})
		for _, format := range []string{"csv", "parquet"} {
			s.Must(df.Write().Format(format).Option("maxRecordsPerFile", 200_000).Save(t.Context(), s.dir+"/"+format))
			read := s.Read().Format(format).SchemaDDL("id long, text string").Load(s.dir + "/" + format)
			s.Expect(read.SelectExpr("count(*)", "sum(id)", "count_if(text = sha1(string(id)))"), "{250000, 31249875000, 250000}")
			s.Expect(read.Offset(200_001).Limit(1).SelectExpr("id"), "{200001}")
		}
	})
}

func TestAChangedOrDamagedObjectIsNamed(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.put("a.txt", strings.Repeat("old\n", 100_000))
		s.put("b.txt", "other\n")
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if byteRange(r) != "" && !strings.HasPrefix(byteRange(r), "bytes=0-") {
				s.put("a.txt", strings.Repeat("new\n", 100_000))
			}
			server.ServeHTTP(w, r)
		})
		s.ExpectFailure(s.Load(s.dir).Distinct(), "FAILED_READ_FILE.FILE_NOT_EXIST", s.dir+"/a.txt")
		s.inject(nil)

		local := filepath.Join(t.TempDir(), "f.parquet")
		s.Must(s.Range(0, 5000).Write().SingleFile().Parquet(t.Context(), local))
		data, err := os.ReadFile(local)
		s.Must(err)
		s.put("short.parquet", string(data[:len(data)/2]))
		s.put("corrupt.parquet", "PAR1"+strings.Repeat("\xff", 100)+string(data[104:]))
		for _, name := range []string{"/short.parquet", "/corrupt.parquet"} {
			s.ExpectFailure(s.Load(s.dir+name), "FAILED_READ_FILE", s.dir+name)
		}
	})
}

func TestAFileIsReadWithoutTheRightToList(t *testing.T) {
	eachCloud(t, func(t *testing.T, c *cloud) {
		s := newSite(t, c)
		s.put("a.csv", "v\n1\n")
		s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/a.csv") {
				server.ServeHTTP(w, r)
			} else {
				refuse(w, r, http.StatusForbidden, "AccessDenied", "No")
			}
		})
		s.Expect(s.Load(s.dir+"/a.csv"), "{1}")
		s.ExpectFailure(s.Load(s.dir+"/*.csv"), "FAILED_READ_FILE", "AccessDenied")
	})
}
