-- The ten largest, and the rest as one, from one pass over the file.
WITH summed AS (
	SELECT sum(gpu_seconds) AS total, count(*) AS runs,
		max_by((JobID, JobName, "User", State, "Start", "End", gpus, gpu_seconds)
			::STRUCT(job VARCHAR, name VARCHAR, who VARCHAR, state VARCHAR, since BIGINT,
				until BIGINT, gpus INT, seconds BIGINT), gpu_seconds, 10) AS largest
	FROM runs)
SELECT run.job, run.name, run.who, run.state, run.since, run.until, run.gpus, 1, run.seconds
FROM (SELECT unnest(largest) AS run FROM summed)
UNION ALL
SELECT '(others)', NULL, NULL, NULL, NULL, NULL, NULL, runs - 10,
	total - list_sum(list_transform(largest, lambda run: run.seconds))
FROM summed;
