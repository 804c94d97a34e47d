//go:build cgo

package files_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/files"
)

var writeID = regexp.MustCompile(`part-00000-[-0-9a-f]{36}-`)

// tree returns the files below dir, without the IDs in their names.
func tree(t *testing.T, dir string) string {
	var names []string
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			names = append(names, writeID.ReplaceAllString(filepath.ToSlash(path[len(dir)+1:]), ""))
		}
		return err
	}))
	return strings.Join(names, " ")
}

func TestEveryTypeSurvives(t *testing.T) {
	const flat = `SELECT true b, 1Y y, 2S s, 3 i, 4L l, 1.5F f, double('NaN') d, 1.25 small, 12345678901234567890123.456 large, 'a,"b" é\\' text,
		date'0001-01-02' day, timestamp'1500-02-03 04:05:06.789' ts, timestamp_ntz'2024-02-03 04:05:06' ntz, interval '1-2' year to month ym, interval '1' day dt`
	const nested = `, x'41' bin, null nothing, array(1, null) a, map('k', named_struct('At', timestamp'2020-01-01 00:00:00.000001')) m,
		named_struct('x y', array(named_struct('z', 1), null), 'n', cast(null AS struct<q:int>)) st`
	s := open(t)
	must(t, s.Set(t.Context(), "spark.sql.session.timeZone", "Asia/Kolkata"))
	for format, text := range map[string]string{"parquet": flat + nested, "csv": strings.Replace(flat, "1500", "1950", 1)} {
		df, path := query(t, s, text), filepath.Join(t.TempDir(), "out")
		want, err := content(t, df)
		must(t, err)
		must(t, df.Write().Format(format).Option("compression", "gzip").Save(t.Context(), path))
		read := s.Read().Format(format)
		if schema, _ := df.Schema(t.Context()); format == "csv" {
			read = read.Schema(schema)
		}
		expect(t, read.Load(path), want)
	}
}

func TestOlderNamesOfCompressions(t *testing.T) {
	const hadoop = "org.apache.hadoop.io.compress."
	s := open(t)
	for _, c := range []struct{ format, option, value, ending string }{
		{"csv", "codec", "gzip", ".csv.gz"},
		{"json", "codec", "gzip", ".json"},
		{"csv", "codec", hadoop + "GzipCodec", ".csv.gz"},
		{"json", "compression", hadoop + "BZip2Codec", ".json.bz2"},
		{"json", "compression", hadoop + "DefaultCodec", ".json.deflate"},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		must(t, query(t, s, "SELECT 1 n").Write().Format(c.format).Option(c.option, c.value).Save(t.Context(), dir))
		if got, want := tree(t, filepath.Dir(dir)), "out/_SUCCESS out/c000"+c.ending; got != want {
			t.Errorf("%v: got %s, want %s", c, got, want)
		}
		expect(t, s.Read().Format(c.format).SchemaDDL("n int").Load(dir), "n:int {1}")
	}
}

