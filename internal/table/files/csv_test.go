//go:build cgo

package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

const malformed = "MALFORMED_RECORD_IN_PARSING"

func TestCSVModes(t *testing.T) {
	s := open(t)
	dir := folder(t, "a.csv", "1,x\n\nmany,y\n3\n4,z,extra\n")
	read := s.Read().SchemaDDL("n int, s string")
	expectFailure(t, read.CSV(dir), malformed, "a.csv", "line 3", "column 1 (n)", `"many"`, "PERMISSIVE")
	expectFailure(t, read.CSV(dir).SelectExpr("s"), malformed, "line 4", "column 2")
	expect(t, read.Option("mode", "permissive").CSV(dir), "n:int,s:string {1, x} {null, y} {3, null} {4, z}")
	expect(t, read.Option("mode", "DROPMALFORMED").CSV(dir), "n:int,s:string {1, x}")
	expect(t, read.Option("mode", "DROPMALFORMED").CSV(dir).SelectExpr("n"), "n:int {1} {3} {4}")
	drop := read.Option("mode", "DROPMALFORMED")
	expect(t, drop.Option("columnPruning", false).CSV(dir).SelectExpr("n"), "n:int {1}")
	expect(t, drop.Option("multiLine", true).CSV(dir).SelectExpr("n"), "n:int {1}")
	expect(t, drop.Option("multiLine", true).Option("columnPruning", true).CSV(dir).SelectExpr("n"), "n:int {1} {3} {4}")
	expect(t, s.Read().SchemaDDL("n int, _corrupt_record string, s string").CSV(dir),
		"n:int,_corrupt_record:string,s:string {1, null, x} {null, many,y, y} {3, 3, null} {4, 4,z,extra, z}")
}

func TestLoadKeepsTheSameRecordsWhetherOrNotAValueSpansLines(t *testing.T) {
	load := open(t).Loader().Option("mode", "DROPMALFORMED")
	for _, value := range []string{"x", "\"x\ny\""} {
		dir := folder(t, "a.csv", "n,s\n1,"+value+"\n3\n4,z,extra\n5,y\n")
		expect(t, load.Load(dir).SelectExpr("int(n) n"), "n:int {1} {3} {4} {5}")
	}
}

func TestCSVDialects(t *testing.T) {
	s := open(t)
	read := s.Read().Option("header", true).Option("inferSchema", true)
	file := func(text string) string { return folder(t, "f.csv", text) }
	expect(t, read.CSV(file("\uFEFFa,A,,b\r1,2.5,2024-01-31,true\r")), "a0:int,A1:double,_c2:date,b:boolean {1, 2.5, 2024-01-31, true}")
	expect(t, read.Option("sep", "||").Option("comment", "#").Option("nullValue", "-").CSV(file("#x\na||b\n-||\"||\"\n2||\n")),
		"a:int,b:string {null, ||} {2, null}")
	broken := file("a,b\r\n\"x\r\n\r\ny\",1\r\n")
	expect(t, read.Option("multiLine", true).CSV(broken), "a:string,b:int {x\n\ny, 1}")
	expectFailure(t, read.CSV(broken), malformed, "line 2", "multiLine")
	latin := file("a\nok\ncaf\xe9\n")
	expectFailure(t, read.CSV(latin), "MALFORMED_CHARACTER_CODING", "f.csv", "line 3", "encoding")
	expect(t, read.Option("encoding", "ISO-8859-1").CSV(latin), "a:string {ok} {café}")
	expectFailure(t, read.CSV(folder(t, "f.csv.gz", "\x1f\x8b\x08")), "FAILED_READ_FILE", "f.csv.gz")
}

func TestCSVFilesAreMatchedByName(t *testing.T) {
	read := open(t).Read().Option("header", true).Option("inferSchema", true)
	expect(t, read.CSV(folder(t, "0.csv", "", "1.csv", "n,s\n1,x\n", "2.csv", "S,n\ny,2\n")), "n:int,s:string {1, x} {2, y}")
	different := folder(t, "1.csv", "n,s\n1,x\n", "2.csv", "n,t\n2,y\n")
	expectFailure(t, read.CSV(different), "FAILED_READ_FILE", "1.csv", "2.csv")
	expect(t, read.Option("enforceSchema", true).CSV(different), "n:int,s:string {1, x} {2, y}")
}

