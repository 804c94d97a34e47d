package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
)

// operator is a node of DuckDB's profile.
type operator struct {
	Type     string           `json:"type"`
	Info     map[string]lines `json:"extra_info"`
	Rows     int64            `json:"intermediate_rows"`
	Seconds  float64          `json:"timing"`
	Children []*operator      `json:"children"`
}

// lines is written as a string where there is just one.
type lines []string

func (l *lines) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if one != "" {
		*l = lines{one}
	}
	return nil
}

func (op *operator) info(key string) string { return strings.Join(op.Info[key], ", ") }

func (op *operator) input() *operator {
	if len(op.Children) == 0 {
		return nil
	}
	return op.Children[0]
}

// tree describes the operators of one statement.
type tree struct {
	*Names
	tokens *regexp.Regexp
	// fileColumns holds the names under which DuckDB's own readers know columns.
	fileColumns map[string]bool
	// printed has the SQL of each source, and scans the source of each of Go's scans.
	printed []string
	scans   map[*ducksql.Scan]Source
	// computed holds the columns that a step has been given for.
	computed map[ducksql.Column]bool
	subplans []string
	steps    []Step
}

// Steps returns the steps in DuckDB's profile of a statement, each above its inputs.
func (n *Names) Steps(profile []byte) ([]Step, error) {
	var root struct{ Operator []*operator }
	if err := json.Unmarshal(profile, &root); err != nil {
		return nil, err
	}
	t := &tree{Names: n, tokens: regexp.MustCompile(tokenPattern), fileColumns: map[string]bool{},
		scans: map[*ducksql.Scan]Source{}, computed: map[ducksql.Column]bool{}}
	for _, source := range n.Sources {
		var found scanFinder
		t.printed = append(t.printed, ducksql.Print(&ducksql.Select{From: source.From}, &found))
		for _, scan := range found {
			t.scans[scan] = source
		}
		for _, name := range source.Columns {
			t.fileColumns[name] = t.fileColumns[name] || len(found) == 0
		}
	}
	for _, op := range root.Operator {
		t.add(op, 0)
	}
	return slices.DeleteFunc(t.steps, func(s Step) bool { return s.Text == "" }), nil
}

// scanFinder gathers the scans in the SQL that it links.
type scanFinder []*ducksql.Scan

func (*scanFinder) LinkKernel(*ducksql.Kernel) (string, int64) { return "", 0 }

func (*scanFinder) LinkFold(*kernel.Fold) string { return "" }

func (*scanFinder) LinkHolder(*kernel.Holder) (string, int64) { return "", 0 }

func (f *scanFinder) LinkScan(s *ducksql.Scan) (string, int64) {
	*f = append(*f, s)
	return "", 0
}

