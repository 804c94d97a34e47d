-- join to a small table
SELECT max(total) FROM (SELECT sum(amount) AS total FROM events JOIN shops USING (shop) GROUP BY region)

-- join to a large table
SELECT max(total) FROM (SELECT sum(qty) AS total FROM events LEFT JOIN users USING (user_id) GROUP BY city, plan)

-- anti join
SELECT count(*) FROM events e WHERE NOT EXISTS (SELECT 1 FROM users u WHERE u.user_id = e.user_id AND plan = 'free')

-- range join
SELECT count(*) FROM events JOIN shops ON amount BETWEEN low AND high WHERE kind = 'buy'

-- above the group's mean
SELECT count(*) FROM events e WHERE qty > (SELECT avg(qty) FROM events o WHERE o.user_id = e.user_id)

-- seen in another shop
SELECT count(*) FROM events e WHERE kind = 'buy' AND EXISTS (SELECT 1 FROM events o WHERE o.user_id = e.user_id AND o.shop <> e.shop)

-- except
SELECT count(*) FROM (SELECT user_id FROM events WHERE kind = 'cart' EXCEPT SELECT user_id FROM events WHERE kind = 'buy')

-- top hundred
SELECT sum(length(url)) FROM (SELECT url FROM events WHERE amount IS NOT NULL ORDER BY amount DESC, id LIMIT 100)
