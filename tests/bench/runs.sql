-- The month's runs with GPU time, for the queries that follow it.
CREATE VIEW runs AS
SELECT *, (until - since) * gpus AS gpu_seconds
FROM (
	SELECT *, greatest("Start", 1738368000) AS since, least("End", 1740787200) AS until,
		regexp_extract(AllocTRES, 'gres/gpu=(\d+)', 1)::INT AS gpus
	FROM read_csv(getenv('DUMP'), delim = '|', quote = '', escape = '', header = true,
		auto_detect = false, columns = {
			'User': 'VARCHAR', 'JobID': 'VARCHAR', 'JobName': 'VARCHAR', 'Cluster': 'VARCHAR',
			'Account': 'VARCHAR', 'Partition': 'VARCHAR', 'QOS': 'VARCHAR', 'State': 'VARCHAR',
			'Timelimit': 'VARCHAR', 'Submit': 'BIGINT', 'Eligible': 'BIGINT', 'Start': 'BIGINT',
			'End': 'BIGINT', 'AllocTRES': 'VARCHAR'})
	WHERE contains(AllocTRES, 'gres/gpu='))
WHERE since < until;