// add appends the steps of op and its inputs. An operator with no text only moves columns or rows
// about, and its time goes to the step below it.
func (t *tree) add(op *operator, depth int) {
	at := len(t.steps)
	t.steps = append(t.steps, Step{Depth: depth, Rows: op.Rows, Time: time.Duration(op.Seconds * float64(time.Second))})
	if op.Type == "UNION" || op.Type == "CTE" || strings.HasSuffix(op.Type, "DELIM_JOIN") {
		t.steps[at].Rows = Unmeasured // rows go past these, which count none
	}
	for _, child := range op.Children {
		t.add(child, depth+1)
	}
	for i := at + 1; op.Type == "POSITIONAL_SCAN" && i < len(t.steps); i++ {
		t.steps[i].Rows, t.steps[i].Time = Unmeasured, Unmeasured // it reads the tables itself
	}
	// The inputs come first, since the lowest step that has a column is the one that computes it.
	t.steps[at].Text = t.describe(op)
	if t.steps[at].Text != "" {
		return
	}
	below := t.steps[at+1:]
	if i := slices.IndexFunc(below, func(s Step) bool { return s.Text != "" }); i >= 0 {
		below[i].Time += t.steps[at].Time
	}
	for i := range below {
		below[i].Depth--
	}
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// after returns text with a word before it, or nothing if there is no text.
func after(word, text string) string {
	if text == "" {
		return ""
	}
	return word + " " + text
}

func (t *tree) describe(op *operator) string {
	list := func(key string) string { return t.list(op.Info[key], op.input(), ", ", "") }
	switch op.Type {
	case "RESULT_COLLECTOR", "CREATE_TABLE_AS", "BATCH_CREATE_TABLE_AS", "EXECUTE":
		return ""
	case "PROJECTION":
		return t.projection(op)
	case "FILTER":
		return words("Filter", t.list(op.Info["Expression"], op.input(), " AND ", "on "))
	case "HASH_GROUP_BY", "PERFECT_HASH_GROUP_BY", "PARTITIONED_AGGREGATE", "UNGROUPED_AGGREGATE":
		var uses []string
		for _, call := range op.Info["Aggregates"] {
			uses = append(uses, t.translate(call, op.input()).uses...)
		}
		return words("Aggregate", strings.Join(distinct(uses), ", "), after("by", list("Groups")))
	case "WINDOW", "STREAMING_WINDOW":
		return words("Window", t.list(op.Info["Projections"], op.input(), ", ", "on "))
	case "ORDER_BY":
		return words("Sort", after("by", list("Order By")))
	case "TOP_N":
		return words("Top", op.info("Top"), after("by", list("Order By")))
	case "LIMIT", "STREAMING_LIMIT":
		return "Limit"
	case "UNNEST":
		// The profile does not say which generator this is.
		if generators := distinct(slices.Clone(t.Generators)); len(generators) == 1 {
			return generators[0]
		}
		return "Generate"
	case "TABLE_SCAN":
		return t.scan(op)
	case "DUMMY_SCAN", "COLUMN_DATA_SCAN", "EXPRESSION_SCAN":
		return "Values"
	case "CTE", "RECURSIVE_CTE":
		// The first input is the subplan, and the second uses it.
		return words(sentence(strings.TrimSuffix(op.Type, "CTE")+"SUBPLAN"), t.subplan(op.info("Table Index")))
	case "CTE_SCAN", "RECURSIVE_CTE_SCAN":
		return "Use subplan " + t.subplan(op.info("CTE Index"))
	case "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN":
		return "Correlated subquery"
	case "POSITIONAL_SCAN":
		return "Side by side"
	case "DELIM_SCAN":
		return "Values of the outer query"
	}
	if kind := op.info("Join Type"); kind != "" {
		conditions := slices.Concat(op.Info["Conditions"], op.Info["Condition"])
		return words(sentence(op.Type), "("+strings.ToLower(sentence(kind))+")", after("on", t.list(conditions, nil, " AND ", "")))
	}
	return sentence(op.Type)
}

// sentence turns HASH_JOIN into "Hash join".
func sentence(name string) string {
	if name == "" {
		return ""
	}
	return name[:1] + strings.ToLower(strings.ReplaceAll(name[1:], "_", " "))
}

func (t *tree) subplan(index string) string {
	if !slices.Contains(t.subplans, index) {
		t.subplans = append(t.subplans, index)
	}
	return strconv.Itoa(slices.Index(t.subplans, index) + 1)
}

// projection says what op computes, or nothing if it only passes columns on.
func (t *tree) projection(op *operator) string {
	var names, uses []string
	computes := false
	for _, expr := range op.Info["Projections"] {
		if id, ok := generatedColumn(expr); ok {
			if c, known := t.column(id); known && c.Computed && !t.computed[id] {
				t.computed[id], names, computes = true, append(names, c.Name), true
			}
		} else if _, compression := uncompressed(expr); !compression && strings.Contains(expr, "(") && !isBareCast(expr) {
			computes = true
			if p := t.translate(expr, op.input()); p.text != "" {
				names = append(names, bare(p.text))
			} else {
				uses = append(uses, p.uses...)
			}
		}
	}
	if !computes {
		return ""
	}
	if uses != nil {
		names = append(names, "from "+strings.Join(distinct(uses), ", "))
	}
	return words("Compute", strings.Join(distinct(names), ", "))
}

// isBareCast recognizes the casts by which DuckDB narrows an integer for a step, and widens it again.
func isBareCast(expr string) bool {
	return strings.HasPrefix(expr, "CAST(") && strings.Count(expr, "(") == 1
}

func (s Source) String() string {
	if s.View == "" {
		return s.Text
	}
	return fmt.Sprintf("%s (in %s)", s.Text, s.View)
}

// sourceUnder returns the source at the foot of a chain of steps with one input each, if there is one.
func (t *tree) sourceUnder(op *operator) Source {
	for op != nil && len(op.Children) == 1 {
		op = op.input()
	}
	if op == nil || op.Type != "TABLE_SCAN" {
		return Source{}
	}
	if number, ok := strings.CutPrefix(strings.ToLower(op.info("Function")), "go_scan_"); ok {
		i, _ := strconv.Atoi(number)
		return t.scans[t.Scans[i]]
	}
	table := op.info("Table")
	table = strings.Trim(table[strings.LastIndexByte(table, '.')+1:], `"`)
	if text, ok := t.Tables[table]; ok {
		return Source{Text: text}
	}
	file, _, _ := strings.Cut(op.info("Filename(s)"), ", ")
	file = "'" + strings.ReplaceAll(file, "'", "''") + "'"
	var found Source
	for i, sql := range t.printed {
		if table == "" && !strings.Contains(sql, file) || table != "" && !strings.HasSuffix(sql, " FROM "+table) {
			continue
		}
		// The profile names the file, and not which read of it this is, so keep what all of those share.
		switch source := t.Sources[i]; {
		case found.Text == "":
			found = source
		case found.Text != source.Text && table == "":
			return Source{Text: "Scan parquet " + strings.Trim(file, "'")}
		case found.View != source.View:
			found.View = ""
		}
	}
	return found
}

func (t *tree) scan(op *operator) string {
	text := cmp.Or(t.sourceUnder(op).String(), "Scan")
	if op.Info["Filters"] == nil {
		return text
	}
	const vague = "filtered on "
	filter := t.list(op.Info["Filters"], op, " AND ", vague)
	if filter != "" && !strings.HasPrefix(filter, vague) {
		filter = "where " + filter
	}
	return text + " " + cmp.Or(filter, "filtered")
}
