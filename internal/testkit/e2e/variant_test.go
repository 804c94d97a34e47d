//go:build cgo

package e2e_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

// documents has variants of several shapes, so that Spark shreds some fields and leaves others.
const documents = `SELECT id, id %% 3 AS part, v, named_struct('v', v, 'n', id) AS s, array(v, NULL) AS a, map('k', v) AS m FROM (
	SELECT id, CASE id %% 50 WHEN 0 THEN NULL WHEN 1 THEN parse_json('null') WHEN 2 THEN parse_json('[1, "é", {"x": 1.50}]')
		WHEN 3 THEN to_variant_object(named_struct('id', 'text', 'at', timestamp_seconds(id), 'raw', X'00FF', 'day', DATE '1500-01-01'))
		ELSE parse_json(format_string('{"id": %%d, "price": %%d.25, "tags": ["a", %%d], "user": {"name": "n%%d", "k%%d": null}}', id, id, id, id, id %% 7))
	END AS v FROM range(0, %d, 1, 4))`

const variantDigest = "count(v), sum(hash(id, bigint(part), to_json(v), schema_of_variant(v), to_json(s), to_json(a), to_json(m))), sum(try_variant_get(v, '$.id', 'long'))"

// sameDigest fails unless the expressions give the same for a frame as for the one that was written.
func sameDigest(s sessiontest.Site, got, written iskra.DataFrame, digest string) {
	s.Helper()
	want, err := s.Rows(written.SelectExpr("struct(" + digest + ")"))
	s.Must(err)
	s.Expect(got.SelectExpr("struct("+digest+")"), want)
}

func TestVariantsSurviveFiles(t *testing.T) {
	s := site(t)
	rows := s.Query(documents, 150_000)
	for _, format := range []string{"parquet", "delta"} {
		dir := filepath.Join(t.TempDir(), "out")
		s.Must(rows.Write().Format(format).PartitionBy("part").Save(t.Context(), dir))
		sameDigest(s, s.Load(dir), rows, variantDigest)
	}
	dir := filepath.Join(t.TempDir(), "out")
	s.Must(rows.Select(fn.Col("id"), fn.Col("v")).Write().JSON(t.Context(), dir))
	const prices = "sum(v:price::decimal(12, 2)), count(v:user.name)"
	sameDigest(s, s.Read().SchemaDDL("id long, v variant").JSON(dir), rows, prices)
	sameDigest(s, s.Read().Option("singleVariantColumn", "whole").JSON(dir).SelectExpr("whole:v AS v"), rows, prices)
	for _, format := range []string{"csv", "avro"} {
		s.ExpectError(rows.Select(fn.Col("v")).Write().Format(format).Save(t.Context(), dir+format), "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "VARIANT")
	}
}

func TestMergeKeepsVariants(t *testing.T) {
	s, dir := site(t), filepath.Join(t.TempDir(), "t")
	s.Must(s.Query(`SELECT id, parse_json('{"n": ' || id || '}') AS v FROM range(3)`).Write().Format("delta").Save(t.Context(), dir))
	s.Query("MERGE INTO delta.`%s` t USING (SELECT id, parse_json('[1]') AS v FROM range(2, 4)) s ON t.id = s.id "+
		"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *", dir)
	s.Query("DELETE FROM delta.`%s` WHERE v:n::int = 0", dir)
	s.Expect(s.Load(dir).OrderBy(fn.Col("id")), `{1, {"n":1}} {2, [1]} {3, [1]}`)
}

func TestClusterExchangesVariantsAndTimes(t *testing.T) {
	local := sessiontest.Open(t, iskra.Setting("spark.sql.timeType.enabled", "true"))
	spark := site(t)
	const times = "SELECT id, id %% 3 AS part, IF(id %% 9 = 0, NULL, make_time(id %% 24, id %% 60, id %% 59 + 0.000001)) AS t FROM range(%d)"
	for query, digest := range map[string]string{documents: variantDigest, times: "count(t), sum(hash(id, bigint(part), string(t)))"} {
		for _, from := range []sessiontest.Site{local, spark} {
			dir := filepath.Join(t.TempDir(), "out")
			from.Must(from.Query(query, 30_000).Write().PartitionBy("part").Parquet(t.Context(), dir))
			for _, to := range []sessiontest.Site{local, spark} {
				sameDigest(to, to.Read().Parquet(dir), local.Query(query, 30_000), digest)
			}
		}
	}
}

func TestVariantsAndTimesInGo(t *testing.T) {
	s := site(t)
	s.Must(s.Set(t.Context(), "spark.sql.timeType.enabled", "true"))
	type row struct {
		V value.Variant
		T value.TimeOfDay
	}
	df := s.Query(`SELECT parse_json('{"b": [1.50, null], "a": "é"}') AS V, TIME '09:05:07.5' AS T`)
	rows := collect[row](t, df)
	if text, err := json.Marshal(rows); err != nil || string(text) != `[{"V":{"a":"é","b":[1.50,null]},"T":"09:05:07.5"}]` {
		t.Errorf("got %s, %v", text, err)
	}
	const want = `{{"a":"é","b":[1.5,null]}, 09:05:07.5}`
	s.Expect(iskra.FromSlice(s.Session, rows), want)
	s.Expect(s.Range(0, 1).Select(fn.Lit(rows[0].V), fn.Lit(rows[0].T)), want)
	reader, err := df.Arrow(t.Context())
	s.Must(err)
	defer reader.Release()
	s.Expect(s.FromArrow(reader), want)
	s.ExpectFailure(iskra.FromSlice(s.Session, []row{{V: value.Variant{Metadata: []byte{1, 0, 0}, Value: []byte{2, 9}}}}), "MALFORMED_VARIANT", "")
}

func TestFunctionsTakeVariants(t *testing.T) {
	s := site(t)
	keys := udf.Try1(func(v value.Variant) (int, error) {
		decoded, err := v.Decode()
		members, _ := decoded.(map[string]any)
		return len(members), err
	})
	s.Expect(s.Query(documents, 10_000).Agg(fn.Sum(keys.Call(fn.Col("v")))), "{37600}")
}
