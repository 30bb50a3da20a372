-- Each line is a value or a query over `own`, under the dialects that it is written for.
-- for: postgres databricks bigquery snowflake duckdb
CONCAT(a, b)
GREATEST(n, m)
LEAST(n, m, 3)
n / 2
n / m
n / (m - 2)
REGEXP_REPLACE(phone, '-', '')
SUBSTR(phone, 0, 3)
SUBSTR(phone, CAST(m AS INT), 2)
LENGTH(TRIM(a))
LOG(10, n * n + 2)
CAST(fee AS NUMERIC)
EXTRACT(WEEK FROM born)
SELECT id FROM own ORDER BY m LIMIT 2
SELECT id FROM own ORDER BY m DESC LIMIT 2
SELECT id, RANK() OVER (ORDER BY m DESC) AS place FROM own
-- for: databricks bigquery snowflake duckdb
SELECT kind, ANY_VALUE(kind) AS one FROM own GROUP BY kind
-- for: postgres databricks bigquery duckdb
LOG(n * n + 1)
a LIKE 'x\\_%'
SUBSTR(phone, -2, 4)
-- for: postgres databricks snowflake duckdb
CONCAT_WS('|', a, b)
MD5(phone)
EXTRACT(DOW FROM born)
SELECT x, y FROM (VALUES (1, 'a'), (2, NULL), (NULL, 'c')) AS v (x, y)
SELECT own.id FROM own JOIN (VALUES ('p'), ('z')) AS v (kind) ON own.kind = v.kind
-- for: postgres databricks duckdb
n % (m - 1)
MAKE_DATE(2024, 2, CAST(id AS INT) + 20)
LEFT(phone, CAST(m AS INT) - 3)
-- for: postgres databricks
CAST(fee AS BIGINT)
CAST(amount AS BIGINT)
-- for: postgres
a LIKE 'x\_%'
phone ~ '^\d+-\d'
a ~ '\yx\y'
a ~ E'^x\\s*$'
REGEXP_REPLACE(phone, '\D', '', 'g')
SUBSTRING(phone FROM '-(\d+)')
SUBSTRING(phone FROM '\d*')
phone SIMILAR TO '[0-9]-_-%'
$$it's$$ || a
ROUND(fee::numeric, 2)
fee::numeric + 0.1 = 2.775
phone::varchar(3)
NUM_NONNULLS(a, b, m)
EXTRACT(MONTH FROM born) / 4
EXTRACT(SECOND FROM seen)
DATE_PART('day', seen - born)
DATE_PART('year', AGE(seen, born))
EXTRACT(YEAR FROM AGE(born, seen))
seen - born > INTERVAL '0'
CAST(CASE WHEN id = 1 THEN 'off' ELSE 'ON' END AS BOOLEAN)
DIV(n, 2)
TO_CHAR(seen, 'YYYY-MM-DD"T"HH24:MI:SS.MS')
TO_CHAR(seen, 'Dy, FMDD Mon YY HH12 am')
TO_CHAR(born, 'Month Q IW DDD MON')
TO_DATE(clean, 'DD/MM/YYYY')
TO_DATE(TO_CHAR(born, 'DD Mon YY'), 'DD Mon YY')
TO_TIMESTAMP(clean || ' 7:05 PM', 'DD/MM/YYYY HH12:MI AM')::timestamp
seen AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Berlin'
seen AT TIME ZONE 'America/New_York' AT TIME ZONE 'UTC'
(STRING_TO_ARRAY(phone, '-'))[2]
CARDINALITY(STRING_TO_ARRAY(phone, '-'))
SELECT DISTINCT ON (kind) kind, id FROM own ORDER BY kind, m DESC, id
SELECT SUM(CASE WHEN n > 0 THEN 1 ELSE 0 END) / COUNT(*) AS share, SUM(n) / 4 AS quarter FROM own
SELECT SUM((n > 0)::int)::numeric / COUNT(*) AS share, SUM(ABS(n - m)) / 7 AS gap FROM own
n / 8::numeric
SELECT (last AT TIME ZONE 'America/New_York') AS v FROM (SELECT MAX(seen AT TIME ZONE 'UTC') AS last FROM own) AS l
(born + INTERVAL '1 day') AT TIME ZONE 'America/New_York' AT TIME ZONE 'UTC'
SELECT n FROM generate_series(1, 10, 4) AS n
SELECT x FROM generate_series((SELECT MAX(id) FROM own), 1, -2) AS s (x)
SELECT x FROM generate_series(3, 1) AS s (x)
SELECT d::date FROM generate_series(TIMESTAMP '2024-01-15', TIMESTAMP '2024-05-01', INTERVAL '1 month') AS d
-- for: duckdb
phone ~ '\d-\d'
n // 2
TRY_STRPTIME(dirty, '%d/%m/%Y')
TRY_STRPTIME(dirty || ' 01:30 pm', '%d/%m/%Y %I:%M %p')
STRFTIME(seen, '%a %-d %B %Y, %H:%M:%S.%f')
REGEXP_EXTRACT(phone, '(\d+)-(\d+)', 2)
REGEXP_EXTRACT(phone, '\d\d')
STRING_SPLIT(phone, '-')[2]
SELECT x FROM generate_series(1, 5) AS s (x)
-- for: databricks bigquery snowflake
REGEXP_REPLACE(phone, '\\d', '#')
'it\'s\t' || a
-- for: databricks snowflake
phone RLIKE '\\d-\\d'
REGEXP_LIKE(phone, '\\d+')
ARRAY_SIZE(SPLIT(phone, '-'))
DATEDIFF(HOUR, CAST('2024-03-10 01:45:00' AS TIMESTAMP_NTZ), seen)
DATEDIFF(MONTH, CAST('2024-03-10 01:45:00' AS TIMESTAMP_NTZ), seen)
CONVERT_TIMEZONE('UTC', 'Asia/Tokyo', seen)
-- for: databricks
a = "x"
LTRIM('1', phone) || RTRIM('3-', phone) || BTRIM(phone, '5')
ISNAN(fee)
CONCAT(b, 'é') RLIKE r'^\p{Lower}+$'
phone RLIKE r'^\d\d'
phone RLIKE '\d'
'a''b'
n DIV 2
TRY_CAST(amount AS INT)
TRY_CAST(dirty AS DATE)
DAYOFWEEK(born)
EXTRACT(SECOND FROM seen)
TIMESTAMPDIFF(WEEK, CAST('2024-03-10 01:45:00' AS TIMESTAMP_NTZ), seen)
REGEXP_EXTRACT(phone, '(\\d+)-(\\d+)')
TO_DATE(clean, 'dd/MM/yyyy')
TRY_TO_DATE(dirty, 'd/M/yyyy')
DATE_FORMAT(born, "EEE d MMM yy 'at' hh a")
SPLIT(phone || '--', '-')[1]
-- for: bigquery
IS_INF(CAST(n AS FLOAT64))
TIMESTAMP_MILLIS(1700000000000 + id) > TIMESTAMP_SECONDS(1700000000)
a = "x"
REGEXP_CONTAINS(phone, r'^\d\d')
REGEXP_EXTRACT(phone, r'-(\d+)')
REGEXP_EXTRACT(phone, r"\d*")
SAFE_CAST(amount AS INT64)
CAST(fee AS INT64)
SELECT id, PERCENTILE_CONT(fee, 0.25) OVER (PARTITION BY kind) AS p FROM own
SELECT kind, STRING_AGG(DISTINCT b ORDER BY b) AS all_b FROM own GROUP BY kind
SAFE_CAST(dirty AS DATE)
SAFE_CAST(amount AS NUMERIC)
DIV(n, 2)
TO_HEX(MD5(phone))
EXTRACT(DAYOFWEEK FROM born)
DATE_TRUNC(born, WEEK)
DATE_TRUNC(born, WEEK(MONDAY))
DATE_DIFF(born, DATE '2024-01-06', WEEK)
DATE_DIFF(born, DATE '2024-01-07', ISOWEEK)
DATETIME_DIFF(seen, DATETIME '2024-03-10 01:45:00', HOUR)
TIMESTAMP_DIFF(TIMESTAMP(seen, 'UTC'), TIMESTAMP '2024-03-10 02:45:00+01', HOUR)
DATE(TIMESTAMP(seen, 'UTC'), 'Asia/Tokyo')
DATE(2024, id, 28)
SAFE.PARSE_DATE('%d/%m/%Y', dirty)
SAFE.PARSE_DATE('%Y%m%d', REPLACE(dirty, '/', ''))
PARSE_DATETIME('%d/%m/%Y %H:%M', CONCAT(clean, ' 7:05'))
DATETIME(PARSE_TIMESTAMP('%d/%m/%Y %T%Ez', CONCAT(clean, ' 23:05:00-03:30')), 'UTC')
FORMAT_DATE('%b %d, %y (%j)', born)
SPLIT(phone, '-')[SAFE_OFFSET(1)]
ARRAY_LENGTH(SPLIT(phone, '-'))
kind IN UNNEST(['p', 'z'])
SELECT d FROM UNNEST(GENERATE_DATE_ARRAY('2024-02-27', '2024-03-20', INTERVAL 1 WEEK)) AS d
SELECT x FROM UNNEST([3, 1]) AS x
-- for: snowflake
TRY_TO_NUMBER(amount, 10, 2)
DATE_FROM_PARTS(2024, id + 10, 31)
REGEXP_SUBSTR(phone, '-(\\d+)', 1, 1, 'e', 1)
SELECT kind, LISTAGG(a, '|') WITHIN GROUP (ORDER BY m DESC) AS all_a FROM own GROUP BY kind
-- for: postgres duckdb
SELECT kind, STRING_AGG(phone, '; ' ORDER BY m DESC) AS phones FROM own GROUP BY kind
SELECT STRING_AGG(DISTINCT kind, ',' ORDER BY kind DESC) FILTER (WHERE id > 1) AS kinds FROM own
SELECT PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY fee DESC) AS p FROM own
-- for: databricks duckdb snowflake
DAYNAME(born)
MONTHNAME(born)
SELECT kind, MEDIAN(n) AS middle FROM own GROUP BY kind
SELECT id, MEDIAN(n) OVER (PARTITION BY kind) AS middle FROM own
