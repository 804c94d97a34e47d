package database

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the format jdbc: its URLs and options.

// Connection is what a driver needs of a URL and the options beside it.
type Connection struct {
	// Address follows jdbc:NAME: in the URL, up to any question mark.
	Address string
	Conf    *conf.Query
	// properties has those that no one has taken yet, by lower-case name.
	properties map[string]string
}

// Take returns the first of some properties that is set. A property that is never taken is refused.
func (c *Connection) Take(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, c.properties[strings.ToLower(name)])
		delete(c.properties, strings.ToLower(name))
	}
	return value
}

// Driver checks a connection's properties, and returns a function that makes a pool.
type Driver func(c *Connection) (open func(writes bool) *sql.DB, _ error)

var drivers = map[string]Driver{}

// Register adds the driver of the package with a name. Only its init function may call it.
func Register(name string, d Driver) { drivers[name] = d }

// subprotocols has the dialect, and the package with the driver, for what follows jdbc: in a URL.
var subprotocols = map[string]struct {
	*dialect
	pkg string
}{"postgresql": {&postgres, "postgres"}, "mysql": {&mysql, "mysql"}, "mariadb": {&mysql, "mysql"}, "sqlite": {&sqlite, "sqlite"}}

// ownOptions are Spark's, and not a driver's. Those of the last lines only tune Spark.
var ownOptions = strings.Fields(`url path dbtable query prepareQuery customSchema preferTimestampNTZ sessionInitStatement queryTimeout
	partitionColumn lowerBound upperBound numPartitions pushDownPredicate pushDownLimit ` + plan.PredicatesOption + `
	truncate cascadeTruncate createTableOptions createTableColumnTypes isolationLevel
	driver fetchsize batchsize pushDownAggregate pushDownOffset pushDownTableSample pushDownJoin`)

func connect(env table.Env, given format.Options) (*Database, error) {
	scheme, rest, _ := strings.Cut(given["url"], ":")
	name, rest, _ := strings.Cut(rest, ":")
	kind, known := subprotocols[strings.ToLower(name)]
	switch {
	case !strings.EqualFold(scheme, "jdbc"):
		return nil, sparkerr.New(plan.IllegalArgument, "The format jdbc needs the option url, such as jdbc:postgresql://host/database.")
	case !known:
		return nil, sparkerr.Unsupported("URLs that start with jdbc:%.20s; there are postgresql, mysql, mariadb and sqlite", name)
	case drivers[kind.pkg] == nil:
		return nil, sparkerr.New(sparkerr.NotSupported,
			`To use URLs that start with jdbc:%s, add this to the program: import _ "github.com/iskra-data/iskra/%s"`, name, kind.pkg)
	}
	address, query, _ := strings.Cut(rest, "?")
	if strings.Contains(address, "@") && kind.dialect != &sqlite {
		return nil, sparkerr.Unsupported("a user before the host of a JDBC URL; give the options user and password")
	}
	d := &Database{dialect: kind.dialect, zone: env.Conf.Zone, options: maps.Clone(given)}
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(value)
		if err != nil {
			return nil, sparkerr.New(plan.IllegalArgument, "In the URL, the value of %.40s has a %% that is no escape.", key)
		} else if key != "" {
			d.options[strings.ToLower(key)] = value
		}
	}
	c := &Connection{Address: address, Conf: env.Conf, properties: maps.Clone(d.options)}
	c.Take(ownOptions...)
	if d.dialect == &mysql {
		c.Take("tinyInt1isBit", "yearIsDateType", "zeroDateTimeBehavior")
		if zone := c.Take("connectionTimeZone", "serverTimezone"); zone != "" && zone != "LOCAL" {
			var err error
			if d.zone, err = datetime.LoadZone(zone); err != nil {
				return nil, err
			}
		}
	}
	open, err := drivers[kind.pkg](c)
	if err != nil {
		return nil, sparkerr.New(plan.IllegalArgument, "Cannot connect to %s: %s.", d.name, d.hide(err))
	} else if len(c.properties) > 0 {
		return nil, sparkerr.Unsupported("the option %.40s for %s", slices.Sorted(maps.Keys(c.properties))[0], d.name)
	}
	d.open = func(writes bool) (*sql.DB, func(), error) {
		db := open(writes)
		return db, func() { _ = db.Close() }, nil
	}
	seconds, err := d.number("queryTimeout", 0)
	d.timeout = time.Duration(seconds) * time.Second
	for _, name := range strings.Fields("preferTimestampNTZ pushDownPredicate pushDownLimit truncate cascadeTruncate") {
		_, bad := format.Flag(name, d.option(name))
		err = cmp.Or(err, bad)
	}
	return d, err
}

func (d *Database) option(name string) string { return d.options[strings.ToLower(name)] }

// is compares an option with a value, in any letter case.
func (d *Database) is(name, value string) bool { return strings.EqualFold(d.option(name), value) }

