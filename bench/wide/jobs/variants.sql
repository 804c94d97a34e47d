-- parse_json
SELECT count(parse_json(doc)) FROM events
-- DuckDB
SELECT count(doc::JSON::VARIANT) FROM events

-- paths in parsed JSON
SELECT sum(v:user.age::INT + length(v:city::STRING)) FROM (SELECT parse_json(doc) AS v FROM events)
-- DuckDB
SELECT sum(v.user.age::INT + length(v.city::VARCHAR)) FROM (SELECT doc::JSON::VARIANT AS v FROM events)

-- a path in shredded Parquet
SELECT sum(v:user.age::INT) FROM '{dir}/variants.parquet'
-- DuckDB
SELECT sum(v.user.age::INT) FROM '{dir}/variants.parquet'

-- shredded Parquet as JSON ~
SELECT sum(length(to_json(v))) FROM '{dir}/variants.parquet'
-- DuckDB
SELECT sum(length(v::JSON)) FROM '{dir}/variants.parquet'

-- struct to variant
SELECT sum(to_variant_object(struct(id, kind, qty)):qty::INT) FROM events
-- DuckDB
SELECT sum((struct_pack(id, kind, qty)::VARIANT).qty::INT) FROM events

-- write structs as variants
CREATE TABLE written USING parquet LOCATION '{out}' AS SELECT id, amount, to_variant_object(struct(id, kind, qty)) AS v FROM events
-- DuckDB
COPY (SELECT id, amount, struct_pack(id, kind, qty)::VARIANT AS v FROM events) TO '{out}/rows.parquet'

-- write variants
CREATE TABLE written USING parquet LOCATION '{out}' AS SELECT id, amount, parse_json(doc) AS v FROM events
-- DuckDB
COPY (SELECT id, amount, doc::JSON::VARIANT AS v FROM events) TO '{out}/rows.parquet'
