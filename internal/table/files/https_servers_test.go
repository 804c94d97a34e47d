//go:build cgo

package files_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// webRows makes files of more than two blocks.
const webRows = 150_000

// webFiles returns files by name. Each version has its own number in the column v, and files of the same sizes.
func webFiles(t *testing.T, s *iskra.Session, version int, names ...string) map[string][]byte {
	dir, files := t.TempDir(), map[string][]byte{}
	df := s.Range(0, webRows).SelectExpr("id", fmt.Sprint(version, " v"), "sha2(string(id), 256) text")
	for _, name := range names {
		w := df.Write().SingleFile()
		if path.Ext(name) != ".gz" {
			w = w.Option("compression", "none")
		}
		must(t, w.Save(t.Context(), dir+"/"+name))
		data, err := os.ReadFile(dir + "/" + name)
		must(t, err)
		files[name] = data
	}
	return files
}

func webSummary(df iskra.DataFrame) iskra.DataFrame {
	return df.SelectExpr("count_if(text = sha2(string(id), 256)) n", "sum(id) ids", "sum(v) v")
}

func wantWebSummary(version int) string {
	return fmt.Sprintf("n:bigint,ids:bigint,v:bigint {%d, %d, %d}", webRows, webRows*(webRows-1)/2, webRows*version)
}

func gzipStored(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

// webAnswer is one request for a file. turn counts those for its URL, from 1.
type webAnswer struct {
	http.ResponseWriter
	r    *http.Request
	data []byte
	turn int64
}

var longAgo = time.Unix(1e9, 0)

// send answers by the RFCs, with more headers as name and value.
func (a webAnswer) send(data []byte, headers ...string) {
	for i := 0; i < len(headers); i += 2 {
		a.Header().Set(headers[i], headers[i+1])
	}
	date, _ := http.ParseTime(a.Header().Get("Last-Modified"))
	http.ServeContent(a, a.r, "", date, bytes.NewReader(data))
}

// sendRange answers a request for a range with the one that change makes of it.
func (a webAnswer) sendRange(change func(first, last int) (int, int)) {
	var first, last int
	if _, err := fmt.Sscanf(a.r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
		first, last = change(first, last)
		a.r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, last))
	}
	a.send(a.data, "ETag", `"1"`)
}

// serveFile returns the URL of a file whose requests go to handle.
func serveFile(t *testing.T, name string, data []byte, handle func(webAnswer)) string {
	var turns atomic.Int64
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		handle(webAnswer{w, r, data, turns.Add(1)})
	}) + "/" + name
}

var webServers = map[string]func(webAnswer){
	"stores it encoded": func(a webAnswer) { a.send(gzipStored(a.data), "ETag", `"1"`, "Content-Encoding", "gzip") },
	"encodes later answers": func(a webAnswer) {
		if a.turn > 2 {
			a.data = gzipStored(a.data)
			a.Header().Set("Content-Encoding", "x-gzip")
		}
		a.send(a.data, "ETag", `"1"`)
	},
	"encodes twice": func(a webAnswer) {
		a.Header().Set("Content-Encoding", "gzip, deflate")
		w, _ := zlib.NewWriterLevel(a, zlib.NoCompression)
		_, _ = w.Write(gzipStored(a.data))
		w.Close()
	},
	"drops later ranges": func(a webAnswer) {
		if a.turn > 2 {
			a.r.Header.Del("Range")
		}
		a.send(a.data, "ETag", `"1"`)
	},
	"refuses ranges": func(a webAnswer) {
		if a.r.Header.Get("Range") != "" {
			a.WriteHeader(http.StatusNotImplemented)
		} else {
			a.send(a.data)
		}
	},
	"sends short ranges": func(a webAnswer) {
		a.sendRange(func(first, last int) (int, int) { return first, min(last, first+100_000) })
	},
	"sends whole blocks": func(a webAnswer) {
		a.sendRange(func(first, last int) (int, int) { return first &^ 0xffff, last | 0xffff })
	},
	"sends another range": func(a webAnswer) { a.sendRange(func(int, int) (int, int) { return 0, 9 }) },
	"has several ETags":   func(a webAnswer) { a.send(a.data, "ETag", fmt.Sprintf(`"%d"`, a.turn/3)) },
	"has several dates": func(a webAnswer) {
		a.send(a.data, "Last-Modified", longAgo.Add(time.Duration(a.turn%3)*time.Hour).UTC().Format(http.TimeFormat))
	},
	"has a weak ETag": func(a webAnswer) { a.send(a.data, "ETag", `W/"1"`) },
	"gives no length": func(a webAnswer) {
		a.ResponseWriter.(http.Flusher).Flush()
		_, _ = a.Write(a.data)
	},
}

