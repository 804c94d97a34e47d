package fugue

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	csvformat "github.com/iskra-data/iskra/internal/format/csv"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// location parses `[format] "path" [params]`.
func (c *compiler) location() (format, path string, options map[string]string) {
	if c.accept("PARQUET", "CSV", "JSON") {
		format = strings.ToLower(c.peek(-1).Text)
	}
	o := c.origin()
	path = c.text()
	if path == "" {
		c.fail(o, "PATH_NOT_FOUND", "The path is empty.")
	}
	return format, path, c.fileOptions()
}

// pandasOptions change what Fugue reads on pandas, and mean nothing to Spark, which would pass over them.
var pandasOptions = strings.Fields("skiprows skipfooter nrows usecols names dtype converters columns index lines orient " +
	"decimal thousands quotechar escapechar doublequote quoting lineterminator skipinitialspace dayfirst filters engine")

func (c *compiler) fileOptions() map[string]string {
	o, options := c.origin(), map[string]string{}
	arguments := c.arguments()
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		name := strings.ToLower(key)
		if name == "infer_schema" {
			name = "inferschema"
		} else if strings.Contains(name, "_") && !strings.Contains(name, ".") || slices.Contains(pandasOptions, name) {
			c.refuse(o, "pandas' option %s; files take Spark's options", key)
		}
		if _, twice := options[name]; twice {
			c.fail(o, "DUPLICATE_KEY", "The option `%s` is given twice.", key)
		}
		options[name] = c.plainText(o, arguments[key])
	}
	c.check(o, formats.CheckOptions(options))
	return options
}

// suffixes returns the format and the compression that a path's name shows, or "" for either.
func suffixes(name string) (formatName, compression string) {
	name = strings.ToLower(strings.TrimRight(name, "/"))
	if kind := formats.ByExtension(name); kind != nil {
		formatName = kind.Name
	}
	if codec := format.CodecOf(name); codec != nil {
		compression = codec.Name
	}
	return formatName, compression
}

// selection is a COLUMNS clause. Its schema is nil where it has only names.
type selection struct {
	columns []column
	schema  *types.Struct
}

func (c *compiler) load() *step {
	o := c.originOf(c.next())
	format, path, options := c.location()
	var wanted *selection
	if c.accept("COLUMNS") {
		if at := c.origin(); c.is(1, ":") {
			wanted = &selection{schema: c.schema()}
			wanted.columns = columnsOf(at, wanted.schema.Names())
		} else {
			wanted = &selection{columns: c.columns()}
		}
	}
	return c.read(o, &plan.Read{Format: format, Paths: []string{path}, Options: options, Detect: true}, wanted)
}

func (c *compiler) read(o plan.Origin, read *plan.Read, wanted *selection) *step {
	read.Node, read.Frozen = plan.NewNode(o), true
	s := c.add(&step{origin: o, build: func(r *run) (plan.Relation, error) {
		if wanted != nil {
			return wanted.of(r, read)
		}
		// This lists the files now, before any later statement writes more.
		_, err := r.Engine.Schema(r.ctx, read)
		return read, err
	}})
	c.noteLoad(read.Paths[0], s)
	return s
}

func (c *compiler) noteLoad(name string, s *step) {
	name = path.Clean(name)
	c.loads[name] = append(c.loads[name], s)
}

// noteOverwrite tells the steps that read in or around a path that the next one removes its files.
func (c *compiler) noteOverwrite(name string) {
	for loaded, steps := range c.loads {
		if overlaps(loaded, path.Clean(name)) {
			for _, s := range steps {
				s.overwritten = len(c.steps)
			}
			delete(c.loads, loaded)
		}
	}
}

// overlaps reports whether name is, holds or lies in something that pattern matches.
func overlaps(pattern, name string) bool {
	patterns, names := strings.Split(pattern, "/"), strings.Split(name, "/")
	n := min(len(patterns), len(names))
	return slices.EqualFunc(patterns[:n], names[:n], func(pattern, name string) bool {
		matches, _ := path.Match(pattern, name)
		return matches || pattern == name
	})
}

