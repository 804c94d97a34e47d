-- latest row for each key
SELECT sum(amount) FROM (SELECT amount, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC, id) AS n FROM events) WHERE n = 1

-- top two for each key
SELECT sum(qty) FROM (SELECT qty, row_number() OVER (PARTITION BY shop ORDER BY id DESC) AS n FROM events) WHERE n <= 2

-- rank
SELECT sum(r) FROM (SELECT dense_rank() OVER (PARTITION BY shop ORDER BY qty) AS r FROM events)

-- lag
SELECT sum(abs(qty - before)) FROM (SELECT qty, lag(qty) OVER (PARTITION BY user_id ORDER BY id) AS before FROM events)

-- running total
SELECT sum(total) FROM (SELECT sum(qty) OVER (PARTITION BY user_id ORDER BY id) AS total FROM events)

-- moving average
SELECT sum(mean) FROM (SELECT avg(amount) OVER (PARTITION BY shop ORDER BY id ROWS 6 PRECEDING) AS mean FROM events)

-- share of a group
SELECT sum(share) FROM (SELECT qty / sum(qty) OVER (PARTITION BY shop) AS share FROM events)

-- fill forward
SELECT sum(v) FROM (SELECT last(amount, true) OVER (PARTITION BY user_id ORDER BY id) AS v FROM events)
-- DuckDB
SELECT sum(v) FROM (SELECT last_value(amount IGNORE NULLS) OVER (PARTITION BY user_id ORDER BY id) AS v FROM events)

-- ntile
SELECT sum(t * qty) FROM (SELECT qty, ntile(10) OVER (ORDER BY user_id, id) AS t FROM events)
