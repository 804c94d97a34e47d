package ducksql

import (
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
)

// Linker connects printed SQL to Go. Each method returns the function to call in SQL, and any
// number to pass as its first argument.
type Linker interface {
	LinkKernel(*Kernel) (function string, id int64)
	LinkScan(*Scan) (function string, id int64)
	LinkFold(*kernel.Fold) (function string)
	LinkHolder(*kernel.Holder) (function string, id int64)
}

// Print returns q as text.
func Print(q Query, l Linker) string {
	p := newPrinter(l)
	q.printQuery(p)
	return p.String()
}

// PrintCopy returns the statement that writes q's rows to a file.
func PrintCopy(q Query, path string, options []Option, l Linker) string {
	p := newPrinter(l)
	p.put("COPY (", q, ") TO ", quote(path, '\''), " (")
	each(p, options, ", ", func(o Option) { p.put(o.Name, " ", o.Value) })
	p.put(")")
	return p.String()
}

// PrintSet returns the statement that changes a setting of one connection.
func PrintSet(name, value string) string { return "SET " + name + " = " + quote(value, '\'') }

type printer struct {
	strings.Builder
	linker Linker
	names  map[any]string
}

func newPrinter(l Linker) *printer { return &printer{linker: l, names: map[any]string{}} }

// put prints text, expressions, queries and FROM clauses.
func (p *printer) put(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			p.WriteString(part)
		case Expr:
			part.print(p)
		case []Expr:
			each(p, part, ", ", p.bare)
		case []Order:
			each(p, part, ", ", p.order)
		case Query:
			part.printQuery(p)
		case From:
			part.printFrom(p)
		default:
			panic("a SQL tree has a missing node")
		}
	}
}

func each[T any](p *printer, items []T, separator string, put func(T)) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(separator)
		}
		put(item)
	}
}

// name returns the generated name of a variable or CTE.
func (p *printer) name(prefix string, of any) string {
	name, ok := p.names[of]
	if !ok {
		name = prefix + strconv.Itoa(len(p.names))
		p.names[of] = name
	}
	return name
}

func quote(text string, mark byte) string {
	m := string(mark)
	return m + strings.ReplaceAll(text, m, m+m) + m
}