func TestLargeCSVKeepsOrderAndTypes(t *testing.T) {
	const rows = 100_000
	var text strings.Builder
	text.WriteString("id,v,pad\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,1,%s\n", i, strings.Repeat("x", 90))
	}
	fmt.Fprintf(&text, "%d,2.5,x\n", rows)
	s, dir := open(t), folder(t, "f.csv", text.String())
	for _, df := range []iskra.DataFrame{s.Load(dir), s.Read().Option("header", true).Option("inferSchema", true).CSV(dir)} {
		expect(t, df.SelectExpr("count(*) n", "sum(v) v"), "n:bigint,v:double {100001, 100002.5}")
		ids, err := iskra.Collect[struct{ ID int32 }](t.Context(), df.SelectExpr("id"))
		must(t, err)
		for i, row := range ids {
			if int(row.ID) != i {
				t.Fatalf("row %d has the id %d", i, row.ID)
			}
		}
	}
	expectFailure(t, s.Read().Option("header", true).SchemaDDL("id int, v int, pad string").
		CSV(dir).SelectExpr("sum(v)"), malformed, "line 100002")
}

func TestLoadReadsUntidyFiles(t *testing.T) {
	const want = "zip:string,price:double,day:date,note:string {00501, 1234.5, 2024-01-31, a, \"b\"} {10001, 2.0, 2024-02-01, c}"
	s := open(t)
	for name, text := range map[string]string{
		"clean":       "zip,price,day,note\n00501,1234.5,2024-01-31,\"a, \"\"b\"\"\"\n10001,2,2024-02-01,c\n",
		"backslashes": "zip,price,day,note\n00501,1234.5,2024-01-31,\"a, \\\"b\\\"\"\n10001,2,2024-02-01,c\n",
		"european":    "\uFEFFsep=;\r\nzip;price;day;note\r\n00501;1.234,5;31.01.2024;a, \"b\"\r\n10001;2;01.02.2024;c\r\n",
		"spreadsheet": "Sales,,,,\n,,,,\nzip,price,day,note,\n00501,\"1,234.50\",1/31/2024,\"a, \"\"b\"\"\",\n,,,,\n10001,2,2/1/2024,c,\n",
		"typed":       "Prices\n\nzip | price | day | note\n 00501 | 1234.5 | Jan 31st, 2024 | a, \"b\"\n10001 | +2 | 1-FEB-2024 | c",
	} {
		t.Run(name, func(t *testing.T) { expect(t, s.Load(folder(t, "f.csv", text)), want) })
	}
	for text, want := range map[string]string{
		"1,x\n2,y\n":               "_c0:int,_c1:string {1, x} {2, y}",
		"a,b\n\"x\ny\",NA\nNA,2\n": "a:string,b:int {x\ny, null} {NA, 2}",
		"a,b\n9007199254740993,123456789012345678901\n":          "a:bigint,b:string {9007199254740993, 123456789012345678901}",
		"a\n9007199254740993\n0.5\n":                             "a:string {9007199254740993} {0.5}",
		"at,v\n1/31/2024 12:05 AM,1.2.10\n2/1/2024,1.2.3":        "at:timestamp,v:string {2024-01-31 00:05:00, 1.2.10} {2024-02-01 00:00:00, 1.2.3}",
		"Who,,What,\na,b,c,d\n1,2,3,4\n":                         "a:int,b:int,c:int,d:int {1, 2, 3, 4}",
		"name,\nAnn,x\nBo,y\n":                                   "name:string,_c1:string {Ann, x} {Bo, y}",
		"a,b,c\n$5,(1.5),2\n\"-$1,200.50\",3,7 €\n($2),4-,-1€\n": "a:double,b:double,c:int {5.0, -1.5, 2} {-1200.5, 3.0, 7} {-2.0, -4.0, -1}",
		"area,cost,grade\n(415),$5,2-\n(212),€5,-1\n":            "area:string,cost:string,grade:string {(415), $5, 2-} {(212), €5, -1}",
		"name,age\nBo,unknown\nTotal,3\nCy,4\n":                  "name:string,age:string {Bo, unknown} {Total, 3} {Cy, 4}",
		"a;b\n1.234;0,5\n":                                       "a:int,b:double {1234, 0.5}",
	} {
		expect(t, s.Load(folder(t, "f.csv", text)), want)
	}
}

