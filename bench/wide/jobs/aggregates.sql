-- few groups
SELECT sum(total + mean + n) FROM (SELECT sum(price) AS total, avg(amount) AS mean, count(*) AS n FROM events GROUP BY country, kind)

-- many groups
SELECT sum(total + most) FROM (SELECT sum(amount) AS total, max(qty) AS most FROM events GROUP BY user_id)

-- string groups
SELECT max(n) FROM (SELECT count(*) AS n FROM events GROUP BY email)

-- conditional sums
SELECT sum(a + b + c) FROM (SELECT count_if(kind = 'buy') AS a, sum(CASE WHEN kind = 'cart' THEN qty ELSE 0 END) AS b,
  sum(amount) FILTER (WHERE qty > 25) AS c FROM events GROUP BY shop)

-- count distinct
SELECT sum(people + days) FROM (SELECT count(DISTINCT user_id) AS people, count(DISTINCT day) AS days FROM events GROUP BY country)

-- approx_count_distinct ~
SELECT sum(n) FROM (SELECT approx_count_distinct(user_id) AS n FROM events GROUP BY shop)

-- percentile_approx ~
SELECT sum(p) FROM (SELECT percentile_approx(amount, 0.9) AS p FROM events GROUP BY country)
-- DuckDB
SELECT sum(p) FROM (SELECT approx_quantile(amount, 0.9) AS p FROM events GROUP BY country)

-- median and stddev
SELECT sum(m + s) FROM (SELECT median(amount) AS m, stddev(amount) AS s FROM events GROUP BY shop)

-- corr
SELECT sum(c) FROM (SELECT corr(amount, qty) AS c FROM events GROUP BY country)

-- skewness ~
SELECT sum(s) FROM (SELECT 1 + skewness(amount) AS s FROM events GROUP BY kind)

-- mode
SELECT sum(length(m)) FROM (SELECT mode(country) AS m FROM events GROUP BY kind)

-- max_by
SELECT sum(q) FROM (SELECT max_by(qty, id) AS q FROM events GROUP BY user_id)

-- collect_list
SELECT max(size(l)) FROM (SELECT collect_list(qty) AS l FROM events GROUP BY user_id)
-- DuckDB
SELECT max(len(l)) FROM (SELECT list(qty) AS l FROM events GROUP BY user_id)

-- collect_set
SELECT sum(size(l)) FROM (SELECT collect_set(kind) AS l FROM events GROUP BY user_id)
-- DuckDB
SELECT sum(len(l)) FROM (SELECT list(DISTINCT kind) AS l FROM events GROUP BY user_id)

-- listagg
SELECT sum(length(l)) FROM (SELECT listagg(kind, '>') WITHIN GROUP (ORDER BY ts) AS l FROM events GROUP BY user_id)
-- DuckDB
SELECT sum(length(l)) FROM (SELECT string_agg(kind, '>' ORDER BY ts) AS l FROM events GROUP BY user_id)

-- rollup
SELECT sum(total) FROM (SELECT sum(amount) AS total FROM events GROUP BY ROLLUP (country, kind, shop))

-- cube
SELECT sum(n + total) FROM (SELECT count(*) AS n, sum(qty) AS total FROM events GROUP BY CUBE (country, kind, day))

-- pivot
SELECT sum(q1 + q7 + q12) + sum(q2 + q3 + q4 + q5 + q6 + q8 + q9 + q10 + q11) FROM (SELECT shop, month(day) AS m, amount FROM events)
PIVOT (sum(amount) FOR m IN (1 AS q1, 2 AS q2, 3 AS q3, 4 AS q4, 5 AS q5, 6 AS q6, 7 AS q7, 8 AS q8, 9 AS q9, 10 AS q10, 11 AS q11, 12 AS q12))

-- unpivot
SELECT sum(v * length(k)) FROM (SELECT id, shop, qty FROM events) UNPIVOT (v FOR k IN (shop, qty))

-- distinct rows
SELECT count(*) FROM (SELECT DISTINCT user_id, kind, country FROM events)

-- several totals of one table
SELECT (SELECT avg(amount) FROM events WHERE qty < 10) + (SELECT avg(amount) FROM events WHERE qty BETWEEN 10 AND 30) +
  (SELECT count(*) FROM events WHERE qty > 30)
