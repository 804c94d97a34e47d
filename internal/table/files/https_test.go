//go:build cgo

package files_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-data/iskra/sparkerr"
)

// serve starts an https server that the default transport trusts, and returns its URL.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server, usual := httptest.NewTLSServer(handler), http.DefaultTransport
	http.DefaultTransport = server.Client().Transport
	t.Cleanup(func() {
		http.DefaultTransport = usual
		server.Close()
	})
	return server.URL
}

func TestHTTPS(t *testing.T) {
	s, dir := open(t), folder(t, "a b.csv", "id\n"+strings.Repeat("3\n", 200_000), "empty.txt", "")
	must(t, s.Range(0, 200_000).SelectExpr("3L id", "rand(1) other").Write().SingleFile().Parquet(t.Context(), dir+"/a.parquet"))
	var requests atomic.Int64
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		how, name, _ := strings.Cut(r.URL.Path[1:], "/")
		switch {
		case requests.Add(1) == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method != http.MethodGet || r.URL.RawQuery != "signature=x*y" || r.Referer() != "":
			w.WriteHeader(http.StatusForbidden)
		case how == "moved":
			http.Redirect(w, r, "/ranges/"+name+"?"+r.URL.RawQuery, http.StatusFound)
		case how == "whole":
			data, _ := os.ReadFile(dir + "/" + name)
			_, _ = w.Write(data)
		default:
			http.ServeFile(w, r, dir+"/"+name)
		}
	})
	for _, how := range []string{"ranges", "whole", "moved"} {
		for _, name := range []string{"a%20b.csv", "a.parquet"} {
			expect(t, s.Load(site+"/"+how+"/"+name+"?signature=x*y").SelectExpr("sum(id) n"), "n:bigint {600000}")
		}
		expect(t, s.Load(site+"/"+how+"/empty.txt?signature=x*y"), "value:string")
	}
	expectFailure(t, s.Load(site+"/ranges/none.csv?signature=x*y"), "PATH_NOT_FOUND", "none.csv")
	expectError(t, s.Range(0, 1).Write().Parquet(t.Context(), site+"/out"), sparkerr.NotSupported, "https")

	df := s.Load(site + "/ranges/a.parquet?signature=x*y")
	expect(t, df.SelectExpr("count(*) n"), "n:bigint {200000}")
	must(t, os.Chtimes(dir+"/a.parquet", time.Time{}, time.Now().Add(time.Hour)))
	expectFailure(t, df, "FAILED_READ_FILE.FILE_NOT_EXIST", "a.parquet")
}

func TestTheSecretsOfAURLDoNotShow(t *testing.T) {
	s := open(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2" || r.URL.Path == "/denied.csv":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/loop.csv":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case r.URL.Path == "/missing.csv":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, "a,b\n1,2\n")
		}
	})
	for _, name := range []string{"good.csv", "denied.csv", "loop.csv", "missing.csv", "bad.parquet", "unknown", "%zz.csv"} {
		address := strings.Replace(site, "://", "://me:hunter2@", 1) + "/" + name + "?token=hunter2"
		plan, err := s.Load(address).SelectExpr("*", "input_file_name()").ExplainExtended(t.Context())
		_, inSQL := s.SQL(t.Context(), "SELECT nothing FROM '"+address+"'")
		if shown := fmt.Sprint(plan, err, inSQL); strings.Contains(shown, "hunter2") ||
			(err == nil) != (name == "good.csv") || inSQL == nil {
			t.Errorf("%s gives %s", name, shown)
		}
	}
}

func TestS3WithoutItsImportNamesIt(t *testing.T) {
	expectFailure(t, open(t).Load("s3a://bucket/a.csv"), sparkerr.NotSupported, `import _ "github.com/iskra-data/iskra/s3"`)
}
