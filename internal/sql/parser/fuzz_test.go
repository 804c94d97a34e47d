package parser

import (
	"errors"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func FuzzParse(f *testing.F) {
	seeds := []string{
		"SELECT «(»1«)»", "SELECT «(»SELECT 1«)»", "SELECT * FROM «(»t«)»", "«(»SELECT 1«)»",
		"«1+»1", "«-»1", "«NOT »a", "«f(»1«)»", "a«[0]»", "a«.b»", "a«::int»",
		"«CASE WHEN a THEN »1« END»", "SELECT 1« UNION SELECT 1»", "SELECT * FROM t« JOIN t»", "FROM t« |> WHERE a»",
		"«WITH a AS (»SELECT 1«) SELECT 1»",
		"«EXPLAIN »SELECT 1", "«/*»«*/»1", "«'a' »", "«9»", "1e«9»", "«x -> »1", "a IN («1,»1)",
		"«SELECT 1;»", "«(a, »b«)»", "INTERVAL «1 DAY »", "«CAST(»1« AS INT)»",
	}
	for _, c := range syntaxCases(f) {
		seeds = append(seeds, c[1])
	}
	fuzztest.Text(f, seeds, func(t *testing.T, sql string) {
		pieces, _ := Split(sql)
		for _, p := range pieces {
			if p.Text != sql[p.Offset:p.Offset+len(p.Text)] {
				t.Errorf("the statement %q is not at %d", p.Text, p.Offset)
			}
		}
		_, err := Statement(sql)
		if _, outlineErr := OutlineStatement(sql); fuzztest.Accepted(t, err) && outlineErr != nil &&
			!errors.Is(outlineErr, sparkerr.NotSupported) {
			t.Errorf("a statement has no outline: %v", outlineErr)
		}
		_, err = Expr(sql)
		fuzztest.Accepted(t, err)
		_, err = Name(sql)
		fuzztest.Accepted(t, err)
	})
}

func FuzzScript(f *testing.F) {
	settings := &conf.Query{Values: map[string]string{"a": "${b}${b}", "b": "1", "loop": "${loop}"}}
	fuzztest.Text(f, []string{
		"BEGIN DECLARE x INT DEFAULT ${a}; l: WHILE x < 5 DO IF x = 2 THEN LEAVE l; ELSEIF true THEN SET x = 1; END IF; END WHILE l; END",
		"BEGIN DECLARE c CONDITION FOR SQLSTATE '22012'; DECLARE EXIT HANDLER FOR c, " +
			"NOT FOUND BEGIN END; FOR r AS FROM t DO SELECT 1; END FOR; END",
		"BEGIN CASE 1 WHEN 1 THEN REPEAT SELECT CASE WHEN a THEN b END; UNTIL true END REPEAT; ELSE SELECT '${hivevar:b}'; END CASE; END",
		"CREATE TEMP FUNCTION f(a INT DEFAULT 1) RETURNS TABLE (b INT) RETURN SELECT a", "EXECUTE IMMEDIATE 'a' INTO b USING 1 AS c",
		"CREATE TABLE t (a STRUCT<b: CHAR(1)> DEFAULT NULL)",
		"«BEGIN »SELECT 1;« END;»", "BEGIN «SELECT 1;» END", "«${»a«}»", "«${a}»${loop}",
	}, func(t *testing.T, script string) {
		script, err := Substitute(script, settings)
		if fuzztest.Accepted(t, err) {
			Split(script)
			_, err = Statement(script)
			fuzztest.Accepted(t, err)
		}
	})
}

func FuzzDDL(f *testing.F) {
	fuzztest.Text(f, []string{
		"id BIGINT NOT NULL COMMENT 'key', `a ``b` ARRAY<MAP<STRING, DECIMAL(38, 2)>>",
		"STRUCT<x: INTERVAL DAY TO SECOND, y STRUCT<>, z: TIMESTAMP_NTZ NOT NULL>",
		"v VARCHAR(3), i INTERVAL, n VOID, m INTERVAL YEAR", "a «ARRAY<»INT«>»", "a «STRUCT<b:»INT«>»", "«a INT,»b INT", "a DECIMAL(«9»)",
	}, func(t *testing.T, text string) {
		_, err := Type(text)
		fuzztest.Accepted(t, err)
		schema, err := Schema(text)
		if !fuzztest.Accepted(t, err) || len(schema.Fields) == 0 {
			return
		}
		if again, err := Schema(schema.DDL()); err != nil || !types.Equal(schema, again) {
			t.Errorf("%.200s reads back as %.200v: %v", schema.DDL(), again, err)
		}
	})
}

func FuzzJSONType(f *testing.F) {
	fuzztest.Text(f, []string{
		`{"type":"struct","fields":[{"name":"a b","type":"decimal(5,2)","nullable":false,"metadata":{}},{"name":"","type":"interval day to hour"}]}`,
		`{"type":"map","keyType":"string","valueType":{"type":"array","elementType":"array<long>","containsNull":false},"valueContainsNull":true}`,
		`«{"type":"array","elementType":»"byte"«}»`,
		`{"type":"struct","fields":[«{"name":"a","type":"void"},»{"type":"udt"}]}`, `{"type":«[»«]»}`,
	}, func(t *testing.T, text string) {
		parsed, err := TypeOrJSON(text)
		if !fuzztest.Accepted(t, err) {
			return
		}
		written := TypeJSON(types.ArrayOf(parsed))
		again, err := TypeOrJSON(written)
		// The array can take a type past the limit on depth.
		if fuzztest.Accepted(t, err) && TypeJSON(again) != written || err != nil && len(written) < 5000 {
			t.Errorf("%.200s reads back as %.200v: %v", written, again, err)
		}
	})
}