func (d *Database) number(name string, otherwise int) (int, error) {
	if d.option(name) == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(d.option(name))
	if err != nil || n < 0 {
		return 0, record.InvalidOption(name, d.option(name), "a whole number")
	}
	return n, nil
}

// Provider is the format jdbc. Its tables have no location.
type Provider struct{}

func (Provider) Accepts(format string) bool { return strings.EqualFold(format, plan.JDBC) }
func (Provider) Remove(string) error        { return nil }
func (Provider) Move(_, _ string) error     { return nil }

func (Provider) IsEmpty(context.Context, table.Env, string, map[string]string) (bool, error) {
	return true, nil
}

func (Provider) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	d, err := connect(env, read.Options)
	if err != nil {
		return nil, err
	}
	from := source{prefix: d.option("prepareQuery"), text: strings.TrimSpace(d.option("dbtable"))}
	if query := d.option("query"); (query == "") == (from.text == "") || query != "" && d.option("partitionColumn") != "" {
		return nil, sparkerr.New(plan.IllegalArgument, "A read of the format jdbc needs one of the options dbtable and query, "+
			"and for partitionColumn it needs dbtable.")
	} else if query != "" {
		from.text = subquery(query)
	}
	t, err := d.table(ctx, from)
	if err != nil {
		return nil, err
	} else if read.Schema != nil && read.Schema.String() != t.schema.String() {
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1133",
			"The table has its own columns, %s. For other types, give customSchema.", t.schema)
	}
	if text := d.option(plan.PredicatesOption); text != "" {
		return t, json.Unmarshal([]byte(text), &t.parts)
	}
	t.parts, err = t.partitions()
	return t, err
}

// maxPartitions bounds the option numPartitions.
const maxPartitions = 10_000

// partitions returns conditions that each row meets exactly one of. The bounds only say where to cut.
func (t *Table) partitions() (parts []string, _ error) {
	name, bounds := t.option("partitionColumn"), [2]string{t.option("lowerBound"), t.option("upperBound")}
	n, err := t.number("numPartitions", 0)
	if name+bounds[0]+bounds[1] == "" || err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.Name, name) || t.quoted(c.Name) == name })
	if i < 0 || n == 0 || n > maxPartitions {
		return nil, sparkerr.New(plan.IllegalArgument, "A partitioned read needs a partitionColumn of %q, "+
			"and lowerBound, upperBound and a numPartitions of at most %d.", t.schema.Names(), maxPartitions)
	}
	parse := func(text string) (int64, bool) { n, err := strconv.ParseInt(text, 10, 64); return n, err == nil }
	spell := func(n int64) string { return strconv.FormatInt(n, 10) }
	if c := t.columns[i].Type; c == types.Date || c == types.Timestamp || c == types.TimestampNTZ {
		parse = datetime.ParseTimestampNTZ
		spell = func(n int64) string { return "'" + time.UnixMicro(n).UTC().Format(time.DateTime) + "'" }
	}
	low, isLow := parse(bounds[0])
	high, isHigh := parse(bounds[1])
	if !isLow || !isHigh || low > high {
		return nil, sparkerr.New(plan.IllegalArgument, "%q are not a lower and an upper bound of `%s`.", bounds, name)
	}
	column, stride, from := t.quoted(t.columns[i].Name), uint64(high-low)/uint64(n), ""
	for k := 1; k < n && stride > 0; k++ {
		cut := spell(low + int64(stride*uint64(k)))
		parts, from = append(parts, from+column+" < "+cut), column+" >= "+cut+" AND "
	}
	if parts == nil {
		return nil, nil
	}
	parts[0] += " OR " + column + " IS NULL"
	return append(parts, strings.TrimSuffix(from, " AND ")), nil
}

// tableName matches a name of up to three parts, which may be quoted. Unlike what is read, what is written cannot be a query.
var tableName = regexp.MustCompile(`^(` + namePart + `\.){0,2}` + namePart + `$`)

const namePart = "(?:[\\pL\\pN_$]+|\"(?:[^\"\\\\]|\"\")+\"|`(?:[^`]|``)+`)"

func (Provider) Write(ctx context.Context, env table.Env, write *plan.Write, out table.Output) error {
	d, err := connect(env, write.Options)
	if err != nil {
		return err
	}
	name := strings.TrimSpace(d.option("dbtable"))
	if !tableName.MatchString(name) || d.option("query") != "" {
		return sparkerr.New(plan.IllegalArgument,
			"A write in the format jdbc needs the name of a table as the option dbtable, and no query.")
	} else if write.PartitionBy != nil || write.Bucketed || write.Single {
		return sparkerr.Unsupported("partitions, buckets or a single file in the format jdbc")
	}
	columns := make([]types.Type, len(out.Schema.Fields))
	for i, f := range out.Schema.Fields {
		columns[i] = f.Type
	}
	return d.Write(ctx, Target{Name: name, Mode: write.Mode, Schema: out.Schema, TempDir: env.TempDir},
		func(visit func(*vector.Batch) error) error { return out.Stream(ctx, out.Query, columns, visit) })
}
