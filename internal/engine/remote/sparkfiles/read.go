// Package sparkfiles plans the reads and writes that Spark carries out.
package sparkfiles

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	jsonformat "github.com/iskra-data/iskra/internal/format/json"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Cluster is what it takes to plan a read or write that Spark carries out. Only Spark need see the files.
type Cluster interface {
	// Read returns the relation in which Spark takes read's options as they are.
	Read(read *plan.Read) plan.Relation
	// Write likewise has Spark write a folder.
	Write(ctx context.Context, write *plan.Write) error
	// Files returns the URIs of the files that rel reads.
	Files(ctx context.Context, rel plan.Relation) ([]string, error)
	Schema(ctx context.Context, rel plan.Relation) (*types.Struct, error)
	// Rows returns rel's rows, boxed as by package vector.
	Rows(ctx context.Context, rel plan.Relation) ([][]any, error)
}

// clusterRead is a read on its way to one that Spark takes.
type clusterRead struct {
	// tableFormat is set once the path has proved to be a Delta or an Iceberg table.
	tableFormat string
	Cluster
	env     table.Env
	paths   []string
	options format.Options
	schema  *types.Struct
	files   []*format.File
	// partitions has the columns that Load makes of folders.
	partitions []types.Field
}

// Read returns a plan with which Spark gives the rows that [Open] would, or says why there is none.
// The paths must be absolute.
func Read(ctx context.Context, env table.Env, read *plan.Read, cluster Cluster) (plan.Relation, error) {
	if err := formats.CheckReadOptions(read); err != nil {
		return nil, err
	}
	r := &clusterRead{Cluster: cluster, env: env, paths: read.Paths, options: format.Options{}, schema: read.Schema}
	maps.Copy(r.options, read.Options)
	name := strings.ToLower(read.Format)
	if !read.Detect {
		if name == "csv" && strings.EqualFold(r.options.Get("header"), "true") && !r.options.Has("enforceSchema") {
			if err := r.list(ctx); err != nil {
				return nil, err
			}
			if err := r.checkHeaders(ctx); err != nil {
				return nil, err
			}
		}
		if err := r.checkEncoding(ctx, name); err != nil {
			return nil, err
		}
		// A format may be the name of a class, whose case matters.
		if strings.Contains(name, ".") {
			name = read.Format
		}
		return r.relation(name), nil
	}
	if name == "delta" || name == "iceberg" {
		return r.relation(name), nil
	}
	if err := r.listForLoad(ctx, read); r.tableFormat != "" && name == "" {
		return r.relation(r.tableFormat), nil
	} else if err != nil {
		return nil, err
	}
	if name == "" {
		kind, err := formats.Detect(ctx, r.files)
		if err != nil {
			return nil, err
		}
		name = kind.Name
	}
	if name != "csv" && r.options.Has("columnTypes") {
		return nil, sparkerr.Unsupported("the option columnTypes for %s on a cluster; give a schema", name)
	}
	switch name {
	case "csv":
		return r.loadCSV(ctx)
	case "json":
		if err := r.findJSONLayout(ctx); err != nil {
			return nil, err
		}
	case "xml":
		return nil, sparkerr.Unsupported("Load of XML on a cluster; use Read, with the option rowTag")
	case "excel":
		return nil, sparkerr.Unsupported("Load of a workbook on a cluster")
	case "parquet":
		r.setDefault("mergeschema", "true")
	}
	if r.schema == nil && slices.ContainsFunc(r.partitions, func(f types.Field) bool { return f.Type == types.String }) {
		// Spark would make a number of zip=00501.
		inferred, err := r.Schema(ctx, r.relation(name))
		if err != nil {
			return nil, err
		}
		r.schema = inferred
		for _, p := range r.partitions {
			if i := env.Conf.FieldIndex(inferred.Fields, p.Name); i >= 0 {
				inferred.Fields[i].Type = p.Type
			}
		}
	}
	return r.relation(name), nil
}

// checkEncoding looks for bytes that Spark would replace with U+FFFD. It reads all lines only where
// Spark is about to do so to infer a schema, since a query may need just a few of the files.
func (r *clusterRead) checkEncoding(ctx context.Context, name string) error {
	isSet := func(name string) bool { return strings.EqualFold(r.options.Get(name), "true") }
	byLine := name == "csv" || name == "json" && !isSet("multiLine")
	if !byLine || r.options.Has("encoding") || r.options.Has("charset") || r.options.OrSetting("mode", r.env, conf.ReadMode) != "" {
		return nil
	}
	lines := build.Project(r.text(false), build.SQL("value"), build.As(build.SQL("input_file_name()"), "file"))
	if r.schema != nil || name == "csv" && !isSet("inferSchema") {
		lines = build.Limit(lines, sampleLines)
	}
	bad, err := r.Rows(ctx, build.Limit(build.Project(build.Filter(lines, build.SQL("NOT is_valid_utf8(value)")), build.SQL("file")), 1))
	if len(bad) > 0 {
		return notUTF8(bad[0][0].(string))
	}
	return err
}

