//go:build cgo

package s3

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestPaths(t *testing.T) {
	s := newSite(t)
	for i, name := range []string{"t/k=1/a.csv", "t/k=1.5/b+c é%20.csv",
		"t/k=2/c.csv", "t/k=2/_skipped.csv", "t/.hidden/d.csv", "t2/e.csv"} {
		s.put(name, fmt.Sprintf("v\n%d\n", i))
	}
	s.put("t/k=3/", "")
	s.expect(s.Load(s.dir+"/t"), "{0, 1.0} {1, 1.5} {2, 2.0}")
	s.expect(s.Load(strings.Replace(s.dir, "s3:", "s3a:", 1)+"//t/k=2/"), "{2}")
	s.expect(s.Load(s.dir+"/t/*/[ac].csv"), "{0, 1} {2, 2}")
	s.expect(s.query("SELECT v FROM '%s/**/*.csv' WHERE v > 0", s.dir+"/t"), "{1} {2}")
	s.expect(s.Read().Option("header", true).CSV(s.dir+"/t2/e.csv", s.dir+"/t/k=1*", s.dir+"/t2/e.csv"), "{5} {0} {1} {5}")
	s.expect(s.Load(s.dir+"/t/k=1.5").SelectExpr("input_file_name()"), "{"+s.dir+"/t/k=1.5/b+c%20%C3%A9%2520.csv}")
	for _, path := range []string{s.dir + "/t/k", s.dir + "/t/*.json", "s3://iskra-none/a.csv"} {
		s.expectFailure(s.Load(path), "PATH_NOT_FOUND", path[:15])
	}
	s.expectFailure(s.Load(s.dir+"/t/../t2"), sparkerr.NotSupported, "..")
}

func TestOnlyTheNeededColumnsAreFetched(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	s, local := newSite(t), filepath.Join(t.TempDir(), "f.parquet")
	columns := []string{"id % 1000 * 2 AS c0"}
	for i := 1; i < 20; i++ {
		columns = append(columns, fmt.Sprintf("hash(id, %d) AS c%[1]d", i))
	}
	df := s.Range(0, 300_000).SelectExpr(columns...)
	s.must(df.Write().SingleFile().Parquet(t.Context(), local))
	s.must(s.direct.Publish(t.Context(), local, s.dir+"/f.parquet", false))
	data, err := os.ReadFile(local)
	s.must(err)
	end := len(data) - 8
	footer := int(data[end]) | int(data[end+1])<<8 | int(data[end+2])<<16
	var meta format.FileMetaData
	s.must(thrift.Unmarshal(new(thrift.CompactProtocol), data[end-footer:end], &meta))
	var needed int64
	for _, group := range meta.RowGroups {
		needed += group.Columns[0].MetaData.TotalCompressedSize + group.Columns[7].MetaData.TotalCompressedSize
	}
	// The equality makes DuckDB consult the column's Bloom filter.
	report := func(df iskra.DataFrame) iskra.DataFrame {
		return df.FilterExpr("c0 = 14").SelectExpr("count(*)", "sum(C7)")
	}
	want, err := s.rows(report(df))
	s.must(err)
	s.expect(report(s.Load(s.dir+"/f.parquet")), want)
	ratio := float64(s.fetched.Swap(0)-int64(footer)) / float64(needed)
	t.Logf("fetched the footer and %.3f times the columns' %d bytes, of %d", ratio, needed, len(data))
	if ratio < 1 || ratio > 1.3 {
		t.Fail()
	}
	s.expect(s.Load(s.dir).SelectExpr("count(*)"), "{300000}")
	if _, err := s.Load(s.dir).ExplainExtended(t.Context()); err != nil || s.fetched.Load() > 2*64<<10 {
		t.Errorf("counting and explaining fetch %d bytes (error: %v)", s.fetched.Load(), err)
	}
	if left, _ := filepath.Glob(temp + "/*/fetched-*"); left != nil {
		t.Errorf("the queries leave %s", left)
	}
	s.expect(s.Load(s.dir).ExceptAll(df), "")
}

func TestNestedColumnsAreFetchedWhole(t *testing.T) {
	s := newSite(t)
	df := s.Range(0, 20_000).
		SelectExpr("id", "named_struct('a', array(id, 1), 'm', map('k', string(id))) s", "sha1(string(id)) x", "id % 3 p")
	s.must(df.Write().PartitionBy("p").Parquet(t.Context(), s.dir))
	s.expect(s.Load(s.dir).FilterExpr("s.a[0] = 19000").SelectExpr("s", "p"), "{{[19000, 1], {k -> 19000}}, 1}")
}

func TestTransientFaultsAreRetried(t *testing.T) {
	s := newSite(t)
	df := s.Range(0, 250_000).SelectExpr("id", "sha1(string(id)) text")
	var turn atomic.Int64
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		n := turn.Add(1) % 9
		if n%3 != 0 || !strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=1") {
			server.ServeHTTP(w, r)
			return
		} else if n == 0 {
			refuse(w, http.StatusServiceUnavailable, "SlowDown", "Later")
			return
		}
		// The request takes effect, and its answer is lost or cut short.
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		if r.Header.Get("Range") != "" {
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	})
	for _, format := range []string{"csv", "parquet"} {
		s.must(df.Write().Format(format).Option("maxRecordsPerFile", 200_000).Save(t.Context(), s.dir+"/"+format))
		read := s.Read().Format(format).SchemaDDL("id long, text string").Load(s.dir + "/" + format)
		s.expect(read.SelectExpr("count(*)", "sum(id)", "count_if(text = sha1(string(id)))"), "{250000, 31249875000, 250000}")
		s.expect(read.Offset(200_001).Limit(1).SelectExpr("id"), "{200001}")
	}
}

