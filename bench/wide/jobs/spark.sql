-- HLL sketches ~
SELECT hll_sketch_estimate(hll_union_agg(s)) FROM (SELECT hll_sketch_agg(email) AS s FROM events GROUP BY shop)

-- theta sketches
SELECT theta_sketch_estimate(theta_intersection(theta_sketch_agg(user_id), theta_sketch_agg(id))) FROM events

-- to_xml
SELECT sum(length(to_xml(struct(id AS _id, kind, qty, url, tags)))) FROM events

-- from_xml
SELECT sum(x._id + x.qty + length(x.kind)) FROM (
  SELECT from_xml(concat('<e id="', id, '"><kind>', kind, '</kind><qty>', qty, '</qty></e>'), '_id BIGINT, kind STRING, qty INT') AS x FROM events)

-- read XML
CREATE OR REPLACE TEMPORARY VIEW given USING xml OPTIONS (path '{dir}/flat.xml', rowTag 'event');
SELECT sum(amount + qty) FROM given WHERE kind = 'buy'

-- write XML
CREATE TABLE written USING xml OPTIONS (rowTag 'event') LOCATION '{out}' AS SELECT * FROM flat
