-- One expression over t on each line. After ==> stands DuckDB's spelling, where it has another.
a + b * 2 - 1
a - -b
LENGTH(s) - 5
a / 2
14 / a ==> 14 / NULLIF(a, 0)
f / x ==> f / NULLIF(x, 0)
m / b ==> m / NULLIF(b, 0)
a % b ==> a % NULLIF(b, 0)
f % x ==> f % NULLIF(x, 0)
MOD(a, 3)
MOD(m, 0.7)
SAFE_DIVIDE(a, b) ==> a / NULLIF(b, 0)
m * m
m * 1.25 + a
m - 0.005
a * 1e3
0.1 + 0.2 = 0.3
9223372036854775807 - ABS(a)
-9223372036854775808 + ABS(a)
ROUND(f)
ROUND(f, 2)
ROUND(m, 1)
ROUND(m)
ROUND(m, 5)
ROUND(a, -1)
ROUND(a * 5, -1)
ROUND(2.5)
FLOOR(f)
CEIL(f)
CEILING(m)
FLOOR(m)
FLOOR(a)
TRUNC(m)
TRUNC(f)
ABS(m)
SIGN(f)
SIGN(m)
POWER(a, 2)
POW(x, 3)
SQRT(x)
LN(x)
LOG10(ABS(a) + 1)
EXP(x)
ISNAN(f)
IS_NAN(f) ==> ISNAN(f)
f > 1e308
f = f
f >= 0
GREATEST(a, b, 1)
LEAST(f, x)
GREATEST(f, x)
GREATEST(s, 'b')
LEAST(d, DATE '2025-01-01')
COALESCE(a, b, 0)
COALESCE(a, m)
COALESCE(s, g, 'none')
COALESCE(d, '2000-01-01')
IFNULL(f, 0)
NVL(s, 'x') ==> COALESCE(s, 'x')
NVL2(a, 1, 2) ==> CASE WHEN a IS NULL THEN 2 ELSE 1 END
ZEROIFNULL(m) ==> COALESCE(m, 0)
NULLIF(a, 0)
NULLIF(a, 1.0)
NULLIF(s, '')
NULLIF(f, f)
IF(ok, a, b)
IFF(a > 0, 'up', 'down') ==> IF(a > 0, 'up', 'down')
CASE g WHEN 'x' THEN 1 WHEN 'y' THEN 2.5 END
CASE WHEN a > 5 THEN 'high' WHEN a > 0 THEN 'low' ELSE g END
CASE WHEN n = '12' THEN CAST(n AS INT) ELSE 0 END
CASE WHEN n IN ('x', '') THEN -1 WHEN CAST(n AS INT) > 5 THEN 1 END
ok IS TRUE
ok IS NOT TRUE
ok IS FALSE
(a > 0) IS NOT FALSE
(a > 0) IS UNKNOWN
NOT ok OR a > 0
ok AND NULL
a IS DISTINCT FROM b
f IS NOT DISTINCT FROM x
a <=> b ==> a IS NOT DISTINCT FROM b
a IN (1, 2, 3)
a NOT IN (1, NULL)
a IN (b, 7)
a IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
f NOT IN (2.5, 1)
m IN (1.25, 2.5, 0)
s IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'abc', '日本語')
d IN ('2025-12-01', '2024-02-29')
a BETWEEN -1 AND 3
a NOT BETWEEN b AND 3
d BETWEEN '2025-01-01' AND '2025-12-01'
a = '7'
ok = 'true'
s < 'a'
s LIKE 'a%'
s LIKE 'a_c'
s LIKE '%\%'
s LIKE 'a!%c' ESCAPE '!'
s LIKE '__'
s NOT LIKE '%a%c'
s ILIKE 'été'
s NOT ILIKE 'A_C'
s ~ '^a.c$'
s !~ '[a-z]'
s ~* 'abc' ==> REGEXP_MATCHES(s, 'abc', 'i')
s RLIKE '^a.*c$' ==> REGEXP_MATCHES(s, '^a.*c$')
REGEXP_CONTAINS(n, r'^\d+$') ==> REGEXP_MATCHES(n, '^\d+$')
REGEXP_LIKE(g, '^(x|y)$') ==> REGEXP_MATCHES(g, '^(x|y)$')
REGEXP_FULL_MATCH(s, 'a|abc')
REGEXP_REPLACE(s, '[a-c]', '#', '')
REGEXP_REPLACE(s, '[^a-z]+', '', 'g')
LEN(s)
CHAR_LENGTH(`s`) ==> CHAR_LENGTH(s)
LOWER(s)
UPPER("s")
TRIM(s)
TRIM(BOTH 'a' FROM s)
TRIM(LEADING '0' FROM n)
RTRIM(s, 'cb')
SUBSTRING(s FROM 2 FOR 2)
SUBSTRING(s, 0, 2)
SUBSTR(s, -2)
SUBSTRING(s, a, b)
LEFT(s, b)
RIGHT(s, b)
REPLACE(s, '.', '-')
REPLACE(s, '', '-')
s || '-' || g
s || a
CONCAT(s, NULL, a)
CONCAT_WS('--', s, a, g)
LAST_DAY(d)
LAST_DAY(ts)
STRPOS(s, '.')
STRPOS(s, '語')
POSITION('a' IN s)
INSTR(s, '')
STARTS_WITH(s, 'a')
ENDSWITH(s, 'c') ==> ENDS_WITH(s, 'c')
CONTAINS(s, '%')
LPAD(n, 4, '0')
RPAD(s, 3) ==> RPAD(s, 3, ' ')
SPLIT_PART(s, ',', 2)
SPLIT_PART(s, ',', -1)
TRY_CAST(n AS INT)
SAFE_CAST(n AS INT64) ==> TRY_CAST(n AS BIGINT)
TRY_CAST(n AS DOUBLE)
TRY_CAST(n AS DECIMAL(4, 1))
TRY_CAST(n AS BOOLEAN)
TRY_CAST(s AS DATE)
TRY_CAST(a * 2 AS TINYINT)
TRY_CAST(f AS INT)
TRY_CAST(m AS DECIMAL(2, 1))
CAST(m AS INT)
CAST(x AS DECIMAL(8, 1))
CAST(a AS BOOLEAN)
a::DOUBLE / 4
a::TEXT
m::VARCHAR
f::VARCHAR
ok::VARCHAR
d::VARCHAR
ts::VARCHAR
ts::DATE
tz::DATE
d::TIMESTAMP
CAST(d::VARCHAR AS DATE)
CAST(d + INTERVAL 1 DAY AS VARCHAR)
DATE(ts)
d + 1
d - b::INT
DATE '2025-12-02' - d
d + INTERVAL '12 hours'
d + INTERVAL 1 MONTH = DATE '2025-02-28'
ts - INTERVAL '1 year 1 month 2 days'
ts + INTERVAL '20' DAY
ts + b * INTERVAL '1 hour'
tz + INTERVAL '1 day' > ts
ts - tz > INTERVAL '30 days'
ts >= '2025-12-01'
ts < '2025-01-05 06:00:01'
tz >= '2025-03-30 03:30:00+02:00'
tz = TIMESTAMPTZ '2025-03-30 03:30:00+02:00'
d = ts
d < CURRENT_DATE - INTERVAL '20' DAY ==> d < DATE '2025-12-12'
ts < CURRENT_TIMESTAMP - INTERVAL '1 hour' ==> ts < TIMESTAMP '2025-12-31 23:00:00'
CURRENT_DATE() - d ==> DATE '2026-01-01' - d
DATE_TRUNC('month', d) = d
DATE_TRUNC('week', ts)
DATE_TRUNC('quarter', tz)
DATE_TRUNC(ts, HOUR) ==> DATE_TRUNC('hour', ts)
DATEDIFF('day', d, ts)
DATEDIFF(month, d, DATE '2025-06-15') ==> DATEDIFF('month', d, DATE '2025-06-15')
DATEDIFF('hour', ts, tz)
DATEDIFF('week', d, DATE '2025-01-06')
DATEDIFF(d, DATE '2025-01-01') ==> d - DATE '2025-01-01'
DATE_DIFF(d, DATE '2025-01-01', MONTH) ==> DATEDIFF('month', DATE '2025-01-01', d)
DATEADD(day, a, d) ==> d + a::INT
DATEADD('hour', -3, ts) ==> ts - INTERVAL 3 HOUR
DATE_ADD(d, INTERVAL 1 YEAR) ==> (d + INTERVAL 1 YEAR)::DATE
DATE_SUB(d, INTERVAL 2 DAY) ==> d - 2
ADD_MONTHS(d, 1) ==> (d + INTERVAL 1 MONTH)::DATE
EXTRACT(YEAR FROM d)
EXTRACT(WEEK FROM d)
EXTRACT(DOW FROM ts)
EXTRACT(SECOND FROM ts)
EXTRACT(HOUR FROM tz)
EXTRACT(EPOCH FROM ts)
EXTRACT(EPOCH FROM ts - d)
DATE_PART('quarter', d)
MONTH(d) + DAY(d)
DAYOFWEEK(d)
DAYOFYEAR(ts)
a = ANY(ARRAY[1, 2, NULL])
a <> ALL(ARRAY[0, b])
a > ALL(ARRAY[-1, b])
a <= ANY(ARRAY[0, b, NULL])
s LIKE ANY ('a%', '%b') ==> s LIKE 'a%' OR s LIKE '%b'
s ILIKE ANY (ARRAY['A%', '_']) ==> s ILIKE 'A%' OR s ILIKE '_'
NULLIFZERO(a) ==> NULLIF(a, 0)
EQUAL_NULL(a, b) ==> a IS NOT DISTINCT FROM b
DECODE(a, 0, 'none', NULL, 'unknown', 'some') ==> CASE WHEN a = 0 THEN 'none' WHEN a IS NULL THEN 'unknown' ELSE 'some' END
DECODE(a, b, 1) ==> CASE WHEN a IS NOT DISTINCT FROM b THEN 1 END
CHARINDEX('a', s) ==> STRPOS(s, 'a')
DIV0(a, b) ==> CASE WHEN b = 0 THEN a * 0 ELSE a / b END
