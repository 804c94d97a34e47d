-- upper and lower
SELECT sum(length(upper(name)) + length(lower(email))) FROM events

-- trim and pad
SELECT sum(length(lpad(trim(name), 20, '*'))) FROM events

-- substring
SELECT count(*) FROM events WHERE substring(email, 5, 3) = '123'

-- concat_ws
SELECT sum(length(concat_ws('|', country, kind, email))) FROM events

-- replace
SELECT sum(length(replace(note, 'parcel', 'package'))) FROM events

-- translate
SELECT sum(length(translate(email, '.@', '_'))) FROM events

-- split_part
SELECT count(*) FROM events WHERE split_part(email, '@', 2) = 'example.com'

-- split and size
SELECT sum(size(split(note, ' '))) FROM events WHERE note IS NOT NULL
-- DuckDB
SELECT sum(len(string_split(note, ' '))) FROM events WHERE note IS NOT NULL

-- instr and reverse
SELECT sum(instr(reverse(url), '/')) FROM events

-- levenshtein
SELECT sum(levenshtein(email, 'user123456@example.com')) FROM events

-- format_string
SELECT sum(length(format_string('%s-%05d', kind, shop))) FROM events
-- DuckDB
SELECT sum(length(printf('%s-%05d', kind, shop))) FROM events

-- base64
SELECT sum(length(base64(encode(email, 'UTF-8')))) FROM events
-- DuckDB
SELECT sum(length(base64(encode(email)))) FROM events

-- like
SELECT count(*) FROM events WHERE note LIKE '%late%box%'

-- ilike
SELECT count(*) FROM events WHERE note ILIKE '%great%'

-- rlike
SELECT count(*) FROM events WHERE email RLIKE '^user[0-9]{6}@[a-z.]+[.](com|org)$'
-- DuckDB
SELECT count(*) FROM events WHERE regexp_matches(email, '^user[0-9]{6}@[a-z.]+[.](com|org)$')

-- regexp_extract
SELECT sum(length(regexp_extract(url, '/item/([0-9]+)', 1))) FROM events

-- regexp_extract_all
SELECT sum(size(regexp_extract_all(note, '[a-z]+', 0))) FROM events WHERE note IS NOT NULL
-- DuckDB
SELECT sum(len(regexp_extract_all(note, '[a-z]+', 0))) FROM events WHERE note IS NOT NULL

-- regexp_replace of a class
SELECT sum(length(regexp_replace(note, '[^a-z]', ''))) FROM events
-- DuckDB
SELECT sum(length(regexp_replace(note, '[^a-z]', '', 'g'))) FROM events

-- regexp_replace with groups
SELECT sum(length(regexp_replace(email, '([a-z]+)([0-9]+)@', '$2.$1 at '))) FROM events
-- DuckDB
SELECT sum(length(regexp_replace(email, '([a-z]+)([0-9]+)@', '\2.\1 at ', 'g'))) FROM events

-- parse_url
SELECT sum(length(parse_url(url, 'HOST'))) FROM events
-- DuckDB
SELECT sum(length(regexp_extract(url, '://([^/]+)', 1))) FROM events

-- url_encode
SELECT sum(length(url_encode(email))) FROM events

-- md5
SELECT count(*) FROM events WHERE md5(email) < '8'

-- sha2
SELECT count(*) FROM events WHERE sha2(email, 256) < '8'
-- DuckDB
SELECT count(*) FROM events WHERE sha256(email) < '8'

-- xxhash64 ~
SELECT count(*) FROM events WHERE xxhash64(email, id) % 2 = 0
-- DuckDB
SELECT count(*) FROM events WHERE hash(email, id) % 2 = 0