func TestLoadNamesWhatIsAmbiguous(t *testing.T) {
	s := open(t)
	for text, option := range map[string]string{
		"day\n01/02/2024\n": "dateFormat", "day\n31/01/24\n": "dateFormat",
		"a;b\n1,234;x\n": "decimalSeparator", "land,2023\nx,5\n": "header",
	} {
		expectFailure(t, s.Load(folder(t, "f.csv", text)), "UNABLE_TO_INFER_SCHEMA", "f.csv", option)
	}
}

func TestLoaderSettlesWhatIsAmbiguous(t *testing.T) {
	s := open(t)
	expect(t, s.Loader().Option("dateFormat", "d/M/yyyy").Load(folder(t, "f.csv", "day\n01/02/2024\n")), "day:date {2024-02-01}")
	expect(t, s.Loader().Option("decimalSeparator", ",").Load(folder(t, "f.csv", "a;b\n1,234;x\n")), "a:double,b:string {1.234, x}")
	for text, kept := range map[string]string{
		"id,kg\n1,2\n2,3\n\"Grand Total:\",5\n\n": "id:string,kg:int {1, 2} {2, 3} {Grand Total:, 5}",
		"id,kg\n,[kg]\n1,2\n2,3\n":                "id:int,kg:string {null, [kg]} {1, 2} {2, 3}",
		"id,kg\nno.,kg\n1,2\n2,3\nSum,5\n":        "id:string,kg:string {no., kg} {1, 2} {2, 3} {Sum, 5}",
	} {
		dir := folder(t, "f.csv", text)
		expectFailure(t, s.Load(dir), "UNABLE_TO_INFER_SCHEMA", "f.csv", "summaryRows")
		expect(t, s.Loader().Option("summaryRows", "skip").Load(dir), "id:int,kg:int {1, 2} {2, 3}")
		expect(t, s.Loader().Option("summaryRows", "keep").Load(dir), kept)
	}
}

func TestText(t *testing.T) {
	read, dir := open(t).Read().Format("text"), folder(t, "f.txt", "a\r\n\nb\n")
	expect(t, read.Load(dir), "value:string {a} {} {b}")
	expect(t, read.Option("wholetext", true).Load(dir), "value:string {a\r\n\nb\n}")
}

func TestAChangedFileIsNotMisread(t *testing.T) {
	path := filepath.Join(folder(t, "f.csv", "a\n1\n"), "f.csv")
	df := open(t).Load(path)
	expect(t, df, "a:int {1}")
	must(t, os.WriteFile(path, []byte("b\n12345\n"), 0o666))
	expectFailure(t, df, "FAILED_READ_FILE.FILE_NOT_EXIST", path)
}

