//go:build cgo

package objects_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// ignoring makes the server one that passes over a header in requests with the given method.
func (s *site) ignoring(method, header string) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == method && r.Header.Get(header) != "" {
			r.Header.Del(header)
			if err := amazon.sign(r); err != nil {
				s.Error(err)
			}
		}
		server.ServeHTTP(w, r)
	}
}

func TestAStoreWithoutConditionalWritesIsRefused(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Match"} {
		for _, status := range []int{http.StatusOK, http.StatusNotImplemented, http.StatusPreconditionFailed} {
			if status == http.StatusPreconditionFailed && header == "If-None-Match" {
				continue // to a writer, that is a lease which another holds
			}
			s := newSite(t, amazon)
			s.put("t/a.csv", "1")
			s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if status != http.StatusOK && r.Method == http.MethodPut && r.Header.Get(header) != "" {
					refuse(w, r, status, "Refused", "No")
				} else {
					s.ignoring(http.MethodPut, header)(w, r, server)
				}
			})
			w := s.Range(2, 3).Write()
			var writers sync.WaitGroup
			for range 2 {
				writers.Go(func() {
					s.ExpectError(w.Mode(iskra.Append).CSV(t.Context(), s.dir+"/t"), sparkerr.NotSupported, header)
				})
			}
			writers.Wait()
			s.ExpectError(w.CSV(t.Context(), s.dir+"/new"), sparkerr.NotSupported, header)
			s.ExpectError(w.SingleFile().Save(t.Context(), s.dir+"/b.csv"), sparkerr.NotSupported, header)
			if left := s.objects(s.dir); len(left) != 1 {
				t.Errorf("the refused writes leave %v", left)
			}
			// These need no condition.
			s.Must(w.Mode(iskra.Overwrite).SingleFile().Save(t.Context(), s.dir+"/b.csv"))
			s.Expect(s.Read().CSV(s.dir+"/t"), "{1}")
		}
	}
}

func TestConditionsAreCheckedForUploadsInParts(t *testing.T) {
	s := newSite(t, amazon)
	s.inject(s.ignoring(http.MethodPost, "If-None-Match"))
	s.Must(s.Range(0, 1).Write().SingleFile().Save(t.Context(), s.dir+"/small.csv"))
	large := s.Range(0, 20_000).SelectExpr("lpad(id, 1000, '0')").Write().SingleFile()
	s.ExpectError(large.Save(t.Context(), s.dir+"/large.txt"), sparkerr.NotSupported, "If-None-Match")
}

func TestConditionsAreCheckedOnce(t *testing.T) {
	s := newSite(t, amazon)
	var checks atomic.Int64
	s.inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasPrefix(r.Header.Get("If-Match"), `"00000000`) {
			checks.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	for _, name := range []string{"/a", "/a", "/b"} {
		s.Must(s.Range(0, 1).Write().Mode(iskra.Append).CSV(t.Context(), s.dir+name))
	}
	if checks.Load() != 1 {
		t.Errorf("three writes check %d times", checks.Load())
	}
}
