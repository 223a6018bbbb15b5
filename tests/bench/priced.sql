-- 0.36 an hour for the greatest of a GPU, 8 CPUs and 64G, in 64ths. AllocTRES is parsed after the sum.
SELECT Account, (sum(seconds * greatest(64 * gpus,
		8 * regexp_extract(AllocTRES, 'cpu=(\d+)', 1)::INT,
		regexp_extract(AllocTRES, 'mem=(\d+)G', 1)::INT)) + 3200) // 6400 AS cents,
	sum(seconds * gpus) AS gpu_seconds
FROM (
	SELECT *, regexp_extract(AllocTRES, 'gres/gpu=(\d+)', 1)::INT AS gpus
	FROM (SELECT Account, AllocTRES, sum(until - since) AS seconds FROM runs GROUP BY ALL))
GROUP BY ALL;
