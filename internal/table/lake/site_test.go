//go:build cgo

package lake_test

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/iskra-data/iskra"
	_ "github.com/iskra-data/iskra/iceberg"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	_ "github.com/iskra-data/iskra/s3"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestMain(m *testing.M) {
	sessiontest.IsolateClouds()
	os.Setenv("AWS_REGION", "us-east-1")
	os.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
	if job := os.Getenv(writerVariable); job != "" {
		runWriter(job)
		return
	}
	m.Run()
}

// site is a session and one table, which its SQL calls $t. The word $using stands for USING and the format.
type site struct {
	*testing.T
	*iskra.Session
	format, path, table string
	settings            map[string]string
}

func openSite(t *testing.T, format, path string, settings map[string]string) *site {
	s := &site{T: t, format: format, path: path, table: format + ".`" + path + "`", settings: settings}
	s.Session = s.another()
	return s
}

func localSite(t *testing.T, format string) *site {
	return openSite(t, format, filepath.Join(t.TempDir(), "t"), nil)
}

func eachFormat(t *testing.T, test func(s *site)) {
	for _, format := range []string{"delta", "iceberg"} {
		t.Run(format, func(t *testing.T) { test(localSite(t, format)) })
	}
}

// another returns a session that shares only the files with the site's own.
func (s *site) another() *iskra.Session {
	options := []iskra.Option{iskra.Remote(""), iskra.Threads(3), iskra.Setting("spark.sql.session.timeZone", "UTC"),
		iskra.Setting("spark.sql.warehouse.dir", s.TempDir())}
	for key, value := range s.settings {
		options = append(options, iskra.Setting(key, value))
	}
	session, err := iskra.Open(s.Context(), options...)
	s.must(err)
	s.Cleanup(func() { session.Close() })
	return session
}

// toS3 sends a signed request to the test server. If it does no good, the test's next request says so.
func toS3(t *testing.T, method, path, target, body string) {
	address := sessiontest.Needs(t, "ISKRA_TEST_S3", "the URL of a server that .ci/seaweed has started")
	request, err := http.NewRequestWithContext(t.Context(), method, address+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	request.Header.Set("X-Amz-Content-Sha256", hash)
	if target != "" {
		request.Header.Set("X-Amz-Target", target)
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	}
	keys := aws.Credentials{AccessKeyID: sessiontest.Key, SecretAccessKey: sessiontest.Secret}
	if err := signer.NewSigner().SignHTTP(t.Context(), keys, request, hash, "s3", "us-east-1", time.Now()); err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	t.Logf("%s %s: %s %s", method, target, response.Status, answer)
}

func s3Site(t *testing.T, format string) *site {
	toS3(t, http.MethodPut, "/iskra-lake", "", "")
	return openSite(t, format, "s3://iskra-lake/"+rand.Text(), nil)
}

// restSite has its table in a new namespace of the REST catalog named lake.
func restSite(t *testing.T) *site {
	address := sessiontest.Needs(t, "ISKRA_TEST_ICEBERG", "the URL of the REST catalog that .ci/seaweed has started")
	toS3(t, http.MethodPost, "/", "S3Tables.CreateTableBucket", `{"name": "iskra-tables"}`)
	const key = "spark.sql.catalog.lake"
	s := openSite(t, "iceberg", "", map[string]string{key: "org.apache.iceberg.spark.SparkCatalog", key + ".type": "rest",
		key + ".uri": address, key + ".prefix": "iskra-tables", key + ".rest.sigv4-enabled": "true",
		key + ".rest.signing-name": "s3tables", key + ".rest.signing-region": "us-east-1",
		key + ".s3.endpoint": os.Getenv("ISKRA_TEST_S3"), key + ".s3.path-style-access": "true"})
	namespace := "lake.n" + strings.ToLower(rand.Text())
	s.run("CREATE NAMESPACE " + namespace)
	s.table, s.path = namespace+".t", namespace+".t"
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) expand(text string) string {
	return strings.NewReplacer("$t", s.table, "$using", "USING "+s.format, "$path", s.path).Replace(text)
}

func (s *site) sql(text string) iskra.DataFrame {
	s.Helper()
	df, err := s.SQL(s.Context(), s.expand(text))
	s.must(err)
	return df
}

func (s *site) run(statements ...string) {
	s.Helper()
	for _, text := range statements {
		s.sql(text)
	}
}

// text returns a frame's rows, sorted, such as "1, a; 2, b".
func (s *site) text(df iskra.DataFrame) (string, error) {
	rows, err := iskra.Collect[struct{ Text string }](s.Context(), df.SelectExpr("CAST(struct(*) AS STRING) AS text"))
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.Text[1 : len(row.Text)-1]
	}
	slices.Sort(texts)
	return strings.Join(texts, "; "), err
}

func (s *site) value(query string) string {
	s.Helper()
	text, err := s.text(s.sql(query))
	s.must(err)
	return text
}

func (s *site) expectRows(df iskra.DataFrame, want string) {
	s.Helper()
	if got, err := s.text(df); err != nil || got != want {
		s.Errorf("got  %.500s (error: %v)\nwant %.500s", got, err, want)
	}
}

func (s *site) expect(query, want string) {
	s.Helper()
	s.expectRows(s.sql(query), want)
}

// expectSame compares two queries that may have many rows.
func (s *site) expectSame(got, want string) {
	s.Helper()
	const summary = "SELECT count(*), sum(hash(to_json(struct(*)))) FROM (%s)"
	s.expect(fmt.Sprintf(summary, got), s.value(fmt.Sprintf(summary, want)))
}

func (s *site) expectError(err error, condition sparkerr.Condition, mention string) {
	s.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), mention) {
		s.Errorf("got the error %v, want %s with %q", err, condition, mention)
	}
}

func (s *site) expectFailure(statement string, condition sparkerr.Condition, mention string) {
	s.Helper()
	df, err := s.SQL(s.Context(), s.expand(statement))
	if err == nil {
		_, err = s.text(df)
	}
	s.expectError(err, condition, mention)
}

// either returns the condition that the site's format has for an error.
func (s *site) either(delta, iceberg sparkerr.Condition) sparkerr.Condition {
	if s.format == "delta" {
		return delta
	}
	return iceberg
}

// version returns what VERSION AS OF takes for the table as it is now.
func (s *site) version() string {
	s.Helper()
	switch {
	case s.format == "delta":
		return s.value("SELECT max(version) FROM " + s.history())
	case s.path == s.table:
		return s.value("SELECT snapshot_id FROM $t.refs WHERE name = 'main'")
	}
	return s.value("SELECT snapshot_id FROM iceberg.`$path#refs` WHERE name = 'main'")
}

// history returns the name of a view that has a Delta table's.
func (s *site) history() string {
	s.Helper()
	s.must(s.sql("DESCRIBE HISTORY $t").CreateOrReplaceTempView(s.Context(), "history"))
	return "history"
}

// files returns those of the table's folder that match a pattern.
func (s *site) files(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.path, pattern))
	s.must(err)
	return found
}