func TestLayout(t *testing.T) {
	s, ctx := open(t), t.Context()
	for format, ending := range map[string]string{"parquet": ".snappy.parquet", "csv": ".csv", "text": ".txt"} {
		df := query(t, s, "SELECT * FROM VALUES ('1', '../x'), ('2', ''), ('3', null), ('4', null) t(value, p)")
		dir := filepath.Join(t.TempDir(), "out")
		must(t, df.Write().Format(format).PartitionBy("p").Option("maxRecordsPerFile", 2).Save(ctx, dir))
		want := fmt.Sprintf("out/_SUCCESS out/p=..%%2Fx/c000%[1]s "+
			"out/p=__HIVE_DEFAULT_PARTITION__/c000%[1]s out/p=__HIVE_DEFAULT_PARTITION__/c001%[1]s", ending)
		if got := tree(t, filepath.Dir(dir)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		read := s.Read().Format(format).SchemaDDL("value string")
		expect(t, read.Load(dir), "value:string,p:string {1, ../x} {2, null} {3, null} {4, null}")
		none := query(t, s, "SELECT 'x' value WHERE false")
		must(t, none.Write().Format(format).Mode(iskra.Overwrite).Option("maxRecordsPerFile", 2).Save(ctx, dir))
		if got := tree(t, dir); got != "_SUCCESS c000"+ending {
			t.Errorf("no rows give %s", got)
		}
	}
}

func TestRowsThatThreadsEncodeStayInOrder(t *testing.T) {
	s := open(t)
	df := query(t, s, "SELECT 'row ' || id AS value, int(id) AS n, id / 8.0 AS part FROM range(5000)")
	want, err := iskra.Collect[string](t.Context(), df.SelectExpr("string(struct(*))"))
	must(t, err)
	for _, format := range []string{"csv", "json", "avro"} {
		dir := filepath.Join(t.TempDir(), "out")
		must(t, df.Write().Format(format).Option("maxRecordsPerFile", 3000).Save(t.Context(), dir))
		schema, _ := df.Schema(t.Context())
		got, err := iskra.Collect[string](t.Context(), s.Read().Format(format).Schema(schema).Load(dir).SelectExpr("string(struct(*))"))
		must(t, err)
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %d rows that are not those written", format, len(got))
		}
	}
}

func TestSaveModes(t *testing.T) {
	s, ctx, path := open(t), t.Context(), filepath.Join(t.TempDir(), "out")
	sum := func(want int) {
		t.Helper()
		expect(t, s.Load(path).SelectExpr("sum(id) n"), fmt.Sprintf("n:bigint {%d}", want))
	}
	must(t, s.Range(1, 2).Write().SingleFile().Parquet(ctx, path))
	expectError(t, s.Range(2, 3).Write().Parquet(ctx, path), "PATH_ALREADY_EXISTS")
	expectError(t, s.Range(2, 3).Write().Mode(iskra.Append).Parquet(ctx, path), "PATH_ALREADY_EXISTS")
	must(t, s.Range(2, 3).Write().Mode(iskra.Ignore).Parquet(ctx, path))
	sum(1)
	for _, want := range []int{10, 100} {
		must(t, s.Load(path).SelectExpr("id * 10 id").Write().Mode(iskra.Overwrite).Parquet(ctx, path))
		sum(want)
	}
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			if err := s.Range(1, 2).Write().Mode(iskra.Append).Parquet(ctx, path); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	sum(104)
	expectError(t, s.Range(0, 5000).SelectExpr("1 div (id - 4000) id").Write().Mode(iskra.Overwrite).Parquet(ctx, path), "DIVIDE_BY_ZERO")
	sum(104)
	if got := tree(t, filepath.Dir(path)); got != "out/_SUCCESS"+strings.Repeat(" out/c000.snappy.parquet", 5) {
		t.Errorf("the folder has %s", got)
	}
}

func TestOverwriteStaysInsideItsTarget(t *testing.T) {
	s, dir := open(t), folder(t, "other/keep.csv", "1", "out/p=0/old.csv", "1")
	if os.Symlink(dir+"/other", dir+"/out/p=1") != nil {
		t.Skip("symbolic links cannot be made here")
	}
	write := func(p int) error {
		return query(t, s, fmt.Sprintf("SELECT 2 v, %d p", p)).Write().Mode(iskra.Overwrite).PartitionBy("p").CSV(t.Context(), dir+"/out")
	}
	expectError(t, write(1), "TASK_WRITE_FAILED", "p=1")
	must(t, write(2))
	if got := tree(t, dir); got != "other/keep.csv out/_SUCCESS out/p=2/c000.csv" {
		t.Errorf("the folder has %s", got)
	}
}

// failing fails one change to the file system. If its process is to seem killed, so do all
// later ones, and the staging folder stays. Like an object store, it cannot publish a folder.
type failing struct {
	store.FS
	steps  int
	killed bool
}

