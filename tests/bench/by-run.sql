-- COPY writes CSV on every core, which the shell's own output does not.
COPY (
	SELECT JobID, JobName, "User", State, make_timestamp("Start" * 1000000),
		make_timestamp("End" * 1000000), gpus, round(gpu_seconds / 3600, 2),
		round(gpu_seconds * 100 / sum(gpu_seconds) OVER (), 2), 1, gpu_seconds
	FROM runs
	ORDER BY gpu_seconds DESC, JobID
) TO '/dev/stdout' (HEADER false, USE_TMP_FILE false);
