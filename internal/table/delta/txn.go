package delta

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// txn is a [lake.Txn]. This file has its changes to the table's definition.
type txn struct {
	lake.Job
	log     *log
	options format.Options
	// start and base are nil if there is no table.
	start *snapshot
	base  *lake.Table

	// These are as they will be after the commit. Each is replaced to change it.
	protocol *protocol
	metadata *metadata
	columns  *columns
	domains  []*domain
	// app is set for an idempotent write.
	app *appVersion
	// existing has files that are added without being written.
	existing []*file
}

var writeOptions = strings.Fields("replaceWhere txnAppId txnVersion dataChange")

func (p *Provider) Begin(job lake.Job, location string, options map[string]string) (lake.Txn, error) {
	l, err := p.logAt(job.Env, location, options)
	if err != nil {
		return nil, err
	}
	t := &txn{Job: job, log: l, options: options, protocol: &protocol{Reader: 1, Writer: 2}}
	s, err := l.current(job.Ctx, job.Env)
	if err = cmp.Or(err, t.checkOptions()); err != nil || s == nil {
		return t, err
	}
	if t.base, err = l.tableOf(job.Ctx, job.Env, s, false); err != nil {
		return nil, err
	}
	t.start = t.base.Snapshot.(*snapshot)
	t.protocol, t.metadata, t.columns = s.protocol, s.metadata, t.start.columns
	if t.app != nil && s.apps[t.app.App] != nil && s.apps[t.app.App].Version >= t.app.Version {
		return nil, lake.ErrApplied
	} else if s.metadata.enables(manifestProperty) {
		return nil, sparkerr.Unsupported("writing to the Delta table %s, which has the property %s", l.root, manifestProperty)
	}
	return t, s.protocol.checkWritable(l.root)
}

func (t *txn) checkOptions() error {
	for _, name := range slices.Concat(readOptions, []string{"replaceOn", "replaceUsing"}) {
		if t.options.Has(name) {
			return sparkerr.Unsupported("the option %s on a write", name)
		}
	}
	if strings.EqualFold(t.options.Get("dataChange"), "false") {
		return sparkerr.Unsupported("the option dataChange=false; use OPTIMIZE")
	}
	app := t.options.OrSetting("txnAppId", t.Env, conf.DeltaAppID)
	version := t.options.OrSetting("txnVersion", t.Env, conf.DeltaAppVersion)
	if app == "" && version == "" {
		return nil
	}
	n, err := strconv.ParseInt(version, 10, 64)
	if err != nil || app == "" {
		return sparkerr.New("DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS",
			"An idempotent write needs both txnAppId and a whole number as txnVersion.")
	}
	t.app = &appVersion{App: app, Version: n, Updated: time.Now().UnixMilli()}
	return nil
}

func (t *txn) Base() *lake.Table { return t.base }

