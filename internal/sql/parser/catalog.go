package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
)

// catalogStatement parses a statement about databases, tables or permanent views. It returns nil for any other.
func (p *parser) catalogStatement() plan.Statement {
	o := p.origin()
	switch {
	case p.is(0, "CREATE") && p.isDatabase(1):
		p.pos += 2
		return p.createDatabase(o)
	case p.is(0, "DROP") && p.isDatabase(1):
		p.pos += 2
		return &plan.DropDatabase{Origin: o, IfExists: p.accept("IF", "EXISTS"),
			Name: p.qualifiedName(), Cascade: p.acceptAny("CASCADE", "RESTRICT") == "CASCADE"}
	case p.accept("SET", "CATALOG"):
		if p.isString(0) {
			return &plan.Use{Origin: o, Name: []string{p.text()}, Catalog: true}
		}
		return &plan.Use{Origin: o, Name: p.qualifiedName(), Catalog: true}
	case p.accept("USE"):
		p.acceptOption("DATABASE", "SCHEMA", "NAMESPACE")
		return &plan.Use{Origin: o, Name: p.qualifiedName()}
	case p.accept("CREATE", "TABLE"):
		return p.createTable(&plan.CreateTable{Origin: o, Mode: p.ifNotExists()}, false)
	case p.accept("CREATE", "EXTERNAL", "TABLE"):
		return p.createTable(&plan.CreateTable{Origin: o, Mode: p.ifNotExists()}, true)
	case p.accept("CREATE", "OR", "REPLACE", "TABLE"):
		return p.createTable(&plan.CreateTable{Origin: o, Mode: plan.Overwrite, Replace: true}, false)
	case p.accept("REPLACE", "TABLE"):
		return p.createTable(&plan.CreateTable{Origin: o, Mode: plan.Overwrite, Replace: true, MustExist: true}, false)
	case p.accept("CREATE", "VIEW"):
		return p.createPermanentView(o, p.ifNotExists())
	case p.accept("CREATE", "OR", "REPLACE", "VIEW"):
		return p.createPermanentView(o, plan.Overwrite)
	case p.accept("DROP", "TABLE"):
		return &plan.DropTable{Origin: o, IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName(), Purge: p.accept("PURGE")}
	case p.at("INSERT", "OVERWRITE", "LOCAL", "DIRECTORY"), p.at("INSERT", "OVERWRITE", "DIRECTORY") && (p.isString(3) || p.is(3, "USING")):
		return p.insertDirectory(o)
	case p.accept("INSERT"):
		return p.insert(o)
	case p.accept("TRUNCATE", "TABLE"):
		return &plan.Insert{Origin: o, Name: p.qualifiedName(), Partition: p.partitionValues(), Overwrite: true}
	case p.accept("REFRESH", "TABLE"):
		return &plan.Refresh{Origin: o, Name: p.qualifiedName()}
	case p.accept("MSCK", "REPAIR", "TABLE"), p.accept("REPAIR", "TABLE"):
		return &plan.Refresh{Origin: o, Name: p.qualifiedName(), Partitions: true}
	case p.accept("ALTER", "TABLE"):
		return p.alterTable(o)
	case p.accept("ALTER", "VIEW"):
		return p.alterView(o)
	case p.at("ALTER") && p.isDatabase(1):
		p.pos += 2
		return p.alterDatabase(o)
	case p.accept("COMMENT", "ON"):
		return p.commentOn(o)
	case p.at("REFRESH") && p.isString(1):
		p.pos++
		return &plan.Refresh{Origin: o, Path: p.text()}
	case p.accept("ANALYZE", "TABLES"):
		check := &plan.AlterDatabase{Origin: o}
		if p.acceptAny("FROM", "IN") != "" {
			check.Name = p.qualifiedName()
		}
		p.expect("COMPUTE", "STATISTICS")
		p.accept("NOSCAN")
		return check
	case p.accept("ANALYZE", "TABLE"):
		return p.analyzeTable(o)
	}
	return p.lookup(o)
}

func (p *parser) isDatabase(i int) bool { return p.is(i, "DATABASE", "SCHEMA", "NAMESPACE") }

func (p *parser) lookup(o plan.Origin) plan.Statement {
	switch {
	case p.at("SHOW", "CURRENT") && p.isDatabase(2):
		p.pos += 3
		return &plan.Lookup{Origin: o, Kind: plan.ShowCurrentDatabase}
	case p.is(0, "DESC", "DESCRIBE") && p.isDatabase(1) && p.isName(2):
		p.pos += 2
		return &plan.Lookup{Origin: o, Kind: plan.DescribeDatabase, Extended: p.acceptOption("EXTENDED"), Name: p.qualifiedName()}
	case p.accept("SHOW", "CREATE", "TABLE"):
		return &plan.Lookup{Origin: o, Kind: plan.ShowCreate, Name: p.qualifiedName()}
	case p.accept("SHOW", "PARTITIONS"), p.accept("SHOW", "TBLPROPERTIES"):
		lookup := &plan.Lookup{Origin: o, Kind: plan.ShowPartitions}
		if p.is(-1, "TBLPROPERTIES") {
			lookup.Kind = plan.ShowProperties
		}
		lookup.Name = p.qualifiedName()
		if lookup.Kind == plan.ShowPartitions {
			lookup.Partition = p.partitionValues()
		} else if p.at("(") {
			lookup.Pattern = inParens(p, p.propertyKey)
		}
		return lookup
	}
	return nil
}

