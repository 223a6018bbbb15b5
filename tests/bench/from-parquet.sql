SELECT "User", sum(regexp_extract(AllocTRES, 'gres/gpu=(\d+)', 1)::INT * seconds) AS gpu_seconds
FROM (
	SELECT "User", AllocTRES, sum(least(EndEpoch, 1740787200) - greatest(StartEpoch, 1738368000)) AS seconds
	FROM read_parquet(getenv('DUMP'))
	WHERE StartEpoch < 1740787200 AND EndEpoch > 1738368000 AND contains(AllocTRES, 'gres/gpu=')
	GROUP BY ALL)
GROUP BY ALL
ORDER BY gpu_seconds DESC;