func (t *txn) Define(d *lake.Definition) error {
	if i := slices.IndexFunc(d.Transforms, func(transform string) bool { return transform != "" }); i >= 0 {
		return sparkerr.New("DELTA_OPERATION_NOT_ALLOWED",
			"A Delta table cannot be partitioned by %s. Use a generated column.", d.Partitioning()[i])
	} else if len(d.PartitionBy) > 0 && len(d.ClusterBy) > 0 {
		return sparkerr.New("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "A table cannot have both clusters and partitions.")
	}
	m := (&metadata{ID: uuid.NewString(), Description: d.Comment, Created: time.Now().UnixMilli()}).copy()
	m.Format.Provider = "parquet"
	given := t.givenProperties(d)
	if t.start != nil && d.KeepsNotes {
		m, given = t.metadata.copy(), nil
		m.PartitionColumns = []string{}
	} else if t.start != nil {
		m.ID, m.Created = t.metadata.ID, t.metadata.Created
		// What the table's files and history depend on outlasts it.
		for _, key := range []string{mappingProperty, maxColumnIDProperty,
			timestampsProperty, timestampsSince + "Version", timestampsSince + "Timestamp"} {
			if value, ok := t.metadata.Properties[key]; ok {
				m.Properties[key] = value
			}
		}
	}
	schema, err := withGenerated(withoutOwnNotes(d.Schema), d.Generated)
	if err != nil {
		return err
	}
	for _, name := range d.PartitionBy {
		if i := lake.IndexOf(schema.Fields, name); i >= 0 {
			name = schema.Fields[i].Name
		}
		m.PartitionColumns = append(m.PartitionColumns, name)
	}
	if err := t.setProperties(m, given); err != nil {
		return err
	}
	if err := t.redefine(m, schema, len(d.ClusterBy) > 0, false); err != nil ||
		d.KeepsNotes && d.ClusterBy == nil && t.base.ClusterBy == nil {
		return err
	}
	return t.cluster(d.ClusterBy)
}

// givenProperties adds those of the session's defaults and of the writer's options to a new table's own.
func (t *txn) givenProperties(d *lake.Definition) map[string]string {
	given := map[string]string{}
	set := func(key, value string) {
		maps.DeleteFunc(given, func(other, _ string) bool { return strings.HasPrefix(other, "delta.") && strings.EqualFold(other, key) })
		given[key] = value
	}
	for key, value := range t.Env.Conf.Values {
		if name, ok := strings.CutPrefix(key, "spark.databricks.delta.properties.defaults."); ok {
			set("delta."+name, value)
		}
	}
	for key, value := range t.options {
		if strings.HasPrefix(key, "delta.") {
			set(key, value)
		}
	}
	for key, value := range d.Properties {
		set(key, value)
	}
	return given
}

func withGenerated(schema *types.Struct, generated map[string]plan.Generated) (*types.Struct, error) {
	for i, f := range schema.Fields {
		g, ok := generated[f.Name]
		switch {
		case !ok:
		case g.SQL != "" && g.TakesValues:
			schema.Fields[i] = withNote(f, parser.DefaultKey, g.SQL)
		case g.SQL != "":
			for other, o := range generated {
				if (o.SQL == "" || !o.TakesValues) && lake.Mentions(g.SQL, types.Field{Name: other}) {
					return nil, sparkerr.New("DELTA_INVALID_GENERATED_COLUMN_REFERENCES",
						"The expression of the generated column `%s` must be valid, and use no generated column.", f.Name)
				}
			}
			schema.Fields[i] = withNote(f, generationKey, g.SQL)
		case f.Type != types.Long || g.Step == 0:
			return nil, sparkerr.New("DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE",
				"The identity column `%s` must be a BIGINT, and have a step other than 0.", f.Name)
		default:
			f = withNote(withNote(f, identityPrefix+"start", g.Start), identityPrefix+"step", g.Step)
			schema.Fields[i] = withNote(f, identityPrefix+"allowExplicitInsert", g.TakesValues)
		}
	}
	return schema, nil
}

// setProperties puts them in m, but for those that stand for a change of protocol.
func (t *txn) setProperties(m *metadata, given map[string]string) error {
	var reader, writer int
	var needed []string
	for _, key := range slices.Sorted(maps.Keys(given)) {
		key, value, err := checkProperty(key, given[key])
		switch feature, isFeature := strings.CutPrefix(key, featurePrefix); {
		case err != nil:
			return err
		case feature == "rowTracking" && !t.protocol.has(feature), feature == "checkpointProtection" && !t.protocol.has(feature):
			return sparkerr.Unsupported("adding the table feature %s", feature)
		case isFeature:
			needed = append(needed, feature)
		case key == "delta.minReaderVersion":
			reader, _ = strconv.Atoi(value)
		case key == "delta.minWriterVersion":
			writer, _ = strconv.Atoi(value)
		default:
			m.Properties[key] = value
		}
	}
	if m.enables(wideningProperty) && !t.protocol.has("typeWidening-preview") {
		needed = append(needed, "typeWidening")
	}
	t.protocol = t.protocol.with(reader, writer, needed)
	return nil
}

// redefine checks new metadata and a new schema, and takes them on with the features that they need.
func (t *txn) redefine(m *metadata, schema *types.Struct, clustered, keepsFiles bool) (err error) {
	if m.mapping() != "none" {
		schema = mapColumns(schema, m, keepsFiles && t.columns.mapping == "none")
	}
	m.Schema = parser.TypeJSON(schema)
	needed := neededFeatures(m, schema, clustered)
	if keepsFiles && slices.Contains(needed, "timestampNtz") && !t.protocol.has("timestampNtz") {
		return sparkerr.New("DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT",
			"A TIMESTAMP_NTZ column would shut out older readers. To allow it, set the table property %stimestampNtz to supported.",
			featurePrefix)
	}
	t.protocol, t.metadata = t.protocol.with(0, 0, needed), m
	if t.columns, err = readSchema(t.protocol, m); err != nil {
		return err
	}
	for _, f := range feedFields {
		if m.hasFeed() && lake.IndexOf(schema.Fields, f.Name) >= 0 {
			return sparkerr.New("RESERVED_CDC_COLUMNS_ON_WRITE", "A table with a change feed cannot have a column `%s`.", f.Name)
		}
	}
	if t.start != nil && t.columns.logged.String() == t.start.columns.logged.String() &&
		slices.Equal(t.columns.partitionBy, t.start.columns.partitionBy) {
		return nil
	}
	return checkSchema(t.columns)
}

func (t *txn) cluster(names []string) error {
	if names == nil && !t.protocol.has("clustering") {
		return nil
	}
	c := clustering{Columns: [][]string{}}
	for _, name := range names {
		i := lake.IndexOf(t.columns.logged.Fields, name)
		if i < 0 {
			return sparkerr.New("DELTA_COLUMN_NOT_FOUND_IN_SCHEMA",
				"The clustering column `%s` is not one of %q.", name, t.columns.logged.Names())
		}
		c.Columns = append(c.Columns, []string{t.columns.stored.Fields[i].Name})
	}
	t.domains = []*domain{{Name: clusteringDomain, Value: asJSON(c)}}
	return nil
}

func (t *txn) Evolve(schema *types.Struct) error {
	return t.redefine(t.metadata.copy(), graft(t.columns.logged, withoutOwnNotes(schema)), false, true)
}