func TestAChangedOrDamagedObjectIsNamed(t *testing.T) {
	s := newSite(t)
	s.put("a.txt", strings.Repeat("old\n", 100_000))
	s.put("b.txt", "other\n")
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if byteRange := r.Header.Get("Range"); byteRange != "" && !strings.HasPrefix(byteRange, "bytes=0-") {
			s.put("a.txt", strings.Repeat("new\n", 100_000))
		}
		server.ServeHTTP(w, r)
	})
	s.expectFailure(s.Load(s.dir).Distinct(), "FAILED_READ_FILE.FILE_NOT_EXIST", s.dir+"/a.txt")
	s.inject(nil)

	local := filepath.Join(t.TempDir(), "f.parquet")
	s.must(s.Range(0, 5000).Write().SingleFile().Parquet(t.Context(), local))
	data, err := os.ReadFile(local)
	s.must(err)
	s.put("short.parquet", string(data[:len(data)/2]))
	s.put("corrupt.parquet", "PAR1"+strings.Repeat("\xff", 100)+string(data[104:]))
	for _, name := range []string{"/short.parquet", "/corrupt.parquet"} {
		s.expectFailure(s.Load(s.dir+name), "FAILED_READ_FILE", s.dir+name)
	}
}

func TestCredentialsStayOutOfErrors(t *testing.T) {
	s := newSite(t)
	s.put("a.csv", "v\n1\n")
	_, err := s.SQL(t.Context(), "SELECT * FROM 's3://id:"+testSecret+"/x@iskra-test/a.csv'")
	s.expectError(err, sparkerr.NotSupported, "AWS_ACCESS_KEY_ID")
	s.inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(w, http.StatusForbidden, "AccessDenied", "No entry for "+testSecret)
	})
	s.expectFailure(s.Load(s.dir), "FAILED_READ_FILE", "AccessDenied")
	s.inject(nil)
	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret+"-wrong")
	s.expectFailure(s.Load(s.dir), "FAILED_READ_FILE", "SignatureDoesNotMatch")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	s.expectFailure(s.Load(s.dir), "FAILED_READ_FILE", "no AWS credentials")
	s.must(s.Set(t.Context(), settingPrefix+"aws.credentials.provider", "AnonymousAWSCredentialsProvider"))
	s.expectFailure(s.Load(s.dir), "FAILED_READ_FILE", "AccessDenied")
	for name, value := range map[string]string{"aws.credentials.provider": "", "access.key": testKey, "secret.key": testSecret} {
		s.must(s.Set(t.Context(), settingPrefix+name, value))
	}
	s.expect(s.Load(s.dir), "{1}")
}

func TestAFileIsReadWithoutTheRightToList(t *testing.T) {
	s := newSite(t)
	s.put("a.csv", "v\n1\n")
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/a.csv") {
			server.ServeHTTP(w, r)
		} else {
			refuse(w, http.StatusForbidden, "AccessDenied", "No")
		}
	})
	s.expect(s.Load(s.dir+"/a.csv"), "{1}")
	s.expectFailure(s.Load(s.dir+"/*.csv"), "FAILED_READ_FILE", "AccessDenied")
}

func TestALargeFileIsUploadedInParts(t *testing.T) {
	s := newSite(t)
	var parts atomic.Int64
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesData(r) && r.URL.Query().Has("partNumber") && parts.Add(1) == 1 {
			refuse(w, http.StatusInternalServerError, "InternalError", "Again")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	s.must(s.Range(0, 20_000).SelectExpr("lpad(id, 1000, '0')").Write().SingleFile().Save(t.Context(), s.dir+"/a.txt"))
	s.expect(s.Load(s.dir).SelectExpr("count(*)", "sum(int(value))"), "{20000, 199990000}")
	if parts.Load() != 3 {
		t.Errorf("two parts and one failure take %d requests", parts.Load())
	}
}

func TestABucketInAnotherRegionIsFound(t *testing.T) {
	s := newSite(t)
	s.put("a.csv", "v\n1\n")
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect", "Elsewhere")
	})
	s.expect(s.Load(s.dir), "{1}")
}

func TestAUnionOfReadsMakesAsFewRequestsAsAGlob(t *testing.T) {
	s := newSite(t)
	s.must(s.Range(0, 60).Write().Option("maxRecordsPerFile", 1).Parquet(t.Context(), s.dir))
	var frames []iskra.DataFrame
	for _, e := range s.objects(s.dir)[1:] {
		frames = append(frames, s.Read().Parquet(e.Path))
	}
	for _, df := range []iskra.DataFrame{iskra.Union(frames...), s.Read().Parquet(s.dir + "/*.parquet")} {
		s.requests.Store(0)
		s.expect(df.SelectExpr("sum(id)"), "{1770}")
		if s.requests.Load() > 66 {
			t.Errorf("60 tiny files take %d requests", s.requests.Load())
		}
	}
}