func notUTF8(file string) error {
	return sparkerr.New(format.MalformedRecord, "%s is not valid UTF-8. Set the option encoding.", file)
}

func (r *clusterRead) setDefault(name, value string) {
	if !r.options.Has(name) {
		r.options[name] = value
	}
}

// relation returns the read, in which a bad record is an error unless the user has said otherwise.
func (r *clusterRead) relation(name string) plan.Relation {
	o := maps.Clone(r.options)
	if mode := o.OrSetting("mode", r.env, conf.ReadMode); mode != "" {
		o["mode"] = mode
	} else if name == "csv" || name == "json" || name == "xml" {
		corrupt := o.OrSetting("columnNameOfCorruptRecord", r.env, conf.CorruptRecordColumn)
		if r.schema == nil || !slices.Contains(r.schema.Names(), corrupt) {
			// When it prunes columns, Spark does not count a record's fields.
			o["mode"], o["columnpruning"] = "FAILFAST", "false"
		}
	}
	return r.Read(&plan.Read{Format: name, Paths: r.paths, Options: o, Schema: r.schema})
}

// text returns the files' lines, or with whole their contents, in the column "value".
func (r *clusterRead) text(whole bool) plan.Relation {
	o := maps.Clone(r.options)
	delete(o, "encoding")
	if whole {
		o["wholetext"] = "true"
	}
	return r.Read(&plan.Read{Format: "text", Paths: r.paths, Options: o})
}

func (r *clusterRead) list(ctx context.Context) error {
	uris, err := r.Files(ctx, r.text(false))
	slices.Sort(uris)
	r.files = nil
	for _, uri := range uris {
		plain, _ := url.PathUnescape(uri)
		plain = cmp.Or(plain, uri)
		r.files = append(r.files,
			&format.File{Entry: store.Entry{Path: plain, Size: 4}, FS: sampler{cluster: r.Cluster, path: plain, pin: new(plan.Pin)}})
	}
	return err
}

// listForLoad also finds the partitions, which under Load start where a glob does.
func (r *clusterRead) listForLoad(ctx context.Context, read *plan.Read) (err error) {
	if slices.ContainsFunc(r.paths, func(p string) bool { return strings.Contains(p, "**") }) {
		return sparkerr.Unsupported("** in a path on a cluster, where it would match one level only; write a * for each level")
	}
	if err := r.list(ctx); err != nil {
		return err
	}
	if len(r.files) == 0 {
		return sparkerr.New("UNABLE_TO_INFER_SCHEMA", "There are no files to read in %s.", strings.Join(r.paths, ", "))
	}
	if err := r.refuseTableFormats(ctx); err != nil {
		return err
	}
	found, globBases := make([]files.Listed, len(r.files)), map[string]bool{}
	for i, f := range r.files {
		found[i] = files.Listed{File: f, Root: f.Path, Named: true}
		for _, given := range r.paths {
			base := cmp.Or(r.options.Get("basePath"), given)
			glob := strings.IndexAny(base, "*?[{")
			if glob >= 0 {
				base = base[:strings.LastIndexByte(base[:glob], '/')+1]
			}
			if relative, ok := store.Relative(path.Clean(files.WithoutScheme(base)), files.WithoutScheme(f.Path)); ok {
				found[i].Base, found[i].Folders = base, strings.Split(path.Dir(relative), "/")
				if glob >= 0 {
					globBases[base] = true
				}
				break
			}
		}
	}
	_, r.partitions, err = files.FindPartitions(r.env, read, found)
	if len(r.partitions) == 0 {
		return err
	}
	if len(globBases) > 1 {
		return sparkerr.Unsupported("globs over the partitions of several folders on a cluster; load each, and unite them")
	}
	for base := range globBases {
		r.options["basepath"] = base
	}
	return err
}

