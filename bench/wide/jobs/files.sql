-- read CSV
SELECT sum(amount + qty) FROM '{dir}/flat.csv' WHERE kind = 'buy' AND day > DATE '2023-03-01'

-- read every CSV column
SELECT sum(id + user_id + shop + qty + hour(ts) + month(day)) + sum(amount + price) + sum(length(country) + length(kind) + length(email)) +
  count(*) FILTER (WHERE note LIKE '%box') FROM '{dir}/flat.csv'

-- read CSV with a schema
CREATE OR REPLACE TEMPORARY VIEW given (id BIGINT, user_id BIGINT, shop INT, country STRING, kind STRING, amount DOUBLE, price DECIMAL(12, 2),
  qty INT, day DATE, ts TIMESTAMP, email STRING, note STRING) USING csv OPTIONS (path '{dir}/flat.csv', header true, escape '"');
SELECT sum(price * qty) FROM given WHERE kind = 'buy'
-- DuckDB
SELECT sum(price * qty) FROM read_csv('{dir}/flat.csv', header = true, auto_detect = false, columns = {id: 'BIGINT', user_id: 'BIGINT', shop: 'INT',
  country: 'VARCHAR', kind: 'VARCHAR', amount: 'DOUBLE', price: 'DECIMAL(12, 2)', qty: 'INT', day: 'DATE', ts: 'TIMESTAMP', email: 'VARCHAR',
  note: 'VARCHAR'}) WHERE kind = 'buy'

-- read gzipped CSV
SELECT sum(amount + qty) FROM '{dir}/flat.csv.gz' WHERE kind = 'buy'

-- first rows of CSV
SELECT sum(qty) FROM (SELECT * FROM '{dir}/flat.csv' LIMIT 5)

-- read JSON
SELECT sum(amount + qty) FROM '{dir}/flat.json' WHERE kind = 'buy'

-- read nested JSON
SELECT sum(place.zip + size(tags)) FROM '{dir}/nested.json' WHERE tags IS NOT NULL
-- DuckDB
SELECT sum(place.zip + len(tags)) FROM '{dir}/nested.json' WHERE tags IS NOT NULL

-- read text
SELECT count(*) FROM text.`{dir}/flat.csv` WHERE contains(value, 'refund')
-- DuckDB
SELECT count(*) FROM read_csv('{dir}/flat.csv', auto_detect = false, columns = {value: 'VARCHAR'}, sep = '\t', quote = '') WHERE contains(value, 'refund')

-- read Parquet
SELECT sum(amount + qty + length(note)) FROM '{dir}/flat.parquet' WHERE kind = 'buy'

-- write CSV
CREATE TABLE written USING csv OPTIONS (header true, escape '"') LOCATION '{out}' AS FROM flat
-- DuckDB
COPY flat TO '{out}/rows.csv'

-- write gzipped CSV
CREATE TABLE written USING csv OPTIONS (header true, compression 'gzip') LOCATION '{out}' AS SELECT id, kind, amount, day FROM flat
-- DuckDB
COPY (SELECT id, kind, amount, day FROM flat) TO '{out}/rows.csv.gz'

-- write JSON
CREATE TABLE written USING json LOCATION '{out}' AS FROM flat
-- DuckDB
COPY flat TO '{out}/rows.json'

-- write Parquet
CREATE TABLE written USING parquet LOCATION '{out}' AS FROM flat
-- DuckDB
COPY flat TO '{out}/rows.parquet'

-- write sorted Parquet
CREATE TABLE written USING parquet LOCATION '{out}' AS SELECT id, ts, email, amount FROM flat ORDER BY email, id
-- DuckDB
COPY (SELECT id, ts, email, amount FROM flat ORDER BY email NULLS FIRST, id) TO '{out}/rows.parquet'

-- write 365 Parquet partitions
CREATE TABLE written USING parquet PARTITIONED BY (day) LOCATION '{out}' AS SELECT id, kind, amount, email, day FROM flat
-- DuckDB
COPY (SELECT id, kind, amount, email, day FROM flat) TO '{out}' (FORMAT parquet, PARTITION_BY day)

-- write CSV as Parquet
CREATE TABLE written USING parquet LOCATION '{out}' AS FROM '{dir}/flat.csv'
-- DuckDB
COPY (FROM '{dir}/flat.csv') TO '{out}/rows.parquet'