func TestASchemaLeavesLoadsSpellingsInForce(t *testing.T) {
	s := open(t)
	typed := s.Loader().SchemaDDL("item STRING, amount DECIMAL(12,2), n INT, day DATE, ok BOOLEAN")
	const columns, header = "item:string,amount:decimal(12,2),n:int,day:date,ok:boolean ", "item;amount;n;day;ok\n"
	for text, want := range map[string]string{
		"Prices\n\n" + header +
			"007;1,50;00501;31.01.2024;true\n;;;;\nNA;(1.234,5);NA;2-Feb-2024;N/A\n": "{007, 1.50, 501, 2024-01-31, true} {NA, -1234.50, null, 2024-02-02, null}",
		"ok,Day,n,amount,item,more\ntrue,1/31/2024,\"1,000\",$12.50,\"a\\\"b\",x\n": `{a"b, 12.50, 1000, 2024-01-31, true}`,
	} {
		expect(t, typed.Load(folder(t, "a.csv", text)), columns+want)
	}
	expect(t, typed.Load(folder(t, "a.csv", header+"a;1;3.0;;\n")), columns+"{a, 1.00, 3, null, null}")
	expectFailure(t, typed.Load(folder(t, "a.csv", header+"a;1;3;45322;\n")), malformed, "45322")
	// What settles the mark comes late, and in another thread's part of the file.
	large := folder(t, "a.csv", header+strings.Repeat("a;1,250;1;2024-01-01;true\n", 400000)+"a;0,5;1;2024-01-01;true\n")
	expect(t, typed.Load(large).SelectExpr("string(sum(amount)) s"), "s:string {500000.50}")

	amounts := func(text string) string { return folder(t, "a.csv", "item;amount\n"+text) }
	typed = s.Loader().SchemaDDL("item STRING, amount DECIMAL(12,3)").Option("header", true)
	const two = "item:string,amount:decimal(12,3) "
	expectFailure(t, typed.Load(amounts("a;1,250\n")), "UNABLE_TO_INFER_SCHEMA", "decimalSeparator")
	expectFailure(t, typed.Load(amounts("a;1,5\nb;2.5\n")), "UNABLE_TO_INFER_SCHEMA", "`amount`", "two decimal marks")
	expectFailure(t, typed.Load(amounts("a;1,5\nTotal;1,5\n")), "UNABLE_TO_INFER_SCHEMA", "summaryRows")
	expectFailure(t, typed.Load(amounts("a;1,2,3\n")), malformed, "1,2,3")
	expectFailure(t, typed.Option("decimalSeparator", ",").Load(amounts("a;1.5\n")), malformed, "1.5")
	expect(t, typed.Option("decimalSeparator", ",").Load(amounts("a;1,250\n")), two+"{a, 1.250}")
	expect(t, typed.Option("locale", "de-DE").Load(amounts("a;1.250\n")), two+"{a, 1250.000}")
	expect(t, typed.Option("mode", "PERMISSIVE").Load(amounts("a;1,5\nb;much\n")), two+"{a, 1.500} {b, null}")
}

// The values are Spark 4.1.2's.
func TestLocale(t *testing.T) {
	s, dir := open(t), folder(t, "a", "1.234,5\n1,234.5\n1\u202f234,5\n1’234.5\n-0,5\n")
	read := s.Read().Option("sep", ";").Option("mode", "PERMISSIVE")
	for locale, want := range map[string]string{
		"de-DE": "{1234.5} {null} {null} {null} {-0.5}", "fr-FR": "{null} {null} {1234.5} {null} {-0.5}",
		"de-CH": "{null} {null} {null} {1234.5} {null}", "en-GB": "{null} {1234.5} {null} {null} {-5.0}",
	} {
		expect(t, read.Option("locale", locale).SchemaDDL("a decimal(9,1)").CSV(dir), "a:decimal(9,1) "+want)
	}
	read = read.Option("locale", "de-DE")
	expect(t, read.Option("inferSchema", true).CSV(folder(t, "a", "1.234;1,5")), "_c0:decimal(4,0),_c1:string {1234, 1,5}")
	expect(t, read.Option("prefersDecimal", true).JSON(folder(t, "a", `{"a":"1.234,5"}`)), "a:decimal(5,1) {1234.5}")
	expectFailure(t, read.Option("dateFormat", "d MMMM yyyy").CSV(dir), sparkerr.NotSupported, "months")
}

func TestLoadsOptions(t *testing.T) {
	s, path := open(t), folder(t, "prices.dat", "item;amount\na;1,250\n")+"/prices.dat"
	from := "SELECT p.amount FROM '" + path + "' WITH (format = 'csv', decimalSeparator = ','"
	expect(t, query(t, s, from+") p"), "amount:double {1.25}")
	expect(t, query(t, s, from+", 'schema' = 'item STRING, amount DECIMAL(5,3)') AS p"), "amount:decimal(5,3) {1.250}")
	_, err := s.SQL(t.Context(), from+", dateFromat = 'd') p")
	expectError(t, err, "INVALID_OPTIONS", "Did you mean dateFormat?")
	expectFailure(t, s.Loader().Option("delimeterr", ";").CSV(path), "INVALID_OPTIONS", "delimeterr")
	expectFailure(t, s.Read().Option("decimalSeparator", ",").CSV(path), "INVALID_OPTIONS", "WITH (decimalSeparator")
	for range 20 {
		expect(t, query(t, s, "SELECT from_csv('1;5', 'a INT, b INT', map('sep', ',', 'SEP', ';')).b b"), "b:int {5}")
	}
}
