-- to_timestamp with a pattern
SELECT sum(second(to_timestamp(ts_text, 'dd/MM/yyyy HH:mm:ss'))) FROM events
-- DuckDB
SELECT sum(second(strptime(ts_text, '%d/%m/%Y %H:%M:%S'))) FROM events

-- date_format
SELECT count(*) FROM events WHERE date_format(ts, 'yyyy-MM-dd HH:mm') < '2023-07'
-- DuckDB
SELECT count(*) FROM events WHERE strftime(ts, '%Y-%m-%d %H:%M') < '2023-07'

-- timestamp to text and back
SELECT sum(minute(CAST(concat(CAST(ts AS STRING), '.5') AS TIMESTAMP))) FROM events

-- parts of a date
SELECT sum(year(day) + month(day) + dayofmonth(day) + weekofyear(day) + hour(ts)) FROM events

-- date_trunc
SELECT count(*) FROM (SELECT date_trunc('hour', ts), date_trunc('month', ts) FROM events GROUP BY ALL)

-- date arithmetic
SELECT sum(datediff(last_day(add_months(day, qty)), day)) FROM events
-- DuckDB
SELECT sum(last_day(day + to_months(qty)) - day) FROM events

-- time zones
SELECT sum(hour(from_utc_timestamp(ts, 'America/New_York'))) FROM events
-- DuckDB
SELECT sum(hour(timezone('America/New_York', timezone('UTC', ts)))) FROM events

-- epoch seconds
SELECT sum(dayofyear(timestamp_seconds(unix_timestamp(ts) + qty * 3600))) FROM events
-- DuckDB
SELECT sum(dayofyear(make_timestamp((epoch_ms(ts) // 1000 + qty * 3600) * 1000000))) FROM events

-- tumbling windows
SELECT max(n) FROM (SELECT count(*) AS n FROM events GROUP BY window(ts, '15 minutes'))
-- DuckDB
SELECT max(n) FROM (SELECT count(*) AS n FROM events GROUP BY time_bucket(INTERVAL 15 MINUTE, ts))

-- times of day
SELECT sum(hour(t) + minute(t)) FROM (SELECT CAST(substring(ts_text, 12) AS TIME) AS t FROM events)

-- make_time
SELECT count(DISTINCT make_time(shop % 24, qty, 30)) FROM events

-- to_timestamp as in Spark 2
SET spark.sql.legacy.timeParserPolicy = LEGACY;
SELECT sum(hour(to_timestamp(ts_text, 'dd/MM/yyyy HH:mm:ss'))) FROM events
-- DuckDB
SELECT sum(hour(strptime(ts_text, '%d/%m/%Y %H:%M:%S'))) FROM events