// refuseTableFormats has Spark look for the log of a table in the folders above the files.
func (r *clusterRead) refuseTableFormats(ctx context.Context) error {
	asked := map[string]bool{}
	for _, f := range r.files {
		if slices.ContainsFunc(r.paths, func(p string) bool { return files.WithoutScheme(p) == files.WithoutScheme(f.Path) }) {
			continue
		}
		dir, _ := store.Split(f.Path)
		dirs := files.TableFolders(dir)
		dir = dirs[len(dirs)-1]
		if parent, name := store.Split(dir); name == "data" || name == "metadata" {
			asked[parent] = true
		}
		asked[dir] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(asked)) {
		logs := hadoopGlobEscapes.Replace(dir) + "/{_delta_log/*.json,.hoodie/hoodie.properties," + files.IcebergMetadata + "}"
		uris, err := r.Files(ctx, r.Read(&plan.Read{Format: "text", Paths: []string{logs}}))
		if err != nil && !errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
			return err
		}
		if len(uris) > 0 {
			kind := cmp.Or(files.TableMarkers[path.Base(path.Dir(uris[0]))], "Iceberg")
			if len(r.paths) == 1 && path.Clean(files.WithoutScheme(r.paths[0])) == path.Clean(files.WithoutScheme(dir)) {
				r.tableFormat = map[string]string{"Delta Lake": "delta", "Iceberg": "iceberg"}[kind]
			}
			return files.NotPlainFiles(kind, dir)
		}
	}
	return nil
}

// sampleLines is how many lines of a file come to the client.
const sampleLines = 1000

// sampler is a file system in which a file is its first lines, as Spark reads them.
type sampler struct {
	store.FS
	cluster Cluster
	path    string
	pin     *plan.Pin
}

var hadoopGlobEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func (s sampler) content(ctx context.Context) ([]byte, error) {
	return plan.Once(ctx, s.pin, func() (data []byte, err error) {
		lines := s.cluster.Read(&plan.Read{Format: "text", Paths: []string{hadoopGlobEscapes.Replace(s.path)}})
		rows, err := s.cluster.Rows(ctx,
			build.Limit(build.Project(lines, build.SQL("substring(CAST(value AS BINARY), 1, 1048576)")), sampleLines))
		for _, row := range rows {
			data = append(append(data, row[0].([]byte)...), '\n')
		}
		return data, err
	})
}

// Open pads the lines with empty ones, since a file's size is not known when it is listed.
func (s sampler) Open(ctx context.Context, f store.Entry, offset int64) (io.ReadCloser, error) {
	data, err := s.content(ctx)
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(slices.Concat(data, []byte("\n\n\n\n"))), offset, f.Size-offset)), err
}

// sample returns the start of the first file that is not blank. Spark has undone any compression.
func (r *clusterRead) sample(ctx context.Context) (*format.File, error) {
	var sample *format.File
	for _, f := range r.files {
		data, err := f.FS.(sampler).content(ctx)
		if err != nil {
			return nil, err
		}
		sample = (&format.File{Entry: store.Entry{Path: f.Path, Size: int64(len(data))}, FS: f.FS})
		if format.CodecOf(f.Path) != nil {
			sample.Path = strings.TrimSuffix(f.Path, path.Ext(f.Path))
		}
		if len(bytes.TrimSpace(data)) > 0 {
			break
		}
	}
	return sample, nil
}

// cannotLoad refuses a file that only the embedded engine reads.
func cannotLoad(path, reason string) error {
	return sparkerr.New(sparkerr.NotSupported, "Spark cannot read %s as the embedded engine does: %s.", path, reason)
}

// findJSONLayout chooses between a document on each line and one in each file. Of several, Spark would read just the first.
func (r *clusterRead) findJSONLayout(ctx context.Context) error {
	f, err := r.sample(ctx)
	if err != nil {
		return err
	}
	if format.HasWideBOM(ctx, f) {
		return cannotLoad(f.Path, "it is in UTF-16")
	}
	byLine := new(jsonformat.Reader).StartsWithLine(ctx, f)
	layouts := []bool{!byLine, byLine}
	if r.options.Has("multiLine") {
		layouts = []bool{strings.EqualFold(r.options.Get("multiLine"), "true")}
	}
	for _, whole := range layouts {
		r.options["multiline"] = "false"
		if whole {
			r.options["multiline"] = "true"
		}
		if r.options.OrSetting("mode", r.env, conf.ReadMode) != "" {
			return nil
		}
		notOne := build.SQL(
			`NOT is_valid_utf8(value) OR coalesce(json_array_length('[' || regexp_replace(value, ?, '0') || ']'), 2) > 1`,
			`[-+]?(NaN|Infinity|INF)`)
		lines := build.Project(r.text(whole), build.As(build.SQL("if(startswith(value, ?), substring(value, 2), value)", format.BOM),
			"value"), build.As(build.SQL("input_file_name()"), "file"))
		bad, err := r.Rows(ctx, build.Limit(build.Project(build.Filter(lines, notOne), build.SQL("file")), 1))
		if err != nil || len(bad) == 0 {
			return err
		}
		f.Path = bad[0][0].(string)
	}
	return cannotLoad(f.Path, "it has neither one JSON document on each line nor one in all, or it is not UTF-8")
}