func (f *failing) step() error {
	f.steps--
	if f.steps == -1 || f.steps < 0 && f.killed {
		return errors.New("stopped")
	}
	return nil
}

func (f *failing) Stage(ctx context.Context, target string, inside bool, tempDir string) (string, func(), error) {
	dir, done, err := f.FS.Stage(ctx, target, inside, tempDir)
	return dir, func() {
		done()
		if f.steps < 0 && f.killed {
			_ = os.Mkdir(dir, 0o777)
			_ = os.WriteFile(dir+"/0", []byte("9"), 0o666)
		}
	}, err
}

func (f *failing) Publish(ctx context.Context, local, path string, replace bool) error {
	if info, err := os.Stat(local); err == nil && info.IsDir() {
		return errors.ErrUnsupported
	}
	if err := f.step(); err != nil {
		return err
	}
	return f.FS.Publish(ctx, local, path, replace)
}

func (f *failing) Remove(ctx context.Context, root string, files []string) (err error) {
	for i := 0; i < len(files) && err == nil; i++ {
		if err = f.step(); err == nil {
			err = f.FS.Remove(ctx, root, files[i:i+1])
		}
	}
	return err
}

func TestAStoppedWriteLeavesOldRowsOrNew(t *testing.T) {
	const columns, old = "v:int,p:int ", "{1, 1} {1, 2}"
	s := open(t)
	rows := query(t, s, "SELECT * FROM VALUES (2, 2), (2, 3) t(v, p)").Write().PartitionBy("p")
	for name, c := range map[string]struct {
		writer iskra.Writer
		want   string
	}{
		"overwrite": {rows.Mode(iskra.Overwrite), "{2, 2} {2, 3}"},
		"dynamic":   {rows.ReplacePartitions("p"), "{1, 1} {2, 2} {2, 3}"},
		"append":    {rows.Mode(iskra.Append), "{1, 1} {1, 2} {2, 2} {2, 3}"},
	} {
		for _, killed := range []bool{false, true} {
			for steps := 0; ; steps++ {
				dir := folder(t, "p=1/a.csv", "1", "p=2/a.csv", "1")
				read := func() iskra.DataFrame { return s.Read().SchemaDDL("v int").CSV(dir) }
				restore := files.WrapStore(func(files store.FS) store.FS { return &failing{files, steps, killed} })
				stopped := c.writer.CSV(t.Context(), dir)
				restore()
				if stopped != nil {
					got, err := content(t, read())
					if err != nil || got != columns+old && (got != columns+c.want || name == "append") {
						t.Fatalf("%s, stopped after %d steps, leaves %s (error: %v)", name, steps, got, err)
					}
					expect(t, s.Read().SchemaDDL("v int").CSV(dir+"/p=2").SelectExpr("count(*) n"), "n:bigint {1}")
					must(t, c.writer.CSV(t.Context(), dir))
				}
				expect(t, read(), columns+c.want)
				if files := tree(t, dir); strings.Count(files, " ") != strings.Count(c.want, "{") {
					t.Fatalf("%s, stopped after %d steps and run again, leaves %s", name, steps, files)
				}
				if stopped == nil {
					break
				}
			}
		}
	}
}

func TestAnUnfinishedFirstWriteIsNamed(t *testing.T) {
	s, dir := open(t), filepath.Join(t.TempDir(), "out")
	restore := files.WrapStore(func(files store.FS) store.FS { return &failing{files, 2, true} })
	err := s.Range(0, 1).Write().Parquet(t.Context(), dir)
	restore()
	expectError(t, err, "TASK_WRITE_FAILED")
	expectFailure(t, s.Load(dir), "FAILED_READ_FILE", "did not finish")
	must(t, s.Range(0, 1).Write().Mode(iskra.Append).Parquet(t.Context(), dir))
	expect(t, s.Load(dir), "id:bigint {0}")
}
