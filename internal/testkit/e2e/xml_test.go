//go:build cgo

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
)

const (
	orders = `SELECT id AS _id, id %% 3 AS part, IF(id %% 7 = 0, NULL, concat('é <&> "', id, '"\r\n]]>.')) AS note, id / 4 AS price,
		date_add(DATE '2020-01-01', int(id %% 999)) AS day, timestamp_millis(id * 1001) AS at, id %% 2 = 0 AS paid,
		transform(sequence(0, id %% 3), n -> named_struct('_VALUE', n, '_unit', 'kg')) AS item FROM range(0, %d, 1, 2)`
	orderDigest = "count(*), sum(hash(_id, bigint(part), note, price, day, at, paid, item))"
)

func TestXMLSurvivesFiles(t *testing.T) {
	s := site(t)
	rows := s.Query(orders, 20_000)
	for _, option := range [][2]string{{"indent", "\t"}, {"indent", ""}, {"compression", "gzip"}, {"encoding", "ISO-8859-1"}} {
		dir := filepath.Join(t.TempDir(), "out")
		s.Must(rows.Write().Format("xml").Option("rowTag", "order").Option(option[0], option[1]).PartitionBy("part").Save(t.Context(), dir))
		sameDigest(s, s.Read().Format("xml").Option("rowTag", "order").Load(dir), rows, orderDigest)
		sameDigest(s, s.Load(dir), rows, orderDigest)
	}
}

func TestClusterExchangesXML(t *testing.T) {
	local, spark := sessiontest.Open(t), site(t)
	var texts []string
	for _, from := range []sessiontest.Site{local, spark} {
		dir := filepath.Join(t.TempDir(), "out")
		from.Must(from.Query(orders, 3000).Coalesce(1).Write().Format("xml").Option("rowTag", "order").Save(t.Context(), dir))
		for _, to := range []sessiontest.Site{local, spark} {
			sameDigest(to, to.Read().Format("xml").Option("rowTag", "order").Load(dir), local.Query(orders, 3000), orderDigest)
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*.xml"))
		text, err := os.ReadFile(files[0])
		from.Must(err)
		texts = append(texts, string(text))
	}
	if texts[0] != texts[1] {
		t.Errorf("the engines write different files:\n%.400s\n%.400s", texts[0], texts[1])
	}
}

func TestMalformedXMLIsAnError(t *testing.T) {
	s := site(t)
	dir := folder(t, "value.xml", "<r>\n<b><a>1</a></b>\n<b><a>x</a></b>\n<b><a>4</a></b></r>", "tags.xml", "<r><b><a>1</a></b>\n\n<b><a>3</z></b></r>")
	typed := s.Read().Format("xml").Option("rowTag", "b").SchemaDDL("a int")
	s.ExpectFailure(typed.Load(filepath.Join(dir, "value.xml")), "MALFORMED_RECORD_IN_PARSING", "value.xml")
	s.ExpectFailure(typed.Load(filepath.Join(dir, "tags.xml")), "MALFORMED_RECORD_IN_PARSING", "tags.xml")
	s.Expect(typed.Option("mode", "PERMISSIVE").Load(filepath.Join(dir, "value.xml")), "{1} {null} {4}")
	s.Expect(typed.Option("mode", "PERMISSIVE").Load(filepath.Join(dir, "tags.xml")), "{1} {null}")
	s.Expect(typed.Option("mode", "DROPMALFORMED").Load(filepath.Join(dir, "value.xml")), "{1} {4}")
	s.ExpectFailure(s.Read().Format("xml").Load(filepath.Join(dir, "value.xml")), "XML_ROW_TAG_MISSING", "rowTag")
}

func TestLoadReadsXMLAsItIsSaved(t *testing.T) {
	s := site(t)
	const rows = `<row zip="00501"><name>café</name></row><!-- <row/> --><row zip="7"><name><![CDATA[<row>]]></name></row>`
	wide := []byte{0xff, 0xfe}
	for _, c := range `<?xml version="1.0" encoding="UTF-16"?><r>` + rows + "</r>" {
		wide = append(wide, byte(c), 0)
	}
	for _, text := range []string{
		"<r>" + rows + "</r>\r\n", string(wide), "\uFEFF<?xml version='1.0' encoding='utf-16'?><!DOCTYPE r SYSTEM 'r.dtd'><r k='>'>" + rows + "</r>",
		`<?xml version="1.0" encoding="windows-1252"?><r>` + strings.ReplaceAll(rows, "é", "\xe9") + "</r>",
		"<r>" + strings.Repeat(" <!-- x --> ", 30_000) + strings.Replace(rows, "<name>", strings.Repeat(" ", 300_000)+"<name>", 1) + "</r>",
	} {
		s.Expect(s.Load(filepath.Join(folder(t, "a.xml", text), "a.xml")), "{00501, café} {7, <row>}")
	}
	secret := filepath.Join(folder(t, "secret.txt", "hidden"), "secret.txt")
	for mention, text := range map[string]string{
		"line 2, column":       "<r>\n<row><a>1</b></row></r>",
		"before <r> is closed": "<r>" + rows,
		"ends too early":       "<r>" + rows[:30],
		"both <title> and":     "<r><title>Sales</title>" + rows + "</r>",
		"option encoding":      "<r><row><a>caf\xe9</a></row></r>",
		"limit of 1000":        "<r>" + strings.Repeat("<a>", 100_000),
		"&file;":               `<!DOCTYPE r [<!ENTITY file SYSTEM "file://` + secret + `">]><r><row><a>&file;</a></row></r>`,
		"&many;":               `<!DOCTYPE r [<!ENTITY few "ha"><!ENTITY many "&few;&few;&few;">]><r><row><a>&many;</a></row></r>`,
	} {
		if _, err := s.Rows(s.Load(filepath.Join(folder(t, "a.xml", text), "a.xml"))); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want an error with %q", err, mention)
		}
	}
}

func TestXMLColumnsDoNotDependOnEachOther(t *testing.T) {
	s, dir := site(t), folder(t, "a.xml", "<r><b><a>1</a><c>x</c></b><b><a>1,5</a></b></r>")
	read := s.Read().Format("xml").Option("rowTag", "b")
	s.Expect(read.SchemaDDL("a string, xs_any array<string>").Load(dir).Select(fn.Col("xs_any")), "{[x]} {null}")
	s.Expect(read.Option("singleVariantColumn", "v").Load(dir).SelectExpr("v:c::string"), "{x} {null}")
	s.Expect(read.Option("singleVariantColumn", "v").Load(dir).GroupBy().Count(), "{2}")
	s.ExpectFailure(read.SchemaDDL("a double").Load(dir), "MALFORMED_RECORD_IN_PARSING", `"1,5"`)
}
