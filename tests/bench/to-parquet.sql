-- Each run once, from the month of its Submit, and in order of time, so that row groups can be skipped.
COPY (
	SELECT * EXCLUDE (filename, month)
	FROM (
		SELECT *, date_diff('month', DATE '2025-02-01', make_timestamp(SubmitEpoch * 1000000)::DATE) AS month
		FROM read_csv('all-1/*', delim = '|', quote = '', escape = '', header = true, comment = '#',
			filename = true, auto_detect = false, columns = {
				'User': 'VARCHAR', 'JobID': 'VARCHAR', 'JobName': 'VARCHAR',
				'Start': 'VARCHAR', 'End': 'VARCHAR', 'Elapsed': 'VARCHAR',
				'AllocTRES': 'VARCHAR', 'Cluster': 'VARCHAR', 'Account': 'VARCHAR',
				'Partition': 'VARCHAR', 'QOS': 'VARCHAR', 'State': 'VARCHAR',
				'Timelimit': 'VARCHAR', 'SubmitEpoch': 'BIGINT',
				'EligibleEpoch': 'BIGINT', 'StartEpoch': 'BIGINT',
				'EndEpoch': 'BIGINT', 'SeenEpoch': 'BIGINT'}))
	WHERE month + 500 = parse_filename(filename)::INT
) TO 'parquet/runs.parquet';
