//go:build cgo

package files_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
)

// loader returns a function that loads a file's content, and reports whether it was taken.
func loader(f *testing.F, name string) (*iskra.Session, func(*testing.T, []byte) (iskra.DataFrame, bool)) {
	s, err := iskra.Open(f.Context(), iskra.Remote(""), iskra.Threads(1))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { s.Close() })
	path := filepath.Join(f.TempDir(), name)
	return s, func(t *testing.T, data []byte) (iskra.DataFrame, bool) {
		must(t, os.WriteFile(path, data, 0o666))
		df := s.Load(path)
		_, err := df.Schema(t.Context())
		return df, fuzztest.Accepted(t, err)
	}
}

// FuzzLoadCSV checks that what detection settles on holds for the whole file.
func FuzzLoadCSV(f *testing.F) {
	_, load := loader(f, "data.csv")
	misshapen := regexp.MustCompile(`: a quote |is missing: the record|is one too many`)
	fuzztest.Text(f, []string{
		"id,name,day\n1,\"a,\"\"b\"\"\nc\",2044-02-29\n2,,2044-03-01\n",
		"\ufeffSales\n\nsum;when;ok\r\n1.234,5;31.01.2044 10:00;true\r\n-7;01.02.2044 11:30;false\r\n",
		"2043\t2044\n007\t1e3\nNA\t5%\n", "a|b\n«1|x\n»", "a,b\n1,\"«x»", "a\n«\n»1", "a,b\n«9»,1",
	}, func(t *testing.T, text string) {
		if df, ok := load(t, []byte(text)); ok {
			if err := df.Write().Format("noop").Save(t.Context(), "unused"); !fuzztest.Accepted(t, err) &&
				!misshapen.MatchString(err.Error()) {
				t.Errorf("the file has a schema, but its rows do not fit that: %v", err)
			}
		}
	})
}

// FuzzParquetFooter stops at the schema, since DuckDB reads the rest.
func FuzzParquetFooter(f *testing.F) {
	s, load := loader(f, "data.parquet")
	dir := filepath.Join(f.TempDir(), "sample")
	sample := s.Range(0, 0).SelectExpr("array(named_struct('d', 1.5, 't', timestamp'2044-02-29')) AS a", "map('k', 1Y) AS m")
	if err := sample.Write().Parquet(f.Context(), dir); err != nil {
		f.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	file, err := os.ReadFile(paths[0])
	if err != nil {
		f.Fatal(err)
	}
	end := len(file) - 8
	f.Add(file[end-int(binary.LittleEndian.Uint32(file[end:])) : end])
	// An unknown field of nested lists, of nested structs, and of a long map; then a long string.
	f.Add(append([]byte{0xf9}, slices.Repeat([]byte{0x19}, 1<<12)...))
	f.Add(slices.Repeat([]byte{0xfc}, 1<<12))
	f.Add([]byte("\xfb\xff\xff\xff\xff\x07\x11"))
	f.Add([]byte("\x29\x1c\x48\xff\xff\xff\xff\x07"))
	f.Fuzz(func(t *testing.T, footer []byte) {
		file := binary.LittleEndian.AppendUint32(append([]byte("PAR1"), footer...), uint32(len(footer)))
		fuzztest.Bounded(t, len(file), func() { load(t, append(file, "PAR1"...)) })
	})
}

func TestDeepFooterIsRefused(t *testing.T) {
	for _, level := range []string{"\x19", "\x1a", "\xfc"} {
		// Without a limit, this many levels of lists, sets or structs overflow the stack.
		footer := "\xf9" + strings.Repeat(level, 20<<20)
		if level == "\xfc" {
			footer = footer[1:]
		}
		file := string(binary.LittleEndian.AppendUint32([]byte("PAR1"+footer), uint32(len(footer)))) + "PAR1"
		expectFailure(t, open(t).Load(folder(t, "deep.parquet", file)), "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER")
	}
}