func (p *parser) ifNotExists() plan.SaveMode {
	if p.accept("IF", "NOT", "EXISTS") {
		return plan.Ignore
	}
	return plan.ErrorIfExists
}

func (p *parser) createDatabase(o plan.Origin) plan.Statement {
	create := &plan.CreateDatabase{Origin: o, IfNotExists: p.ifNotExists() == plan.Ignore, Name: p.qualifiedName()}
	for {
		switch {
		case p.accept("COMMENT"):
			create.Comment = p.text()
		case p.accept("LOCATION"):
			create.Location = p.location()
		case p.accept("WITH"):
			p.expectAny("DBPROPERTIES", "PROPERTIES")
			create.Properties = p.properties()
		case p.at("DEFAULT"):
			p.refuse("collations")
		default:
			return create
		}
	}
}

func (p *parser) location() string {
	o, location := p.origin(), p.text()
	if location == "" {
		p.fail(o, "INVALID_EMPTY_LOCATION", "A location cannot be empty.")
	}
	return location
}

// note parses a COMMENT or TBLPROPERTIES clause, if one comes next.
func (p *parser) note(notes *plan.Notes) bool {
	switch {
	case p.accept("COMMENT"):
		notes.Comment = p.text()
	case p.accept("TBLPROPERTIES"):
		notes.Properties = p.properties()
	default:
		return false
	}
	return true
}

func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	parenList(p, func() string {
		key := p.propertyKey()
		p.accept("=")
		properties[key] = p.optionValue()
		return key
	})
	return properties
}

func (p *parser) propertyKey() string {
	if p.isString(0) {
		return unquote(p.next().text)
	}
	return strings.Join(p.qualifiedName(), ".")
}

func (p *parser) createPermanentView(o plan.Origin, mode plan.SaveMode) plan.Statement {
	v := &plan.CreatePermanentView{Origin: o, Mode: mode, Name: p.qualifiedName(), ColumnComments: map[string]string{}}
	if p.at("(") {
		v.Columns = parenList(p, func() string {
			name := p.identifier()
			if p.accept("COMMENT") {
				v.ColumnComments[name] = p.text()
			}
			return name
		})
	}
	for p.note(&v.Notes) {
	}
	// That is the default, which SHOW CREATE TABLE spells out.
	p.accept("WITH", "SCHEMA", "COMPENSATION")
	if p.is(0, "WITH", "PARTITIONED", "DEFAULT") {
		p.refuse("a %s clause on a view", p.peek(0).key)
	}
	p.expect("AS")
	return p.viewQuery(v)
}

func (p *parser) viewQuery(v *plan.CreatePermanentView) *plan.CreatePermanentView {
	start := p.peek(0).offset
	v.Input = p.query()
	v.Text = p.sql[start:p.since(start).End]
	return v
}

func (p *parser) insertDirectory(o plan.Origin) plan.Statement {
	p.pos += 2
	write, local := &plan.Write{Origin: o, Mode: plan.Overwrite}, p.accept("LOCAL")
	p.pos++
	if p.isString(0) {
		write.Path = p.location()
	}
	if !p.accept("USING") {
		p.refuse("INSERT OVERWRITE DIRECTORY in Hive's formats; add USING and a format")
	}
	write.Format, write.Options = strings.ToLower(strings.Join(p.qualifiedName(), ".")), p.options("OPTIONS")
	if _, both := write.Options["path"]; both == (write.Path != "") {
		p.fail(o, "_LEGACY_ERROR_TEMP_0049", "Give the directory once: after DIRECTORY, or as the option path.")
	} else if scheme, _, isURL := strings.Cut(write.Location(), "://"); local && isURL && scheme != "file" {
		p.fail(o, "LOCAL_MUST_WITH_SCHEMA_FILE", "A LOCAL directory cannot be at %s://.", scheme)
	}
	write.Input = p.query()
	return write
}

func (p *parser) insert(o plan.Origin) *plan.Insert {
	insert := &plan.Insert{Origin: o, Overwrite: p.expectAny("INTO", "OVERWRITE") == "OVERWRITE"}
	if insert.Overwrite && (p.at("LOCAL", "DIRECTORY") || p.at("DIRECTORY") && (p.isString(1) || p.is(1, "USING"))) {
		p.refuse("INSERT OVERWRITE DIRECTORY after WITH; put the WITH before its query")
	}
	p.accept("TABLE")
	insert.Name, insert.Partition = p.qualifiedName(), p.partitionValues()
	insert.IfNotExists = insert.Overwrite && insert.Partition != nil && p.accept("IF", "NOT", "EXISTS")
	switch {
	case !insert.Overwrite && p.accept("REPLACE", "WHERE"):
		insert.Overwrite, insert.Only = true, p.expr()
	case p.at("IF", "NOT", "EXISTS"), p.at("REPLACE"):
		p.refuse("INSERT with %s %s", p.peek(0).key, p.peek(1).key)
	case p.accept("BY", "NAME"):
		insert.ByName = true
	case p.at("(") && !p.isSubquery(0):
		insert.Columns = parenList(p, p.name)
	}
	insert.Input = p.query()
	return insert
}

func (p *parser) partitionValues() []plan.PartitionValue {
	if !p.accept("PARTITION") {
		return nil
	}
	return parenList(p, func() plan.PartitionValue {
		entry := plan.PartitionValue{Column: p.name()}
		if p.accept("=") {
			entry.Value = p.expr()
		}
		return entry
	})
}