func (p *printer) order(o Order) {
	p.put(o.Expr, pick(o.Descending, " DESC", ""), pick(o.NullsFirst, " NULLS FIRST", " NULLS LAST"))
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (c Column) print(p *printer)    { p.put("c", strconv.Itoa(int(c))) }
func (n Position) print(p *printer)  { p.put("#", strconv.Itoa(int(n))) }
func (i Ident) print(p *printer)     { p.put(quote(string(i), '"')) }
func (v *Var) print(p *printer)      { p.put(p.name("v", v)) }
func (c *Call) print(p *printer)     { p.put(c.Name, "(", c.Args, ")") }
func (i *In) print(p *printer)       { p.put("(", i.Args[0], " IN (", i.Args[1:], "))") }
func (s *Subquery) print(p *printer) { p.put("(", s.Query, ")") }

func (c *Cast) print(p *printer) {
	p.put(pick(c.Try, "TRY_CAST(", "CAST("))
	p.bare(c.Input)
	p.put(" AS ", typeName(c.Type, c.Naming), ")")
}

// tight holds the common templates that bind more tightly than AND, and the * of a select list.
var tight = map[string]bool{
	"$1 = $2": true, "$1 <> $2": true, "$1 < $2": true, "$1 <= $2": true, "$1 > $2": true, "$1 >= $2": true,
	"*": true, "$1 + $2": true, "$1 - $2": true, "$1 * $2": true, "$1 IS NULL": true, "$1 IS NOT NULL": true, "$1 IS NOT TRUE": true,
}

// bare prints e where only a keyword or a comma can be next to it. DuckDB parses each pair of parentheses slowly.
func (p *printer) bare(e Expr) {
	if t, ok := e.(*Template); ok && tight[t.Text] {
		t.printBare(p)
	} else {
		p.put(e)
	}
}

func (t *Template) print(p *printer) {
	p.put("(")
	t.printBare(p)
	p.put(")")
}

func (t *Template) printBare(p *printer) {
	for text, arg := range t.pieces() {
		p.put(text)
		if arg != nil {
			arg.print(p)
		}
	}
}

func (c *Chain) print(p *printer) {
	p.put("(")
	if c.Op == "AND" || c.Op == "OR" {
		each(p, c.Args, " "+c.Op+" ", p.bare)
	} else {
		each(p, c.Args, " "+c.Op+" ", func(e Expr) { e.print(p) })
	}
	p.put(")")
}

func (c *Case) print(p *printer) {
	if len(c.Args) == 1 {
		p.put(c.Args[0])
		return
	}
	p.put("CASE")
	args := c.Args
	for ; len(args) > 1; args = args[2:] {
		p.put(" WHEN ", args[:1], " THEN ", args[1:2])
	}
	if len(args) == 1 {
		p.put(" ELSE ", args)
	}
	p.put(" END")
}

func (s *Struct) print(p *printer) {
	p.put("struct_pack(")
	for i, arg := range s.Args {
		name := FieldName(i)
		if s.Names != nil {
			name = quote(s.Names[i], '"')
		}
		p.put(pick(i > 0, ", ", ""), name, " := ", arg)
	}
	p.put(")")
}

func (l *Lambda) print(p *printer) {
	p.put("lambda ")
	each(p, l.Params, ", ", func(v *Var) { v.print(p) })
	p.put(": ", l.Body)
}

func (k *Kernel) print(p *printer) {
	function, id := p.linker.LinkKernel(k)
	p.put(function, "(")
	if id != 0 {
		p.put(strconv.FormatInt(id, 10), "::BIGINT", pick(len(k.Args) > 0, ", ", ""))
	}
	p.put(k.Args, ")")
}

func (a *Aggregate) print(p *printer) {
	name, args := a.Name, a.Args
	if a.Fold != nil {
		name = p.linker.LinkFold(a.Fold)
	} else if a.Holder != nil {
		var id int64
		name, id = p.linker.LinkHolder(a.Holder)
		args = append([]Expr{Lit(id)}, args...)
	}
	p.put(name, "(", pick(a.Distinct, "DISTINCT ", ""), args)
	if len(a.OrderBy) > 0 {
		p.put(" ORDER BY ", a.OrderBy)
	}
	p.put(pick(a.IgnoreNulls, " IGNORE NULLS)", ")"))
	if a.Filter != nil {
		p.put(" FILTER (WHERE ", a.Filter, ")")
	}
	w := a.Over
	if w == nil {
		return
	}
	p.put(" OVER (", pick(len(w.PartitionBy) > 0, "PARTITION BY ", ""), w.PartitionBy)
	p.put(pick(len(w.OrderBy) > 0, " ORDER BY ", ""), w.OrderBy)
	if w.Frame != nil {
		p.put(" ")
		w.Frame.printBare(p)
	}
	p.put(")")
}

func (s *Select) printQuery(p *printer) {
	p.put("SELECT ", pick(s.Distinct, "DISTINCT ", ""))
	if len(s.Items) == 0 {
		p.put("true AS nothing")
	}
	each(p, s.withStar(), ", ", func(item Item) {
		p.bare(item.Expr)
		if item.As != nil && item.As != item.Expr {
			p.put(" AS ", item.As)
		}
	})
	if s.From != nil {
		p.put(" FROM ", s.From)
	}
	if len(s.Where) > 0 {
		p.put(" WHERE ")
		each(p, s.Where, " AND ", p.bare)
	}
	if s.Sets != nil {
		p.put(" GROUP BY GROUPING SETS (")
		each(p, s.Sets, ", ", func(set []Expr) { p.put("(", set, ")") })
		p.put(")")
	} else if len(s.GroupBy) > 0 {
		p.put(" GROUP BY ", s.GroupBy)
	}
	if len(s.OrderBy) > 0 {
		p.put(" ORDER BY ", s.OrderBy)
	}
	if s.Limit != nil {
		p.put(" LIMIT ", s.Limit)
	}
	if s.Offset != nil {
		p.put(" OFFSET ", s.Offset)
	}
}

// withStar returns s's list, with * for a start that repeats the one below. DuckDB is slow to parse each item.
func (s *Select) withStar() []Item {
	from, _ := s.From.(*Derived)
	if from == nil || s.Sets != nil || len(s.GroupBy) > 0 {
		return s.Items
	}
	inner, _ := from.Query.(*Select)
	if inner == nil || len(inner.Items) < 2 || len(inner.Items) > len(s.Items) {
		return s.Items
	}
	for i, below := range inner.Items {
		if item := s.Items[i]; item.Expr != below.As || item.As != below.As {
			return s.Items
		}
	}
	return append([]Item{{Expr: T("*")}}, s.Items[len(inner.Items):]...)
}

func (s *SetOp) printQuery(p *printer) {
	each(p, s.Operands, " "+s.Op+" ", func(q Query) { p.put("(", q, ")") })
}

func (w *With) printQuery(p *printer) {
	recursive := false
	for _, cte := range w.CTEs {
		recursive = recursive || cte.Recursive
	}
	p.put("WITH ", pick(recursive, "RECURSIVE ", ""))
	each(p, w.CTEs, ", ", func(cte *CTE) {
		p.put(p.name("t", cte), " AS ", pick(cte.Stored, "MATERIALIZED ", ""), "(", cte.Query, ")")
	})
	p.put(" ", w.Body)
}

func (c *CTE) printFrom(p *printer)     { p.put(p.name("t", c)) }
func (d *Derived) printFrom(p *printer) { p.put("(", d.Query, ")") }
func (t *Table) printFrom(p *printer)   { p.put(t.Name) }

func (s *Scan) printFrom(p *printer) {
	function, id := p.linker.LinkScan(s)
	p.put(function, "(", strconv.FormatInt(id, 10), ")")
}

func (t *TableFunc) printFrom(p *printer) {
	p.put(t.Name, "(", t.Args)
	for _, o := range t.Options {
		p.put(", ", o.Name, " = ", o.Value)
	}
	p.put(")")
}

func (v *Values) printFrom(p *printer) {
	p.put("(VALUES ")
	each(p, v.Rows, ", ", func(row []Expr) { p.put("(", row, ")") })
	p.put(") AS ", p.name("t", v), "(")
	each(p, v.Columns, ", ", func(c Column) { c.print(p) })
	p.put(")")
}

func (j *Join) printFrom(p *printer) {
	p.put(j.Left, " ", j.Keyword, " ")
	if _, nested := j.Right.(*Join); nested {
		p.put("(", j.Right, ")")
	} else {
		p.put(j.Right)
	}
	if j.On != nil {
		p.put(" ON ", j.On)
	}
}
