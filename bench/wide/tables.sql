-- The wide benchmark's tables, in DuckDB's SQL. {rows} is the number of events. The values follow from the row's number.
CREATE MACRO draw(i, salt, n) AS (hash(i * 1000 + salt) % n::UBIGINT)::BIGINT;
CREATE MACRO pick(i, salt, choices) AS choices[1 + draw(i, salt, len(choices))];
CREATE MACRO mostly(i, salt, v) AS CASE WHEN draw(i, salt + 500, 20) > 0 THEN v END;
CREATE MACRO word(i, salt) AS pick(i, salt, ['order', 'late', 'parcel', 'refund', 'the', 'was', 'Great', 'never', 'again', 'fast',
  'café', 'broken', 'box', 'OK', 'thanks', '2nd', 'try', 'shipping', 'a', 'price']);
CREATE MACRO person(i) AS pick(i, 30, ['Ana', 'bob', 'Chloé', 'DMITRI', 'Eun-ji', 'Femi', 'Günter', 'Hana', 'Ivan', 'José', 'kim', 'Lee']);
CREATE MACRO city(i) AS pick(i, 31, ['Oslo', 'São Paulo', 'New York', 'Zürich', 'Lagos', '東京', 'Pune', 'Kraków']);
CREATE MACRO moment(i) AS TIMESTAMP '2023-01-01' + to_seconds(draw(i, 9, 365 * 86400));

CREATE TABLE events AS SELECT
  i AS id,
  draw(i, 1, {rows} // 10) AS user_id,
  draw(i, 2, 500)::INT AS shop,
  mostly(i, 3, pick(i, 3, ['US', 'US', 'US', 'DE', 'DE', 'FR', 'BR', 'IN', 'JP', 'NG', 'NO', 'PL', 'CH', 'GB', 'MX', 'KR'])) AS country,
  pick(i, 4, ['view', 'view', 'view', 'click', 'click', 'cart', 'buy', 'return']) AS kind,
  mostly(i, 5, (draw(i, 5, 10000000) - 500000) / 1000) AS amount,
  mostly(i, 6, (draw(i, 6, 100000) / 100)::DECIMAL(12, 2)) AS price,
  (1 + draw(i, 7, 50))::INT AS qty,
  CASE draw(i, 8, 1000) WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN 'inf'::DOUBLE WHEN 2 THEN NULL ELSE draw(i, 8, 1e12) / 1e12 END AS ratio,
  moment(i)::DATE AS day,
  moment(i) AS ts,
  mostly(i, 10, strftime(moment(i), '%d/%m/%Y %H:%M:%S')) AS ts_text,
  mostly(i, 11, pick(i, 11, ['', '', '', ' ', '  ']) || person(i) || ' ' || upper(chr(97 + draw(i, 12, 26)::INT)) ||
    lower(hex(draw(i, 13, 1 << 20))) || pick(i, 14, ['', '', ' '])) AS name,
  mostly(i, 15, 'user' || draw(i, 15, 1000000) || '@' || pick(i, 16, ['example.com', 'mail.example.org', 'Example.net'])) AS email,
  'https://' || pick(i, 17, ['shop.example.com', 'www.example.org', 'm.example.net']) || '/item/' || draw(i, 18, 100000) ||
    '?ref=' || word(i, 19) || '&page=' || draw(i, 20, 9) AS url,
  mostly(i, 21, CASE draw(i, 21, 50) WHEN 0 THEN '' WHEN 1 THEN 'said "' || word(i, 22) || '", twice' ELSE
    concat_ws(' ', word(i, 22), word(i, 23), word(i, 24) || pick(i, 25, ['', '', '', ',']), word(i, 26), draw(i, 27, 5000), word(i, 28)) END) AS note,
  mostly(i, 32, CASE WHEN draw(i, 32, 100) = 0 THEN 'n/a' ELSE (draw(i, 33, 2000000) - 1000000)::VARCHAR END) AS num_text,
  mostly(i, 34, json_object('id', i, 'user', json_object('name', person(i), 'age', 18 + draw(i, 35, 60)), 'city', city(i),
    'score', draw(i, 36, 10000) / 100, 'tags', [word(i, 37), word(i, 38)], 'paid', draw(i, 39, 2) = 0)::VARCHAR) AS doc,
  mostly(i, 40, list_transform(range(draw(i, 40, 5)), lambda j: word(i, 41 + j))) AS tags,
  mostly(i, 50, list_transform(range(draw(i, 50, 9)), lambda j: draw(i, 51 + j, 100)::INT)) AS scores,
  MAP {'width': draw(i, 60, 2000)::INT, pick(i, 61, ['height', 'depth']): draw(i, 62, 2000)::INT} AS attrs,
  mostly(i, 63, {'city': city(i), 'zip': draw(i, 64, 100000)::INT}) AS place
FROM range({rows}) t(i);

CREATE TABLE users AS SELECT i AS user_id, person(i) AS first_name, city(i) AS city, (18 + draw(i, 1, 60))::INT AS age,
  pick(i, 2, ['free', 'free', 'plus', 'pro']) AS plan FROM range({rows} // 11) t(i);

CREATE TABLE shops AS SELECT i::INT AS shop, 'region ' || i % 12 AS region, (i * 20)::DOUBLE AS low, (i * 20 + 19.999)::DOUBLE AS high
FROM range(500) t(i);

-- What the file jobs read and write.
CREATE TABLE flat AS SELECT id, user_id, shop, country, kind, amount, price, qty, day, ts, email, note FROM events;