// of picks the columns by name. Those of a CSV file without a header are named in their order.
func (s *selection) of(r *run, read *plan.Read) (plan.Relation, error) {
	shown, _ := suffixes(read.Paths[0])
	isCSV, o := cmp.Or(read.Format, shown) == "csv", read.Origin
	if isCSV && s.schema != nil {
		// The casts must see the text: a detected double would turn 1.50 into 1.5.
		read.Options["inferschema"] = "false"
	}
	found, err := r.Engine.Schema(r.ctx, read)
	if err != nil {
		return nil, err
	}
	var rel plan.Relation = read
	named := slices.ContainsFunc(s.columns, func(c column) bool { return indexOf(found.Names(), c.name) >= 0 })
	if isCSV && !named && !strings.EqualFold(read.Options["header"], "true") && len(found.Fields) == len(s.columns) {
		options := maps.Clone(read.Options)
		options["header"] = "false"
		rel = &plan.Read{Node: plan.NewNode(o), Format: "csv", Paths: read.Paths, Options: options, Detect: true, Frozen: true}
		rel = &plan.ToDF{Unary: unary(o, rel), Names: names(s.columns)}
	}
	if s.schema != nil {
		rel = conform(s.columns[0].Origin, rel, s.schema)
	} else {
		rel = &plan.Project{Unary: unary(o, rel), Exprs: apply(s.columns, column.attr)}
	}
	_, err = r.Engine.Schema(r.ctx, rel)
	return rel, err
}

// save parses SAVE or SAVE AND USE.
func (c *compiler) save() *step {
	o := c.originOf(c.next())
	reread := c.accept("AND") && c.expect("USE") != ""
	var input *step
	if c.atInput() {
		input = c.input()
	} else {
		input = c.lastFrame(o)
	}
	parts := c.prepartition()
	write := plan.Write{Origin: o,
		Mode: map[string]plan.SaveMode{"OVERWRITE": plan.Overwrite, "APPEND": plan.Append}[c.expect("TO", "OVERWRITE", "APPEND")]}
	write.Single = c.accept("SINGLE")
	write.Format, write.Path, write.Options = c.location()
	write.PartitionBy = names(parts.by)
	setDefaults(&write)
	if write.Mode == plan.Overwrite {
		c.noteOverwrite(write.Path)
	}
	s := c.add(&step{origin: o, inputs: parts.reads(input), effect: true, severs: true, saves: !reread,
		build: func(r *run) (plan.Relation, error) {
			if !reread {
				return nil, r.write(write, parts, input)
			}
			return r.writeAndRead(write, parts, input)
		}})
	if reread {
		c.noteLoad(write.Path, s)
	}
	return s
}

// setDefaults takes the format from the path, and writes the CSV that LOAD and other programs expect.
func setDefaults(write *plan.Write) {
	format, compression := suffixes(write.Path)
	write.Format = cmp.Or(write.Format, format, "parquet")
	defaults := map[string]string{}
	if write.Format == "csv" {
		defaults = map[string]string{"header": "true", "escape": `"`,
			"ignoreleadingwhitespace": "false", "ignoretrailingwhitespace": "false"}
		if sep := csvformat.UsualSeparator(strings.TrimRight(write.Path, "/")); sep != "," && write.Options["delimiter"] == "" {
			defaults["sep"] = sep
		}
	}
	if compression != "" {
		defaults["compression"] = compression
	}
	maps.Copy(defaults, write.Options)
	write.Options = defaults
}

func (r *run) write(write plan.Write, parts partitioning, input *step) (err error) {
	if write.Input, err = parts.arrange(r, input); err == nil {
		_, err = r.Engine.Execute(r.ctx, &write)
	}
	return err
}

// writeAndRead returns the rows as the files hold them, with input's columns and types.
func (r *run) writeAndRead(write plan.Write, parts partitioning, input *step) (plan.Relation, error) {
	schema, err := r.Engine.Schema(r.ctx, input.rel)
	if err == nil {
		err = r.write(write, parts, input)
	}
	if err != nil {
		return nil, err
	}
	o, options := write.Origin, maps.Clone(write.Options)
	if write.Format == "csv" {
		options["multiline"] = "true"
	}
	read := &plan.Read{Node: plan.NewNode(o), Format: write.Format,
		Paths: []string{write.Path}, Options: options, Schema: schema, Frozen: true}
	// Partition columns come last in a read.
	rel := &plan.Project{Unary: unary(o, read), Exprs: apply(columnsOf(o, schema.Names()), column.attr)}
	_, err = r.Engine.Schema(r.ctx, rel)
	return rel, err
}
