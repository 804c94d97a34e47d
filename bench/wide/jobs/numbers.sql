-- arithmetic
SELECT sum(amount * qty + shop / 2 - id % 7) FROM events

-- logarithms and roots
SELECT sum(ln(abs(amount) + 1) + sqrt(qty) + pow(qty, 1.5)) FROM events

-- round a double ~
SELECT sum(round(amount, 2)) FROM events

-- floor and ceil
SELECT sum(floor(amount) + ceil(amount / 7)) FROM events

-- case and coalesce
SELECT sum(CASE WHEN isnan(ratio) THEN 0 WHEN qty > 40 THEN coalesce(amount, 0) ELSE greatest(qty, shop) END) FROM events

-- bits
SELECT sum(bit_count(id) + (user_id & 255)) FROM events

-- decimal products
SELECT sum(price * qty * (1 - 0.05)) FROM events

-- decimal division
SELECT sum(price / qty) FROM events

-- round a decimal
SELECT sum(round(price * 1.19, 2)) FROM events

-- double to decimal ~
SELECT sum(CAST(amount AS DECIMAL(12, 2))) FROM events

-- text to number
SELECT sum(try_cast(num_text AS INT)) FROM events

-- numbers to text
SELECT sum(length(CAST(user_id AS STRING)) + length(CAST(amount AS STRING))) FROM events

-- in a list
SELECT count(*) FROM events WHERE shop IN (3, 14, 15, 92, 65, 35, 89, 79, 323, 84, 62, 64, 338, 327) OR country IN ('NO', 'CH')

-- random numbers ~
SELECT sum(r) FROM (SELECT rand() AS r FROM events)
-- DuckDB
SELECT sum(random()) FROM events

-- uuid
SELECT sum(length(u)) FROM (SELECT uuid() AS u FROM events)
-- DuckDB
SELECT sum(length(uuid()::VARCHAR)) FROM events
