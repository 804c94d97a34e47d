package profile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
)

// Positions is how many column numbers stand for places in a scan's rows. A profiled query keeps
// its column IDs above them, since DuckDB's profile shows both as the same kind of name.
const Positions = 1 << 16

// Names says what the generated names in one program's SQL stand for.
type Names struct {
	Columns map[ducksql.Column]Column
	Sources []Source
	// Generators describes the steps that make any number of rows from each.
	Generators []string
	// Tables describes the temporary tables, by name.
	Tables map[string]string
	// Kernels and Scans are what the connection has linked, by number.
	Kernels map[int64]string
	Scans   []*ducksql.Scan
}

// Column describes a column of the SQL.
type Column struct {
	Name string
	// Copy, if Name is empty, is the column whose values this has.
	Copy ducksql.Column
	// Computed says that an expression gives the column.
	Computed bool
	// Partial says that the column only goes into Name, as a sum goes into an average.
	Partial bool
}

// Source is a place from which a query reads.
type Source struct {
	Text string
	// View is the nearest view, table or CTE that holds the read, if there is one.
	View string
	From ducksql.From
	// Columns are the names in its files, and Places those of the columns that From numbers.
	Columns []string
	Places  map[ducksql.Column]string
}

func (n *Names) column(id ducksql.Column) (Column, bool) {
	c, ok := n.Columns[id]
	if ok && c.Name == "" && c.Copy != 0 && c.Copy != id {
		c, ok = n.column(c.Copy)
		c.Computed = false
	}
	return c, ok && c.Name != ""
}

func generatedColumn(word string) (ducksql.Column, bool) {
	digits, ok := strings.CutPrefix(word, "c")
	id, err := strconv.ParseUint(digits, 10, 31)
	return ducksql.Column(id), ok && err == nil
}

// phrase is one of DuckDB's expressions in the user's names.
type phrase struct {
	// text is empty if the expression has parts that only the generated SQL explains.
	text string
	// uses lists the columns and functions in it.
	uses []string
}

const tokenPattern = `'(?:[^']|'')*'(?:::\w+)?|"(?:[^"]|"")*"|go\d+\(\d+(?:, )?|#\d+|\d[\w.]*|[\pL_][\pL\pN_]*`

// plainWords mean in DuckDB's expressions what they mean in Spark's.
const plainWords = " AND OR NOT IS NULL IN BETWEEN DISTINCT FROM CAST AS true false ASC DESC NULLS FIRST LAST" +
	" TINYINT SMALLINT INTEGER BIGINT FLOAT DOUBLE DECIMAL DATE TIMESTAMP VARCHAR contains length year month abs "

// maxPhrase is the length past which a list of columns reads better than the expression.
const maxPhrase = 160

// translate puts an expression in the user's names. It is about the rows of input, which may be nil.
func (t *tree) translate(expr string, input *operator) phrase {
	if inner, ok := uncompressed(expr); ok {
		return t.translate(inner, input)
	}
	var p phrase
	plain := !strings.Contains(expr, "~") && !strings.Contains(expr, "#[")
	use := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(p.uses, name) {
				p.uses = append(p.uses, name)
			}
		}
	}
	p.text = t.tokens.ReplaceAllStringFunc(expr, func(token string) string {
		id, generated := generatedColumn(token)
		switch word := strings.ReplaceAll(strings.Trim(token, `"`), `""`, `"`); {
		case token[0] == '\'':
			return token[:strings.LastIndexByte(token, '\'')+1]
		case '0' <= token[0] && token[0] <= '9', strings.Contains(plainWords, " "+token+" ") && !t.fileColumns[token]:
			return token
		case token[0] == '#':
			index, _ := strconv.Atoi(token[1:])
			column := t.output(input, index)
			use(column.uses...)
			plain = plain && column.text != ""
			return column.text
		case token[0] == 'g' && strings.Contains(token, "("):
			_, number, _ := strings.Cut(strings.TrimSuffix(token, ", "), "(")
			id, _ := strconv.ParseInt(number, 10, 64)
			name := t.Kernels[id]
			plain = plain && name != ""
			return name + "("
		case generated && id < Positions && !t.fileColumns[word]:
			name := t.sourceUnder(input).Places[id]
			plain = plain && name != ""
			if name != "" {
				use(name)
			}
			return name
		case generated && id >= Positions:
			c, known := t.column(id)
			plain = plain && known && !c.Partial
			if known {
				use(c.Name)
			}
			return c.Name
		case t.fileColumns[word]:
			use(word)
			return word
		}
		plain = false
		return token
	})
	if !plain || len(p.text) > maxPhrase && len(p.uses) > 0 {
		p.text = ""
	}
	return p
}

// uncompressed removes the call by which DuckDB narrows a column on its way through a sort or an aggregation.
func uncompressed(expr string) (string, bool) {
	if !strings.HasPrefix(expr, "__internal_compress") && !strings.HasPrefix(expr, "__internal_decompress") {
		return "", false
	}
	_, args, ok := strings.Cut(expr, "(")
	end := strings.IndexAny(args, ",)")
	if !ok || end < 0 {
		return "", false
	}
	return args[:end], true
}

// output returns one column of the rows that op gives, where the profile shows which that is.
func (t *tree) output(op *operator, index int) phrase {
	if op == nil {
		return phrase{}
	}
	var columns []string
	switch op.Type {
	case "PROJECTION":
		columns = op.Info["Projections"]
	case "HASH_GROUP_BY", "PERFECT_HASH_GROUP_BY":
		columns = op.Info["Groups"]
	}
	if index >= len(columns) {
		return phrase{}
	}
	return t.translate(columns[index], op.input())
}

// list translates expressions and joins them. If any has no plain form, it lists what they use, after vague.
func (t *tree) list(exprs []string, input *operator, separator, vague string) string {
	var texts, uses []string
	for _, expr := range exprs {
		p := t.translate(expr, input)
		texts, uses = append(texts, bare(p.text)), append(uses, p.uses...)
	}
	if !slices.Contains(texts, "") {
		return strings.Join(distinct(texts), separator)
	}
	if len(uses) == 0 {
		return ""
	}
	return vague + strings.Join(distinct(uses), ", ")
}

// bare drops the brackets around a whole expression, unless they hold an OR apart from its neighbours.
func bare(text string) string {
	if !strings.HasPrefix(text, "(") || strings.Contains(text, " OR ") {
		return text
	}
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 && i < len(text)-1 {
				return text
			}
		}
	}
	return strings.TrimSuffix(text[1:], ")")
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}
