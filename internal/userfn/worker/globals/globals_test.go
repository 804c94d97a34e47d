package globals

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestStale(t *testing.T) {
	for _, c := range []struct{ name, function, declarations, main, want string }{
		{"assigned", "table[s]", "var table map[string]int", "table = map[string]int{}", "table"},
		{"entry added", "table[s]", "var table = map[string]int{}", `table["a"]++`, "table"},
		{"through helpers", "get(s)", "var n int; func get(string) int { return n }; func load() { n = 1 }", "load()", "n"},
		{"by address", "c.N", "var c struct{ N int }", "json.Unmarshal(nil, &c)", "c"},
		{"passed on", "table[s]",
			"var table = map[string]int{}; func a(m map[string]int) { b(m) }; func b(m map[string]int) { clear(m) }", "a(table)", "table"},
		{"method", "c.n", "type T struct{ n int }; var c T; func (t *T) load() { t.n = 1 }", "c.load()", "c"},
		{"interface", "i.get()",
			"type T int; var i interface{ get() int } = T(0); var n int; func (T) get() int { return n }", "n = 1", "n"},
		{"atomic", "int(n.Load())", "var n atomic.Int64", "n.Store(1)", "n"},
		{"flag", "*n", `var n = flag.Int("n", 0, "")`, "flag.Parse()", "n"},
		{"flag in init", "n", `var n int; func init() { flag.IntVar(&n, "n", 0, "") }`, "flag.Parse()", "n"},
		{"in a callback", "n", "var n int; var command = cli.Command{Run: func() { n = 1 }}", "command.Execute()", "n"},
		{"other package", "config.Get()", "", "config.Limit = 1", "Limit"},

		{"filled by init", "table[s]", "var table map[string]int; func init() { load() }; func load() { table = nil }", "", ""},
		{"only read", "table[s]", "var table = map[string]int{}; func show(m map[string]int) { m = nil }",
			"show(table); fmt.Println(table)", ""},
		{"own cache", "get()", "var n int; var once sync.Once; func get() int { once.Do(func() { n = 1 }); return n }", "get()", ""},
		{"shadowed", "n", "var n = 1", "n := 2; n++", ""},
		{"not used", "0", "var n int", "n = 1", ""},
		{"copy changed", "c.n", "type T struct{ n int }; var c T; func (t T) with() T { t.n = 1; return t }", "c.with()", ""},
		{"exempt", "n", "var n int //iskra:perprocess", "n = 1", ""},
	} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"go.mod":           {Data: []byte("module example.com/app\n")},
			"config/config.go": {Data: []byte("package config\nvar Limit int\nfunc Get() int { return Limit }\n")},
			"main.go": {Data: []byte(`package main
import ("encoding/json"; "flag"; "fmt"; "sync"; "sync/atomic"; "example.com/app/config"; "example.com/cli"; "github.com/iskra-data/iskra/udf")
var f = udf.Of1(func(s string) int { return ` + c.function + " })\n" + c.declarations + "\nfunc main() { " + c.main + "\nf.Call() }\n")},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Chdir(filepath.Join(dir, "config"))
		for _, file := range []string{filepath.Join(dir, "main.go"), "example.com/app/main.go"} {
			if got, _ := Load(file).Stale(file, 3); got.Variable != c.want {
				t.Errorf("%s, as %s: got %+v, want %q", c.name, file, got, c.want)
			}
		}
	}
}

func TestNoSource(t *testing.T) {
	if p := Load("example.com/elsewhere/main.go"); p != nil {
		t.Errorf("found %d files", len(p.files))
	}
}
