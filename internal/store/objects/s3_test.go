//go:build cgo

package objects_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestSettingsReachTheStoreFromGoAndSQL(t *testing.T) {
	s := newSite(t, amazon, iskra.Setting("fs.s3a.access.key", sessiontest.Key))
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	s.Must(s.Set(t.Context(), "spark.hadoop.fs.s3a.endpoint", amazon.endpoint(t)))
	s.Must(s.Set(t.Context(), "fs.s3a.endpoint", s.proxy))
	s.Query("SET fs.s3a.bucket.iskra-test.secret.key=%s", sessiontest.Secret)
	s.Must(s.Range(0, 1).Write().Parquet(t.Context(), s.dir))
	s.Expect(s.Load(s.dir), "{0}")
	if s.requests.Load() == 0 {
		t.Error("the endpoint without the prefix was not asked")
	}
	s.Query("SET fs.s3a.encryption.algorithm=AES256")
	err := s.Range(0, 1).Write().Parquet(t.Context(), s.dir+"2")
	s.ExpectError(err, sparkerr.NotSupported, "fs.s3a.encryption.algorithm")
}

func TestSecretSettingsAndOptionsDoNotShow(t *testing.T) {
	s := newSite(t, amazon, iskra.Setting("fs.s3a.secret.key", sessiontest.Secret), iskra.Setting("fs.s3a.access.key", sessiontest.Key))
	s.put("a.csv", "v\n1\n")
	s.Expect(s.Query("SET fs.s3a.secret.key"), "{fs.s3a.secret.key, *********(redacted)}")
	if got, err := s.Get(t.Context(), "fs.s3a.secret.key"); got != sessiontest.Secret {
		t.Errorf("Get gives %s (error: %v)", got, err)
	}
	shown, err := s.Read().Option("fs.s3a.secret.key", sessiontest.Secret).CSV(s.dir).ExplainExtended(t.Context())
	s.Must(err)
	s.Query("CREATE TABLE t USING csv OPTIONS (fs.s3a.secret.key '%s') LOCATION '%s'", sessiontest.Secret, s.dir)
	for _, text := range []string{
		"SET", "DESCRIBE EXTENDED t", "SHOW TBLPROPERTIES t", "EXPLAIN ANALYZE SELECT * FROM t",
	} {
		rows, err := s.Rows(s.Query("%s", text))
		s.Must(err)
		shown += rows
	}
	for _, option := range []string{
		"fs.s3a.secret.key '%s'", "'fs.s3a.session.token' = '%s'", "`fs.s3a.secret.key`\n\"%s\"",
	} {
		_, err := s.SQL(t.Context(), "CREATE TEMP VIEW v USING csv OPTIONS ("+fmt.Sprintf(option, sessiontest.Secret)+", path)")
		s.ExpectError(err, "PARSE_SYNTAX_ERROR", "***")
	}
	if strings.Contains(shown, sessiontest.Secret) {
		t.Errorf("the secret shows in %s", shown)
	}
}

func TestOptionsReachTheStore(t *testing.T) {
	s := newSite(t, amazon, iskra.Setting("fs.s3a.access.key", sessiontest.Key), iskra.Setting("fs.s3a.secret.key", "wrong"))
	writer := s.Range(0, 1).Write().Mode(iskra.Overwrite).Option("fs.s3a.secret.key", sessiontest.Secret)
	s.Must(writer.Parquet(t.Context(), s.dir))
	own := s.Loader().Option("fs.s3a.secret.key", sessiontest.Secret)
	s.Expect(own.Load(s.dir).Union(own.Load(s.dir)), "{0} {0}")
	// What one read has listed must not answer for another that has other settings.
	s.ExpectFailure(own.Load(s.dir).Union(s.Load(s.dir)), "FAILED_READ_FILE", s.dir)
	err := writer.Option("fs.s3a.encryption.algorithm", "AES256").Parquet(t.Context(), s.dir)
	s.ExpectError(err, sparkerr.NotSupported, "fs.s3a.encryption.algorithm")
	err = writer.Option("fs.defaultFS", s.dir).Parquet(t.Context(), t.TempDir())
	s.ExpectError(err, sparkerr.NotSupported, "fs.defaultFS")
}

func TestCredentialsStayOutOfErrors(t *testing.T) {
	s := newSite(t, amazon)
	s.put("a.csv", "v\n1\n")
	_, err := s.SQL(t.Context(), "SELECT * FROM 's3://id:"+sessiontest.Secret+"/x@iskra-test/a.csv'")
	s.ExpectError(err, sparkerr.NotSupported, "AWS_ACCESS_KEY_ID")
	s.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		refuse(w, r, http.StatusForbidden, "AccessDenied", "No entry for "+sessiontest.Secret)
	})
	s.ExpectFailure(s.Load(s.dir), "FAILED_READ_FILE", "AccessDenied")
	s.inject(nil)
	t.Setenv("AWS_SECRET_ACCESS_KEY", sessiontest.Secret+"-wrong")
	s.ExpectFailure(s.Load(s.dir), "FAILED_READ_FILE", "SignatureDoesNotMatch")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	s.ExpectFailure(s.Load(s.dir), "FAILED_READ_FILE", "no AWS credentials")
	s.Must(s.Set(t.Context(), "spark.hadoop.fs.s3a.aws.credentials.provider", "AnonymousAWSCredentialsProvider"))
	s.ExpectFailure(s.Load(s.dir), "FAILED_READ_FILE", "AccessDenied")
	for name, value := range map[string]string{"aws.credentials.provider": "",
		"access.key": sessiontest.Key, "secret.key": sessiontest.Secret} {
		s.Must(s.Set(t.Context(), "spark.hadoop.fs.s3a."+name, value))
	}
	s.Expect(s.Load(s.dir), "{1}")
}

func TestALargeFileIsUploadedInParts(t *testing.T) {
	s := newSite(t, amazon)
	var parts atomic.Int64
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesData(r) && r.URL.Query().Has("partNumber") && parts.Add(1) == 1 {
			refuse(w, r, http.StatusInternalServerError, "InternalError", "Again")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	s.Must(s.Range(0, 20_000).SelectExpr("lpad(id, 1000, '0')").Write().SingleFile().Save(t.Context(), s.dir+"/a.txt"))
	s.Expect(s.Load(s.dir).SelectExpr("count(*)", "sum(int(value))"), "{20000, 199990000}")
	if parts.Load() != 3 {
		t.Errorf("two parts and one failure take %d requests", parts.Load())
	}
}

func TestABucketInAnotherRegionIsFound(t *testing.T) {
	s := newSite(t, amazon)
	s.put("a.csv", "v\n1\n")
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect", "Elsewhere")
	})
	s.Expect(s.Load(s.dir), "{1}")
}

func TestAUnionOfReadsMakesAsFewRequestsAsAGlob(t *testing.T) {
	s := newSite(t, amazon)
	s.Must(s.Range(0, 60).Write().Option("maxRecordsPerFile", 1).Parquet(t.Context(), s.dir))
	var frames []iskra.DataFrame
	for _, e := range s.objects(s.dir)[1:] {
		frames = append(frames, s.Read().Parquet(e.Path))
	}
	for _, df := range []iskra.DataFrame{iskra.Union(frames...), s.Read().Parquet(s.dir + "/*.parquet")} {
		s.requests.Store(0)
		s.Expect(df.SelectExpr("sum(id)"), "{1770}")
		if s.requests.Load() > 66 {
			t.Errorf("60 tiny files take %d requests", s.requests.Load())
		}
	}
}
