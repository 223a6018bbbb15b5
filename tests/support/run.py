"""run.py FOLDER [WORD...]: run the test_*.py below a folder, or those with a WORD in their name.

Classes of tests run side by side, one on each processor, or on as many as TEST_JOBS says. Their
messages come whole. A skipped test fails the run, and so does running none.
"""
import atexit
import io
import itertools
import multiprocessing
import os
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.util import Finalize
from pathlib import Path

CLASSES = []


def each_test(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_test(item)
        else:
            yield item


def find(folder, words):
    for place in sorted({path.parent for path in Path(folder).rglob("test_*.py")}):
        for test in each_test(unittest.TestLoader().discover(str(place))):
            is_broken = test.id().startswith("unittest.loader")
            if is_broken or not words or any(word in test.id() for word in words):
                yield test


def keep_exit_handlers():
    """A worker would skip them, and they end the labs."""
    Finalize(None, atexit._run_exitfuncs, exitpriority=0)


def run_class(number):
    log = io.StringIO()
    result = unittest.TextTestRunner(log, verbosity=0).run(unittest.TestSuite(CLASSES[number]))
    bad = result.failures + result.errors + result.skipped
    failed = {getattr(test, "test_case", test).id() for test, _ in bad}
    return max(result.testsRun - len(failed), 0), len(failed), log.getvalue() if failed else ""


def main():
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    CLASSES.extend(list(tests) for _, tests in itertools.groupby(find(sys.argv[1], sys.argv[2:]), type))
    jobs = int(os.environ.get("TEST_JOBS") or len(os.sched_getaffinity(0)))
    passed = failed = 0
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), keep_exit_handlers) as pool:
        for good, bad, messages in pool.map(run_class, range(len(CLASSES))):
            passed, failed = passed + good, failed + bad
            print(messages, end="", file=sys.stderr, flush=True)
    print("%d passed, %d failed" % (passed, failed))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