func TestHTTPSServersOfEveryHabit(t *testing.T) {
	s := open(t)
	files := webFiles(t, s, 1, "a.csv", "a.json.gz", "a.parquet")
	for habit, handle := range webServers {
		for name, data := range files {
			t.Run(habit+"/"+name, func(t *testing.T) {
				expect(t, webSummary(s.Load(serveFile(t, name, data, handle))), wantWebSummary(1))
			})
		}
	}
	t.Run("calls a.gz encoded", func(t *testing.T) {
		address := serveFile(t, "a.json.gz", files["a.json.gz"], func(a webAnswer) {
			if strings.Contains(a.r.Header.Get("Accept-Encoding"), "gzip") {
				a.send(a.data, "ETag", `"1"`, "Content-Encoding", "gzip")
			} else if plain, err := gzip.NewReader(bytes.NewReader(a.data)); err == nil {
				_, _ = io.Copy(a, plain)
			}
		})
		expect(t, webSummary(s.Load(address)), wantWebSummary(1))
	})
}

func TestHTTPSNeverMixesVersions(t *testing.T) {
	s := open(t)
	old, changed := webFiles(t, s, 1, "a.csv", "a.parquet"), webFiles(t, s, 2, "a.csv", "a.parquet")
	for name := range old {
		if len(old[name]) != len(changed[name]) {
			t.Fatalf("the sizes of %s tell its versions apart", name)
		}
		for validator, header := range map[string]func(version int) []string{
			"strong":      func(version int) []string { return []string{"ETag", fmt.Sprintf(`"%d"`, version)} },
			"weak":        func(int) []string { return []string{"ETag", `W/"1"`} },
			"this second": func(int) []string { return []string{"Last-Modified", "Sun, 09 Sep 2001 01:46:40 GMT"} },
		} {
			for _, from := range []int64{2, 3, 5} {
				t.Run(fmt.Sprint(name, "/", validator, from), func(t *testing.T) {
					address := serveFile(t, name, nil, func(a webAnswer) {
						a.Header().Set("Date", longAgo.UTC().Format(http.TimeFormat))
						if a.turn < from {
							a.send(old[name], header(1)...)
						} else {
							a.send(changed[name], header(2)...)
						}
					})
					got, err := content(t, webSummary(s.Load(address)))
					if validator == "strong" && from > 2 {
						expectError(t, err, "FAILED_READ_FILE.FILE_NOT_EXIST", name)
					} else if got != wantWebSummary(1) && got != wantWebSummary(2) {
						t.Errorf("got %s (error: %v)", got, err)
					}
				})
			}
		}
	}
}

func TestHTTPSRefusesWhatIsNotTheWholeFile(t *testing.T) {
	s, data := open(t), []byte(strings.Repeat("line\n", 1000))
	load := func(handle func(webAnswer)) iskra.DataFrame { return s.Load(serveFile(t, "a.txt", data, handle)) }
	expectFailure(t, load(func(a webAnswer) { a.send(data, "Content-Encoding", "br") }),
		sparkerr.NotSupported, "Encoding br")
	expectFailure(t, load(func(a webAnswer) { a.send(gzipStored(data)[:4000], "Content-Encoding", "gzip") }),
		"FAILED_READ_FILE.NO_HINT", "damaged")
	expectFailure(t, load(func(a webAnswer) {
		if a.turn == 1 {
			a.send(data)
		} else if conn, _, err := a.ResponseWriter.(http.Hijacker).Hijack(); err == nil {
			fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s", data[:500])
			conn.Close()
		}
	}), "FAILED_READ_FILE.NO_HINT", "500 of 5000")
}
