package parser

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// variableStatement parses one about variables or SQL functions, or returns nil.
func (p *parser) variableStatement(o plan.Origin) plan.Statement {
	switch {
	case p.accept("DECLARE"):
		return p.declare(o)
	case p.at("SET") && p.is(1, "VAR", "VARIABLE") && (p.isName(2) || p.is(2, "(")):
		p.pos += 2
		return p.assignments(o)
	case p.inScript && p.accept("SET"):
		return p.assignments(o)
	case p.at("DROP", "TEMPORARY") && p.is(2, "VAR", "VARIABLE"):
		p.pos += 3
		return &plan.DropVariable{Origin: o, IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case p.accept("EXECUTE", "IMMEDIATE"):
		run := &plan.ExecuteImmediate{Origin: o, Text: p.expr()}
		if p.accept("INTO") {
			run.Into = list(p, p.qualifiedName)
		}
		if p.accept("USING") && p.at("(") && p.atEnd(p.afterParens(0)) {
			run.Using = parenList(p, p.namedExpr)
		} else if p.tokens[p.pos-1].key == "USING" {
			run.Using = list(p, p.namedExpr)
		}
		return run
	case p.accept("DROP", "FUNCTION"):
		return &plan.DropFunction{Origin: o, IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case p.accept("DROP", "TEMPORARY", "FUNCTION"):
		return &plan.DropFunction{Origin: o, Temporary: true, IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case p.at("CREATE"):
		start, create := p.pos, &plan.CreateFunction{Origin: o}
		p.pos++
		if p.accept("OR", "REPLACE") {
			create.Mode = plan.Overwrite
		}
		create.Temporary = p.acceptAny("TEMPORARY", "TEMP") != ""
		if p.accept("FUNCTION") {
			return p.createFunction(create, p.tokens[start].offset)
		}
		p.pos = start
	}
	return nil
}

func (p *parser) declare(o plan.Origin) plan.Statement {
	d := &plan.DeclareVariables{Origin: o, Replace: p.accept("OR", "REPLACE")}
	if p.isName(1) && !p.is(1, "DEFAULT") {
		p.acceptAny("VARIABLE", "VAR")
	}
	d.Names = list(p, p.qualifiedName)
	if !p.atEnd(0) && !p.is(0, "DEFAULT", "=") {
		d.Type = p.dataType()
	}
	if p.acceptAny("DEFAULT", "=") != "" {
		d.Default = p.expr()
	} else if d.Type == nil {
		p.fail(o, "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED", "A variable needs a type, or a default.")
	}
	return d
}

func (p *parser) assignments(o plan.Origin) plan.Statement {
	set := &plan.SetVariables{Origin: o}
	if p.at("(") {
		set.Names = parenList(p, p.qualifiedName)
		p.expect("=")
		set.Query = inParens(p, p.query)
		return set
	}
	set.Values = list(p, func() plan.Expr {
		set.Names = append(set.Names, p.qualifiedName())
		p.expect("=")
		if (p.atEnd(1) || p.is(1, ",")) && p.accept("DEFAULT") {
			return nil
		}
		return p.expr()
	})
	return set
}

func (p *parser) createFunction(create *plan.CreateFunction, start int) plan.Statement {
	if p.accept("IF", "NOT", "EXISTS") {
		if create.Mode == plan.Overwrite {
			p.fail(create.Origin, "INVALID_SQL_SYNTAX.CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE",
				"A function cannot have both OR REPLACE and IF NOT EXISTS.")
		}
		create.Mode = plan.Ignore
	}
	f := new(plan.SQLFunction)
	create.Name, create.Func = p.qualifiedName(), f
	if create.Temporary && len(create.Name) > 1 {
		p.fail(create.Origin, "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE", "A temporary function's name has one part.")
	} else if p.at("AS") {
		p.refuse("functions that are Java classes")
	} else if !p.accept("(", ")") {
		f.Params = parenList(p, p.functionParam)
	}
	f.IsTable = p.accept("RETURNS", "TABLE")
	if f.IsTable && p.at("(") {
		f.Result = inParens(p, p.fields)
	} else if !f.IsTable && p.accept("RETURNS") {
		f.Result = p.dataType()
	}
	for !p.accept("RETURN") {
		switch {
		case p.accept("COMMENT"):
			f.Comment = p.text()
		case p.accept("LANGUAGE", "SQL"), p.accept("DETERMINISTIC"), p.accept("NOT", "DETERMINISTIC"), p.accept("CONTAINS", "SQL"),
			p.accept("READS", "SQL", "DATA"):
		case p.is(0, "LANGUAGE", "SPECIFIC", "NO", "MODIFIES", "CALLED", "RETURNS", "SQL"):
			p.refuse("%s in CREATE FUNCTION", p.peek(0).key)
		default:
			p.unexpected("RETURN")
		}
	}
	from := p.peek(0).offset
	if isQuery := f.IsTable || p.isQuery(0); isQuery {
		p.query()
		f.Body = p.sql[from:p.since(from).End]
		if !f.IsTable {
			f.Body = "(" + f.Body + "\n)"
		}
	} else {
		f.Body = p.exprText()
	}
	f.Definition = p.sql[start:p.since(start).End]
	p.checkParams(create.Origin, f)
	return create
}

func (p *parser) functionParam() plan.SQLParam {
	param := plan.SQLParam{Name: p.name(), Type: p.dataType()}
	if p.accept("DEFAULT") {
		param.Default = p.expr()
	}
	p.comment()
	return param
}

func (p *parser) checkParams(o plan.Origin, f *plan.SQLFunction) {
	seen := map[string]bool{}
	for i, param := range f.Params {
		if name := strings.ToLower(param.Name); seen[name] {
			p.fail(o, "DUPLICATE_ROUTINE_PARAMETER_NAMES", "The function has two parameters named `%s`.", name)
		} else {
			seen[name] = true
			if i > 0 && param.Default == nil && f.Params[i-1].Default != nil {
				p.fail(o, "USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
					"`%s` follows a default, and so needs one.", name)
			}
		}
	}
	if columns, ok := f.Result.(*types.Struct); ok && f.IsTable && len(columns.Fields) == 0 {
		p.unexpected("a column")
	}
}
