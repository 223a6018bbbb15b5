-- For each user and for all, as gpuacct gives them. The last line is that of all.
WITH held AS MATERIALIZED (
	SELECT "User", since, until, gpus, gpu_seconds,
		CASE WHEN "Start" = since THEN "Start" - Eligible END AS wait
	FROM runs),
edges AS (
	SELECT "User", instant, sum(gpus) AS gpus
	FROM (SELECT "User", since AS instant, gpus FROM held
		UNION ALL SELECT "User", until, -gpus FROM held)
	GROUP BY GROUPING SETS (("User", instant), (instant))),
peaks AS (
	SELECT "User", max(gpus) AS peak
	FROM (SELECT "User", sum(gpus) OVER (PARTITION BY "User" ORDER BY instant
		ROWS UNBOUNDED PRECEDING) AS gpus FROM edges)
	GROUP BY ALL),
sums AS (
	SELECT "User", floor(median(wait))::BIGINT AS wait, sum(gpu_seconds) AS gpu_seconds
	FROM held
	GROUP BY ROLLUP ("User"))
SELECT sums."User", peak, wait, gpu_seconds
FROM sums JOIN peaks ON sums."User" IS NOT DISTINCT FROM peaks."User"
ORDER BY sums."User" IS NULL, gpu_seconds DESC;
