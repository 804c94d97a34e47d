package parser

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

func (p *parser) statement() plan.Statement {
	o := p.origin()
	if p.peek(0).kind == endToken {
		p.fail(o, "PARSE_EMPTY_STATEMENT", "The statement is empty.")
	}
	if p.atScript() {
		return p.script(o)
	} else if statement := p.variableStatement(o); statement != nil {
		return statement
	}
	if statement := p.catalogStatement(); statement != nil {
		return statement
	}
	if statement := p.changeStatement(o); statement != nil {
		return statement
	}
	if statement := p.maintenance(o); statement != nil {
		return statement
	}
	switch key := p.peek(0).key; key {
	case "CREATE":
		return p.create()
	case "DROP":
		if !p.accept("DROP", "VIEW") {
			p.refuseStatement()
		}
		return &plan.DropView{Origin: o, IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case "CACHE":
		return p.cache()
	case "UNCACHE":
		p.expect(key, "TABLE")
		return &plan.Uncache{Origin: o, IfExists: p.accept("IF", "EXISTS"), Input: p.namedTable()}
	case "CLEAR":
		p.expect(key, "CACHE")
		return &plan.Uncache{Origin: o}
	case "DESC", "DESCRIBE":
		return p.describe()
	case "SHOW":
		return p.show()
	case "SUMMARIZE":
		p.pos++
		if p.isQuery(0) || p.at("(") {
			return &plan.Overview{Unary: unary(o, p.query())}
		}
		return &plan.Overview{Unary: unary(o, p.table())}
	case "EXPLAIN":
		return p.explain()
	case "SET":
		return p.set()
	case "RESET":
		p.pos++
		return &plan.Reset{Origin: o, Key: unquoteSetting(p.rawText())}
	case "ALTER", "ANALYZE", "TRUNCATE", "MSCK", "REPAIR", "REPLACE", "LOAD", "COMMENT", "EXECUTE", "ADD", "LIST", "START":
		p.refuseStatement()
	case "REORG", "REFRESH", "CALL", "GRANT", "REVOKE", "COMMIT", "ROLLBACK",
		"EXPORT", "IMPORT", "LOCK", "UNLOCK", "DFS":
		p.refuse("%s statements", key)
	}
	return p.query()
}

// refuseStatement names a statement by its words up to the kind of object that it acts on.
func (p *parser) refuseStatement() {
	words := []string{p.peek(0).key}
	for i := 1; ; i++ {
		if p.peek(i).kind != wordToken {
			p.pos += i
			p.unexpected("")
		}
		words = append(words, p.peek(i).key)
		switch {
		case p.is(i, "OR", "REPLACE", "GLOBAL", "TEMP", "TEMPORARY", "EXTERNAL", "MATERIALIZED", "STREAMING"):
		case p.is(0, "CREATE", "DROP", "ALTER") && !p.is(i, "TABLE", "VIEW", "DATABASE", "SCHEMA", "NAMESPACE", "FUNCTION",
			"VARIABLE", "VAR", "INDEX", "ROLE", "MACRO", "FLOW"):
			p.pos += i
			p.unexpected("the kind of object, such as VIEW")
		default:
			p.refuse("%s statements", strings.Join(words, " "))
		}
	}
}

func (p *parser) create() plan.Statement {
	start := p.pos
	view := &plan.CreateView{Origin: p.originOf(p.next()), Replace: p.accept("OR", "REPLACE"), Global: p.accept("GLOBAL")}
	// A temporary table is an older spelling of a view with USING.
	isTable := p.at("TEMPORARY", "TABLE") && !view.Replace && !view.Global && p.isName(2) &&
		(p.is(3, "USING") || p.is(3, "(") && p.is(p.afterParens(3), "USING"))
	if p.acceptAny("TEMPORARY", "TEMP") == "" || !p.accept("VIEW") && (!isTable || !p.accept("TABLE")) {
		p.pos = start
		p.refuseStatement()
	}
	if p.at("IF", "NOT", "EXISTS") {
		p.fail(p.origin(), "_LEGACY_ERROR_TEMP_0053", "A temporary view cannot have IF NOT EXISTS.")
	}
	view.Name = p.viewName()
	if p.at("USING") || p.at("(") && p.is(p.afterParens(0), "USING") {
		view.Input = p.dataSource()
		return view
	}
	if p.at("(") {
		view.Columns = parenList(p, func() string {
			name := p.identifier()
			p.comment()
			return name
		})
	}
	p.comment()
	if p.is(0, "TBLPROPERTIES", "WITH", "PARTITIONED", "DEFAULT") {
		p.refuse("a %s clause on a temporary view", p.peek(0).key)
	}
	p.expect("AS")
	view.Input = p.query()
	return view
}

func (p *parser) viewName() string {
	o, name := p.origin(), p.qualifiedName()
	if len(name) > 1 {
		p.fail(o, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part, but got %s.", strings.Join(name, "."))
	}
	return name[0]
}

// dataSource parses [(columns)] USING format [OPTIONS (…)].
func (p *parser) dataSource() plan.Relation {
	read := &plan.Read{Node: node(p.origin())}
	if p.at("(") {
		read.Schema = inParens(p, p.fields)
	}
	p.expect("USING")
	read.Format = strings.ToLower(strings.Join(p.qualifiedName(), "."))
	read.Options = p.options("OPTIONS")
	if path, ok := read.Options["path"]; ok {
		read.Paths = []string{path}
		delete(read.Options, "path")
	}
	return read
}

// options parses a keyword and a list of keys and values, if there is one.
func (p *parser) options(keyword string) map[string]string {
	options := map[string]string{}
	if !p.accept(keyword) {
		return options
	}
	seen := map[string]bool{}
	parenList(p, func() (key string) {
		o := p.origin()
		if p.isString(0) {
			key = unquote(p.next().text)
		} else {
			key = strings.Join(p.qualifiedName(), ".")
		}
		if seen[key] {
			p.fail(o, "DUPLICATE_KEY", "The option `%s` is given twice.", key)
		}
		p.accept("=")
		seen[key], options[strings.ToLower(key)] = true, p.optionValue()
		return key
	})
	return options
}

func (p *parser) optionValue() string {
	if p.peek(0).kind == numberToken || p.is(0, "TRUE", "FALSE") {
		return strings.ToLower(p.next().text)
	}
	return p.text()
}

func (p *parser) cache() plan.Statement {
	cache := &plan.Cache{Origin: p.originOf(p.next()), Eager: !p.accept("LAZY")}
	p.expect("TABLE")
	table := p.namedTable()
	p.options("OPTIONS") // a storage level, which cannot change a result
	cache.Input = table
	if p.accept("AS") || p.isQuery(0) {
		if len(table.Name) > 1 {
			p.fail(table.Origin, "_LEGACY_ERROR_TEMP_0037", "CACHE TABLE … AS creates a temporary view, whose name has one part.")
		}
		cache.View, cache.Input = table.Name[0], p.query()
	}
	return cache
}

func (p *parser) atEnd(i int) bool { return p.peek(i).kind == endToken || p.is(i, ";") }

// acceptOption passes one of keys unless it ends the statement, and so is a name.
func (p *parser) acceptOption(keys ...string) bool {
	return !p.atEnd(1) && !p.is(1, ".") && p.acceptAny(keys...) != ""
}

func (p *parser) describe() plan.Statement {
	o := p.originOf(p.next())
	switch {
	case p.acceptOption("FUNCTION"):
		return &plan.DescribeFunction{Origin: o, Extended: p.acceptOption("EXTENDED"), Name: p.functionName()}
	case p.at("PROCEDURE") && p.isName(1):
		p.refuse("DESCRIBE %s", p.peek(0).key)
	case p.acceptOption("QUERY"), !p.at("TABLE") && p.isQuery(0):
		return &plan.Describe{Origin: o, Input: p.query()}
	}
	p.acceptOption("TABLE")
	extended := p.acceptOption("EXTENDED", "FORMATTED")
	d := &plan.Describe{Origin: o, Input: p.table(), Extended: extended, Partition: p.partitionValues()}
	if p.isName(0) && !p.at("AS", "JSON") {
		d.Column = p.qualifiedName()
	}
	d.AsJSON = p.accept("AS", "JSON")
	if d.AsJSON && !extended {
		p.fail(o, "DESCRIBE_JSON_NOT_EXTENDED", "AS JSON needs DESCRIBE EXTENDED.")
	} else if d.Column != nil && (d.AsJSON || d.Partition != nil) || d.Partition != nil && extended {
		p.refuse("DESCRIBE EXTENDED of a partition, or DESCRIBE of a column with PARTITION or AS JSON")
	}
	return d
}

func (p *parser) functionName() string {
	switch {
	case p.isString(0):
		return p.text()
	case p.peek(0).kind == symbolToken:
		return p.rawText()
	}
	return strings.Join(p.qualifiedName(), ".")
}

func (p *parser) show() plan.Statement {
	show := &plan.Show{Origin: p.originOf(p.next())}
	switch {
	case p.accept("COLUMNS"):
		p.expectAny("FROM", "IN")
		show.Kind, show.Table = plan.ShowColumns, p.namedTable()
		if p.acceptAny("FROM", "IN") != "" {
			show.Table.Name = append(p.qualifiedName(), show.Table.Name...)
		}
		return show
	case p.accept("TABLES"):
		show.Kind = plan.ShowTables
	case p.accept("TABLE", "EXTENDED"):
		show.Kind = plan.ShowTablesExtended
	case p.accept("VIEWS"):
		show.Kind = plan.ShowViews
	case p.acceptAny("DATABASES", "SCHEMAS", "NAMESPACES") != "":
		show.Kind = plan.ShowDatabases
	case p.accept("CATALOGS"):
		show.Kind = plan.ShowCatalogs
	case p.accept("FUNCTIONS"), p.accept("ALL", "FUNCTIONS"):
		show.Kind = plan.ShowFunctions
	case p.accept("USER", "FUNCTIONS"):
		show.Kind = plan.ShowUserFunctions
	case p.accept("SYSTEM", "FUNCTIONS"):
		show.Kind = plan.ShowSystemFunctions
	case p.at("PROCEDURES"):
		p.refuse("SHOW PROCEDURES statements")
	default:
		p.unexpected("TABLES, VIEWS, COLUMNS, FUNCTIONS, DATABASES or CATALOGS")
	}
	if p.acceptAny("FROM", "IN") != "" {
		show.Database = p.qualifiedName()
	}
	if like := p.accept("LIKE"); show.Kind >= plan.ShowFunctions && p.isName(0) {
		show.Pattern = p.identifier()
	} else if like || p.isString(0) {
		// An empty pattern matches nothing, but in a plan it stands for none. Spark trims a pattern.
		show.Pattern = p.text()
		if show.Pattern == "" {
			show.Pattern = " "
		}
	}
	if p.at("PARTITION") {
		p.refuse("SHOW TABLE EXTENDED of a partition")
	}
	return show
}

func (p *parser) explain() plan.Statement {
	o := p.originOf(p.next())
	if p.is(0, "LOGICAL", "CODEGEN", "COST") {
		p.refuse("EXPLAIN %s", p.peek(0).key)
	}
	var mode string
	if !p.is(0, "ANALYZE") || !p.is(1, "TABLE", "TABLES") { // ANALYZE TABLE is a command
		mode = p.acceptAny("EXTENDED", "FORMATTED", "ANALYZE")
	}
	query, ok := nested(p, p.statement).(plan.Relation)
	if !ok {
		p.pos = 0
		p.refuse("EXPLAIN of a command")
	}
	return &plan.Explain{Origin: o, Input: query, Extended: mode == "EXTENDED", Analyze: mode == "ANALYZE"}
}

// rawText passes the rest of the statement, and returns it as written.
func (p *parser) rawText() string {
	start, end := p.peek(0).offset, p.peek(0).offset
	for !p.atEnd(0) {
		end = min(p.next().end(), len(p.sql))
	}
	return p.sql[start:end]
}

func unquoteSetting(s string) string {
	s = strings.TrimSpace(s)
	if len(s) > 1 && s[0] == '`' && s[len(s)-1] == '`' {
		return strings.ReplaceAll(s[1:len(s)-1], "``", "`")
	}
	return s
}

func (p *parser) set() plan.Statement {
	set := &plan.Set{Origin: p.originOf(p.next())}
	switch {
	case p.accept("TIME", "ZONE", "LOCAL"):
		return &plan.Reset{Origin: set.Origin, Key: conf.TimeZone.Key} // the default is the machine's
	case p.accept("TIME", "ZONE"):
		set.Key, set.Value = conf.TimeZone.Key, new(p.timeZone())
		return set
	case p.at("ROLE") && (p.isName(1) || p.isString(1) || p.is(1, "(")):
		p.refuse("SET %s", p.peek(0).key)
	case p.at("-", "V"):
		p.refuse("SET -v")
	}
	key, value, assigns := strings.Cut(p.rawText(), "=")
	set.Key = unquoteSetting(key)
	if assigns {
		set.Value = new(unquoteSetting(value))
	}
	if assigns && set.Key == "" || !strings.HasPrefix(key, "`") && strings.ContainsAny(set.Key, " \t\r\n'\"") {
		p.fail(set.Origin, "INVALID_SET_SYNTAX",
			"Write SET, SET key or SET key=value, with backticks round a key that has special characters.")
	}
	return set
}

func (p *parser) timeZone() string {
	o := p.origin()
	if !p.at("INTERVAL") {
		return p.text()
	}
	offset, ok := p.primary().(*plan.Literal)
	if ok {
		_, ok = offset.Type.(types.DayTimeInterval)
	}
	if ok {
		const most = 18 * interval.MicrosPerHour
		if micros := offset.Value.(int64); -most <= micros && micros <= most && micros%interval.MicrosPerSecond == 0 {
			return offsetName(int(micros / interval.MicrosPerSecond))
		}
	}
	p.fail(o, "INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE",
		"A time zone's offset is a whole number of seconds within 18 hours.")
	return ""
}

func offsetName(seconds int) string {
	layout := "Z07:00"
	if seconds%60 != 0 {
		layout += ":00"
	}
	return time.Unix(0, 0).In(time.FixedZone("", seconds)).Format(layout)
}
