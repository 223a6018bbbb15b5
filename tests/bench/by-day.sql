-- Runs with the same first and last day are summed before they are spread over their days.
WITH spans AS (
	SELECT Account, AllocTRES, since // 86400 AS first_day, (until - 1) // 86400 AS last_day,
		count(*) AS runs, sum(since) AS sinces, sum(until) AS untils
	FROM (
		SELECT Account, AllocTRES, greatest(StartEpoch, 1738368000) AS since,
			least(EndEpoch, 1740787200) AS until
		FROM read_csv(getenv('DUMP'), delim = '|', quote = '', escape = '', header = true,
			ignore_errors = true, auto_detect = false, columns = {
				'User': 'VARCHAR', 'JobID': 'VARCHAR', 'JobName': 'VARCHAR',
				'Start': 'VARCHAR', 'End': 'VARCHAR', 'Elapsed': 'VARCHAR',
				'AllocTRES': 'VARCHAR', 'Cluster': 'VARCHAR', 'Account': 'VARCHAR',
				'Partition': 'VARCHAR', 'QOS': 'VARCHAR', 'State': 'VARCHAR',
				'Timelimit': 'VARCHAR', 'SubmitEpoch': 'VARCHAR',
				'EligibleEpoch': 'VARCHAR', 'StartEpoch': 'BIGINT',
				'EndEpoch': 'BIGINT', 'SeenEpoch': 'VARCHAR', 'JobIDRaw': 'VARCHAR',
				'NodeList': 'VARCHAR', 'Reservation': 'VARCHAR', 'WCKey': 'VARCHAR',
				'ReqTRES': 'VARCHAR', 'CapturedEpoch': 'VARCHAR'})
		WHERE contains(AllocTRES, 'gres/gpu='))
	WHERE since < until
	GROUP BY ALL),
days AS (
	SELECT *, regexp_extract(AllocTRES, 'gres/gpu:(\w+)=(\d+)', ['type', 'gpus']) AS held,
		unnest(generate_series(first_day, last_day)) AS day
	FROM spans)
SELECT Account, held.type, day, sum(held.gpus::INT * (
	CASE WHEN day = last_day THEN untils ELSE runs * (day + 1) * 86400 END
	- CASE WHEN day = first_day THEN sinces ELSE runs * day * 86400 END)) AS gpu_seconds
FROM days
GROUP BY ALL
ORDER BY day, gpu_seconds DESC;
