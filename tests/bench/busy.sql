-- For each user: held, idle, unmeasured, never busy and busy GPU-seconds. One scan takes the dump's
-- rows and one its readings. A file for each would be no faster.
WITH runs AS (
	SELECT "User", JobIDRaw AS job, greatest(StartEpoch, 1738368000) AS since,
		least(EndEpoch, 1740787200) AS until,
		regexp_extract(AllocTRES, 'gres/gpu=(\d+)', 1)::INT AS gpus
	FROM read_csv(getenv('DUMP'), delim = '|', quote = '', escape = '', header = true,
		comment = '#', auto_detect = false, columns = {
			'User': 'VARCHAR', 'JobID': 'VARCHAR', 'JobName': 'VARCHAR', 'Start': 'VARCHAR',
			'End': 'VARCHAR', 'Elapsed': 'VARCHAR', 'AllocTRES': 'VARCHAR', 'Cluster': 'VARCHAR',
			'Account': 'VARCHAR', 'Partition': 'VARCHAR', 'QOS': 'VARCHAR', 'State': 'VARCHAR',
			'Timelimit': 'VARCHAR', 'SubmitEpoch': 'BIGINT', 'EligibleEpoch': 'BIGINT',
			'StartEpoch': 'BIGINT', 'EndEpoch': 'BIGINT', 'SeenEpoch': 'BIGINT',
			'JobIDRaw': 'UINTEGER', 'NodeList': 'VARCHAR', 'Reservation': 'VARCHAR',
			'WCKey': 'VARCHAR', 'ReqTRES': 'VARCHAR', 'CapturedEpoch': 'BIGINT'})
	WHERE contains(AllocTRES, 'gres/gpu=') AND since < until),
-- Each GPU has one reading, which is as long as its run. Its figures are shared out as gpuacct's are.
readings AS (
	SELECT job, busy_ms, (busy_ms + 500) // 1000 AS busy, measured,
		measured * (greatest(since, 1738368000) - since) // length AS before,
		measured * (least(since + length, 1740787200) - since) // length AS through
	FROM read_csv(getenv('DUMP'), delim = ' ', quote = '', escape = '', header = false,
		skip = 5, null_padding = true, auto_detect = false, columns = {
			'note': 'VARCHAR', 'origin': 'VARCHAR', 'cluster': 'VARCHAR', 'job': 'UINTEGER',
			'gpu': 'VARCHAR', 'since': 'BIGINT', 'length': 'BIGINT', 'measured': 'BIGINT',
			'metered': 'BIGINT', 'busy_ms': 'BIGINT', 'joules': 'BIGINT', 'memory': 'BIGINT'})
	WHERE note = '#reading'),
work AS (
	SELECT job, sum(through - before)::BIGINT AS measured,
		sum(busy * through // measured - busy * before // measured)::BIGINT AS busy,
		sum(CASE WHEN busy_ms = 0 THEN through - before ELSE 0 END)::BIGINT AS never_busy
	FROM readings
	GROUP BY job)
SELECT "User", sum((until - since) * gpus) AS held, sum(measured - busy),
	held - sum(measured), sum(never_busy), sum(busy)
FROM runs LEFT JOIN work USING (job)
GROUP BY "User"
ORDER BY held DESC;
