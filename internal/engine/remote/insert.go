package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

// insertOverwrite is an INSERT OVERWRITE in SQL text. It is found by its tokens, since Spark has forms that iskra
// does not parse, such as DIRECTORY and several inserts after one FROM.
type insertOverwrite struct {
	// Each is SQL text: a name, a PARTITION clause, a string literal and a query. There is a table or a directory.
	table, partition, directory, query string
	// ownMode says that the statement has the option partitionOverwriteMode.
	ownMode bool
}

// checkInserts is checkOverwrite for each INSERT OVERWRITE in a statement.
func (s *Session) checkInserts(ctx context.Context, sql *pb.SQL) error {
	inserts, err := findOverwrites(sql.Query)
	for _, insert := range inserts {
		target, err := s.emptiedBy(ctx, insert)
		if err != nil {
			return err
		}
		if target == "" {
			continue
		}
		query := &pb.SQL{Query: insert.query, PosArguments: sql.PosArguments, NamedArguments: sql.NamedArguments}
		if err := s.checkOverwrite(ctx, target, "the query", sqlRelation(query)); err != nil {
			return err
		}
	}
	return err
}

// emptiedBy returns the folder that Spark empties before it runs an insert's query, or "".
func (s *Session) emptiedBy(ctx context.Context, insert insertOverwrite) (string, error) {
	if insert.table == "" {
		// Spark fills in the variables that a literal may have.
		return s.textOf(ctx, "SELECT "+cmp.Or(insert.directory, "''"))
	}
	table, err := s.describeTable(ctx, insert.table)
	if err != nil || safeFormats.MatchString(table.Provider) {
		return "", err
	}
	if insert.partition != "" {
		// Spark describes only a partition that exists, and whose columns all have values.
		partition, err := s.describeTable(ctx, insert.table+" "+insert.partition)
		if err != nil || partition.Location != "" {
			return partition.Location, err
		}
	}
	dynamic, err := s.isDynamic(ctx, len(table.Partitions) > 0, table.Options)
	if dynamic && !insert.ownMode || err != nil {
		return "", err
	}
	return table.Location, nil
}

type tableDescription struct {
	Location, Provider string
	Partitions         []string          `json:"partition_columns"`
	Options            map[string]string `json:"storage_properties"`
}

// describeTable returns nothing for what is not a table of files: another catalog's, or one that does not exist.
func (s *Session) describeTable(ctx context.Context, name string) (d tableDescription, err error) {
	text, err := s.textOf(ctx, "DESCRIBE TABLE EXTENDED "+name+" AS JSON")
	if isAnalysisError(err) {
		return d, nil
	}
	if err == nil && json.Unmarshal([]byte(text), &d) != nil {
		err = protocolError("the description of %s is not JSON", name)
	}
	return d, err
}

// textOf runs a statement whose result is one string.
func (s *Session) textOf(ctx context.Context, sql string) (string, error) {
	rows, _, err := s.collect(ctx, &message{encoded: sqlRelation(&pb.SQL{Query: sql})})
	if err != nil {
		return "", err
	} else if len(rows) != 1 || len(rows[0]) != 1 {
		return "", protocolError("%s did not give one value", sql)
	}
	return fmt.Sprint(rows[0][0]), nil
}

// word is a token, and how many brackets are open round it. Those count as outside themselves.
type word struct {
	parser.Token
	depth int
}

func (w word) is(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(w.Text, text) })
}

// words returns the tokens of text, and then an empty one at its end.
func words(text string) (all []word) {
	depth := 0
	for t := parser.NextToken(text, 0); t.Kind != parser.End; t = parser.NextToken(text, t.Offset+len(t.Text)) {
		if t.Text == ")" {
			depth--
		}
		all = append(all, word{t, depth})
		if t.Text == "(" {
			depth++
		}
	}
	return append(all, word{Token: parser.Token{Kind: parser.End, Offset: len(text)}})
}

var overwriteWords = regexp.MustCompile(`(?is)\binsert\b.*\boverwrite\b`)

func findOverwrites(text string) (inserts []insertOverwrite, err error) {
	if !overwriteWords.MatchString(text) {
		return nil, nil
	}
	all := words(text)
	if all[0].is("BEGIN", "EXECUTE") {
		return nil, sparkerr.Unsupported("INSERT OVERWRITE in a script or EXECUTE IMMEDIATE on a cluster, " +
			"where it could remove its own input; run it as a statement of its own")
	} else if !all[0].is("INSERT", "WITH", "FROM") {
		return nil, nil
	}
	var starts []int
	for i, w := range all {
		if w.Kind == parser.End || w.depth == 0 && w.is("INSERT") && all[i+1].is("INTO", "OVERWRITE") {
			starts = append(starts, i)
		}
	}
	for i, start := range starts[:len(starts)-1] {
		if all[start+1].is("OVERWRITE") {
			inserts = append(inserts, parseOverwrite(text, text[:all[starts[0]].Offset], all[start+2:starts[i+1]+1]))
		}
	}
	return inserts, nil
}

// parseOverwrite takes the words from after INSERT OVERWRITE to the first that is not a part of it.
// shared is the WITH and FROM clauses before the statement's first insert.
func parseOverwrite(text, shared string, rest []word) (insert insertOverwrite) {
	at := func(i int) word { return rest[min(i, len(rest)-1)] }
	// after returns the place after the brackets that open at i.
	after := func(i int) int {
		return i + 2 + slices.IndexFunc(rest[min(i+1, len(rest)-1):], func(w word) bool { return w.depth <= 0 })
	}
	i := 0
	if at(i).is("TABLE") || at(i).is("LOCAL") && at(i+1).is("DIRECTORY") {
		i++
	}
	switch start := i; {
	case at(i).is("DIRECTORY") && at(i+1).Kind == parser.String:
		insert.directory = at(i + 1).Text
	case at(i).is("DIRECTORY") && at(i+1).is("USING"):
	case at(i).is("IDENTIFIER") && at(i+1).is("("):
		i = after(i + 1)
		insert.table = text[at(start).Offset:at(i).Offset] + "\n"
	default:
		for i++; at(i).is("."); {
			i += 2
		}
		insert.table = text[at(start).Offset:at(i).Offset] + "\n"
	}
	for ; i < len(rest)-1 && !startsQuery(rest[i:]); i++ {
		value := at(i + 1)
		if value.is("=") {
			value = at(i + 2)
		}
		switch name := strings.ToLower(at(i).Value()); {
		case at(i).depth == 0 && at(i).is("PARTITION"):
			insert.partition = text[at(i).Offset:at(after(i+1)).Offset] + "\n"
		case name == "path" && value.Kind == parser.String:
			insert.directory = value.Text
		case name == "partitionoverwritemode":
			insert.ownMode = true
		}
	}
	insert.query = text[at(i).Offset:at(len(rest)).Offset]
	if at(i).is("WITH") && shared != "" {
		insert.query = "(" + strings.TrimRight(insert.query, "; \t\r\n") + "\n)"
	}
	insert.query = shared + insert.query
	return insert
}

// startsQuery tells a query from the clauses before it, such as a list of columns or WITH (options).
func startsQuery(rest []word) bool {
	i := slices.IndexFunc(rest, func(w word) bool { return !w.is("(") })
	if rest[0].depth > 0 || i < 0 || i == len(rest)-1 {
		return false
	}
	first, next := rest[i], rest[i+1]
	return first.is("SELECT", "VALUES", "FROM", "TABLE", "MAP", "REDUCE") && !next.is(",", ")") ||
		first.is("WITH") && !next.is("(", "SERDEPROPERTIES")
}
