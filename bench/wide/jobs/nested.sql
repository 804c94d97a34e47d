-- get_json_object
SELECT sum(length(get_json_object(doc, '$.user.name'))) FROM events
-- DuckDB
SELECT sum(length(doc ->> '$.user.name')) FROM events

-- three JSON paths
SELECT sum(CAST(get_json_object(doc, '$.score') AS DOUBLE) + length(get_json_object(doc, '$.city')) + length(get_json_object(doc, '$.tags[1]'))) FROM events
-- DuckDB
SELECT sum((p[1])::DOUBLE + length(p[2]) + length(p[3])) FROM (SELECT json_extract_string(doc, ['$.score', '$.city', '$.tags[1]']) AS p FROM events)

-- from_json
SELECT sum(j.user.age + j.score + size(j.tags)) FROM (
  SELECT from_json(doc, 'id BIGINT, user STRUCT<name: STRING, age: INT>, city STRING, score DOUBLE, tags ARRAY<STRING>') AS j FROM events)
-- DuckDB
SELECT sum(j.user.age + j.score + len(j.tags)) FROM (
  SELECT from_json(doc, '{"id": "BIGINT", "user": {"name": "VARCHAR", "age": "INT"}, "city": "VARCHAR", "score": "DOUBLE", "tags": ["VARCHAR"]}') AS j FROM events)

-- to_json
SELECT sum(length(to_json(struct(id, kind, qty, url)))) FROM events
-- DuckDB
SELECT sum(length(to_json(struct_pack(id, kind, qty, url)))) FROM events

-- from_csv
SELECT sum(from_csv(concat_ws(',', id, kind, qty), 'id BIGINT, kind STRING, qty INT').qty) FROM events
-- DuckDB
SELECT sum(split_part(concat_ws(',', id, kind, qty), ',', 3)::INT) FROM events

-- explode
SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT explode(tags) AS tag FROM events) GROUP BY tag)
-- DuckDB
SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT unnest(tags) AS tag FROM events) GROUP BY tag)

-- word count
SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT explode(split(lower(note), ' ')) AS word FROM events) GROUP BY word)
-- DuckDB
SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT unnest(string_split(lower(note), ' ')) AS word FROM events) GROUP BY word)

-- array_contains
SELECT count(*) FROM events WHERE array_contains(tags, 'refund')

-- sort and distinct of an array
SELECT sum(get(sort_array(array_distinct(scores)), 1)) FROM events
-- DuckDB
SELECT sum(list_sort(list_distinct(scores))[2]) FROM events

-- array_max and array_join
SELECT sum(array_max(scores) + length(array_join(tags, ','))) FROM events
-- DuckDB
SELECT sum(list_max(scores) + length(array_to_string(tags, ','))) FROM events

-- array_intersect
SELECT sum(size(array_intersect(scores, array(1, 2, 3, 5, 8, 13, 21)))) FROM events WHERE scores IS NOT NULL
-- DuckDB
SELECT sum(len(list_intersect(scores, [1, 2, 3, 5, 8, 13, 21]))) FROM events WHERE scores IS NOT NULL

-- transform and filter
SELECT sum(size(filter(transform(scores, s -> s * qty), s -> s > 1000))) FROM events WHERE scores IS NOT NULL
-- DuckDB
SELECT sum(len(list_filter(list_transform(scores, lambda s: s * qty), lambda s: s > 1000))) FROM events WHERE scores IS NOT NULL

-- aggregate an array
SELECT sum(aggregate(scores, 0, (total, s) -> total + s)) FROM events
-- DuckDB
SELECT sum(list_sum(scores)) FROM events

-- map lookup
SELECT sum(attrs['height']) FROM events

-- struct fields
SELECT sum(place.zip) FROM events WHERE place.city = 'Zürich'
