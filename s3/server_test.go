//go:build cgo

package s3

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// The credentials that .ci/seaweed takes.
const testKey, testSecret = "iskra-test", "iskra-test-secret"

var endpoint = os.Getenv("ISKRA_TEST_S3")

// TestMain keeps the user's own AWS settings from sending a test anywhere but to its server.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": endpoint,
		"AWS_ACCESS_KEY_ID": testKey, "AWS_SECRET_ACCESS_KEY": testSecret,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull} {
		os.Setenv(name, value)
	}
	leaseTerm = 2 * time.Second
	m.Run()
}

// site is a folder on the test server, and a session that reaches it through a proxy.
type site struct {
	*testing.T
	*iskra.Session
	dir, proxy string
	// direct does not go through the proxy.
	direct *bucket
	// fetched counts the bytes of objects, and requests those of every kind.
	fetched, requests atomic.Int64
	fault             atomic.Pointer[fault]
}

// fault handles a request in the server's place.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

var makeBucket sync.Once

func newSite(t *testing.T, options ...iskra.Option) *site {
	if endpoint == "" && os.Getenv("CI") == "true" {
		t.Fatal("ISKRA_TEST_S3 is not set")
	} else if endpoint == "" {
		t.Skip("set ISKRA_TEST_S3 to the URL of a server that .ci/seaweed has started")
	}
	s := &site{T: t, dir: "s3://iskra-test/" + rand.Text()}
	files, _, err := open(s.dir, nil)
	s.must(err)
	s.direct = files.(*bucket)
	// If it cannot be made and is not there, the test's first request says so.
	makeBucket.Do(func() {
		_, _ = call(t.Context(), s.direct, (*api.Client).CreateBucket, &api.CreateBucketInput{Bucket: &s.direct.name})
	})
	target, err := url.Parse(endpoint)
	s.must(err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodGet && !isListing(r.Request) {
			s.fetched.Add(r.ContentLength)
		}
		return nil
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if f := s.fault.Load(); f != nil && *f != nil {
			(*f)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s.proxy = proxy.URL
	s.Session, err = iskra.Open(t.Context(), options...)
	s.must(err)
	t.Cleanup(func() { s.Close() })
	s.must(s.Set(t.Context(), settingPrefix+"endpoint", s.proxy))
	return s
}

func isListing(r *http.Request) bool { return r.URL.Query().Has("list-type") }

func (s *site) inject(f fault) { s.fault.Store(&f) }

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) query(format string, args ...any) iskra.DataFrame {
	s.Helper()
	df, err := s.SQL(s.Context(), fmt.Sprintf(format, args...))
	s.must(err)
	return df
}

func (s *site) put(name, content string) {
	s.Helper()
	_, err := call(s.Context(), s.direct, (*api.Client).PutObject,
		&api.PutObjectInput{Bucket: &s.direct.name, Key: new(s.direct.key(s.dir + "/" + name)), Body: strings.NewReader(content)})
	s.must(err)
}

// objects returns all that are below a folder.
func (s *site) objects(dir string) (files []store.Entry) {
	s.Helper()
	entries, err := s.direct.List(s.Context(), dir, func(store.Entry) bool { return true })
	s.must(err)
	for _, e := range entries {
		if !e.Dir {
			files = append(files, e)
		}
	}
	return files
}

// rows returns a frame's rows on one line, such as "{1, a} {2, b}".
func (s *site) rows(df iskra.DataFrame) (string, error) {
	rows, err := iskra.Collect[string](s.Context(), df.SelectExpr("CAST(struct(*) AS STRING)"))
	return strings.Join(rows, " "), err
}

func (s *site) expect(df iskra.DataFrame, want string) {
	s.Helper()
	if got, err := s.rows(df); err != nil || got != want {
		s.Errorf("got  %s (error: %v)\nwant %s", got, err, want)
	}
}

func (s *site) expectFailure(df iskra.DataFrame, condition sparkerr.Condition, mention string) {
	s.Helper()
	_, err := s.rows(df)
	s.expectError(err, condition, mention)
}

func (s *site) expectError(err error, condition sparkerr.Condition, mention string) {
	s.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), testSecret) {
		s.Errorf("got the error %v, want %s with %q and no secret", err, condition, mention)
	}
}
