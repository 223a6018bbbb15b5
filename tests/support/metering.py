"""Driving a meter. Tests wait for what its samples show, never for a length of time."""
import csv
import fcntl
import http.server
import json
import os
import signal
import socketserver
import struct
import threading
import time

from harness import BUILD, DATA, PATIENCE_S, SANITIZER_STATUS, Case, wait_until

FLOCK = "hhqqi4x"
UNSUPPORTED, FORBIDDEN, NOT_FOUND, LOST = 3, 4, 6, 15
COUNTER, POWER = "nvmlDeviceGetTotalEnergyConsumption", "nvmlDeviceGetPowerUsage"
BUFFER, RATES = "nvmlDeviceGetSamples", "nvmlDeviceGetUtilizationRates"

# The recording's true busy time, by CUDA's events, and its counter's last value less its first.
H100_BUSY_S, H100_JOULES = 45.082, 29622


def ordinary_signals():
    """A shell starts a background job, such as these tests, with INT and QUIT ignored."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


class Running:
    """A meter at work. Its CMD, unless it is given another, ends with its input."""

    def __init__(self, case, arguments, cmd=("cat",), first_samples=2, **options):
        self.case, self.file = case, case.dir / "samples.csv"
        if self.file.exists():
            self.file.unlink()
        options.setdefault("preexec_fn", ordinary_signals)
        self.process = case.start(*arguments, "--samples", self.file, "-o", "summary.json",
                                  *(["--", *cmd] if cmd else []), **options)
        case.addCleanup(self.end)
        # The second sample comes after the signals are set.
        self.await_samples(first_samples)

    def end(self):
        with self.process:
            self.process.kill()

    def rows(self):
        text = self.file.read_text() if self.file.exists() else ""
        return list(csv.DictReader(text[:text.rfind("\n") + 1].splitlines()))

    def times(self):
        return sorted({float(row["seconds"]) for row in self.rows()})

    def await_samples(self, more=3):
        """Of three, the first may be from before now, and the others bound a whole step."""
        wanted = len(self.times()) + more
        wait_until(lambda: len(self.times()) >= wanted or self.process.poll() is not None,
                   "samples")
        if self.process.poll() is not None:
            self.case.fail("it ended early: %r" % (self.process.communicate(),))

    def pass_a_second(self):
        """Dumps hold whole seconds."""
        wanted = int(time.time()) + 1.2
        wait_until(lambda: float(self.rows()[-1]["time"]) > wanted, "the next second")

    def finish(self, status=0):
        """The JSON summary. Standard error is left in self.stderr."""
        self.stderr = (self.process.communicate(timeout=PATIENCE_S)[1] or b"").decode()
        self.case.assertNotEqual(self.process.returncode, SANITIZER_STATUS, self.stderr)
        self.case.assertEqual(self.process.returncode, status, self.stderr)
        return json.loads((self.case.dir / "summary.json").read_text())


class WrapperCase(Case):
    def hide_libraries(self, *names):
        """An environment in which these are found first, and do not load."""
        for name in names:
            self.write("broken/" + name, "")
        return {"LD_LIBRARY_PATH": self.dir / "broken"}

    def never_starts(self, *arguments, saying, **options):
        result = self.refused(*arguments, "--", "touch", "started", status=125, saying=saying,
                              **options)
        self.assertFalse((self.dir / "started").exists())
        return result

    def assert_one_gap(self, summary, saying):
        self.assertEqual([warning["code"] for warning in summary["warnings"]], ["sample-gap"])
        self.assertIn(saying, summary["warnings"][0]["message"])

    def hold_up(self, running, seconds):
        running.process.send_signal(signal.SIGSTOP)
        os.waitpid(running.process.pid, os.WUNTRACED)
        time.sleep(seconds)
        running.process.send_signal(signal.SIGCONT)
        running.await_samples()


class MeterCase(WrapperCase):
    """The GPUs are those of tests/meter/nvml_stand_in.c, which lists their settings."""

    def setUp(self):
        super().setUp()
        self.env.update(LD_LIBRARY_PATH=BUILD / "stand-in", NVML_STAND_IN=self.dir / "gpus")
        self.settings = {}

    def set_gpus(self, gpu=None, **settings):
        for key, value in settings.items():
            self.settings[key if gpu is None else "%d.%s" % (gpu, key)] = value
        text = "".join("%s=%s\n" % item for item in self.settings.items())
        self.write("gpus.new", text.encode(errors="surrogateescape")).replace(self.dir / "gpus")

    def control_clock(self):
        """From now on, programs have the stand-ins for the clocks and syslog."""
        self.skipped = 0
        self.write("skips", "0")
        self.write("skips.done", "")
        self.env.update(LD_PRELOAD="{0}/clock.so:{0}/syslog.so".format(BUILD / "stand-in"),
                        CLOCK_SKIPS=self.dir / "skips", SYSLOG_FILE=self.dir / "syslog",
                        ASAN_OPTIONS="exitcode=%d:verify_asan_link_order=0" % SANITIZER_STATUS)

    def skip(self, seconds, wait=True):
        """Let that much time pass at once, for the one sampling loop that is running."""
        self.skipped += seconds
        self.write("skips.new", str(self.skipped)).replace(self.dir / "skips")
        if wait:
            wait_until(lambda: str(self.skipped) in (self.dir / "skips.done").read_text().split(),
                       "time to pass")

    def run_skipping(self, interval, *arguments):
        self.control_clock()
        meter = Running(self, ("meter", "--interval", interval, *arguments), first_samples=0)
        self.skip(0)
        return meter

    def run_meter(self, *arguments, **options):
        return Running(self, ("meter", "--interval", "0.02") + arguments, **options)

    def measure(self, *arguments, **options):
        return self.report("meter", "--duration", "0.01", *arguments, **options)


def lock_holder(path, job=0):
    """The pid of a job's recorder, or of any job's, or None."""
    with open(path, "a") as file:
        asked = struct.pack(FLOCK, fcntl.F_WRLCK, 0, job, 1 if job else 0, 0)
        lock = fcntl.fcntl(file, fcntl.F_GETLK, asked)
    kind, _, _, _, pid = struct.unpack(FLOCK, lock)
    return pid if kind != fcntl.F_UNLCK and pid > 1 else None


class RecordCase(MeterCase):
    """slurmd's part is played here. The node has what `gpus` says, and every job runs."""

    MARCH = 1740787200  # 2025-03-01T00:00Z

    def setUp(self):
        super().setUp()
        self.control_clock()
        self.records = self.dir / "records"
        self.env.update(GPUACCT_RUN_DIR=self.dir, SLURM_CLUSTER_NAME="lab", SLURMD_NODENAME="gpu01",
                        CLOCK_STARTS=self.MARCH + 100)
        self.set_gpus(gpus=8)
        self.stand_in("sinfo", "echo 'gpu:h100:8(S:0-1),shard:16'")
        self.stand_in("squeue", 'for word; do case $word in --jobs=*) echo "${word#*=}|gpu[01-02]";; esac; done')
        self.jobs = set()
        self.addCleanup(self.end_recorders)

    def script(self, context, job, gpus, *arguments, env=None):
        """It fails unless the status is 0, and nothing is left holding the output open."""
        self.jobs.add(job)
        variables = {"SLURM_SCRIPT_CONTEXT": context, "SLURM_JOB_ID": job, "SLURM_JOB_GPUS": gpus,
                     "CUDA_VISIBLE_DEVICES": gpus, **(env or {})}
        result = self.gpuacct("record", *arguments or [self.records], env=variables)
        self.assertEqual(result.stdout, "")
        return result

    def prolog(self, *arguments, job=7, gpus="0", **options):
        return self.script("prolog_slurmd", job, gpus, *arguments, **options)

    def epilog(self, job=7):
        result = self.script("epilog_slurmd", job, "0")
        self.await_end(job)
        return result

    def recorder(self, job=7):
        return lock_holder(self.dir / "gpuacct-record.lab.gpu01", job)

    def await_end(self, job=7):
        wait_until(lambda: not self.recorder(job), "the recorder to end")

    def kill_recorder(self, number, job=7):
        pid = self.recorder(job)
        self.assertGreater(pid, 1)
        os.kill(pid, number)
        self.await_end(job)

    def end_recorders(self):
        for job in filter(self.recorder, self.jobs):
            self.kill_recorder(signal.SIGKILL, job)

    def readings(self):
        rows = [row for path in sorted(self.records.glob("*/*.csv"))
                for row in csv.DictReader(path.read_text().splitlines())]
        return [{key: int(cell) if cell.isdigit() else cell for key, cell in row.items()}
                for row in rows if row["until"] != "until"]

    def total(self, column, **where):
        return sum(row[column] for row in self.readings() if where.items() <= row.items())

    def logged(self):
        path = self.dir / "syslog"
        return path.read_text() if path.exists() else ""

    def await_log(self, words):
        wait_until(lambda: words in self.logged(), "syslog to say " + words)


def sample(name, version="2.54.0"):
    return (DATA / "ray" / version / name).read_bytes()


class Dashboard(socketserver.ThreadingMixIn, http.server.HTTPServer):
    """Replays Ray's replies on a port of its own. A reply is a body, a status and a body, or a
    function that takes the request."""

    daemon_threads = True

    def __init__(self, case, tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = "http%s://127.0.0.1:%d" % ("s" if tls else "", self.server_address[1])
        self.nodes, self.status = sample("nodes-6gpu.json"), sample("status-6gpu.json")
        self.status_text = sample("status-text-at-start.json", "2.39.0")
        self.token, self.prefix, self.seen = None, "", []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)

    def server_bind(self):
        """HTTPServer's own would look the address up."""
        socketserver.TCPServer.server_bind(self)

    def handle_error(self, request, client_address):
        """The meter hangs up on a reply that is too slow or too large."""

    def reply_to(self, request):
        given = request.headers.get("Authorization")
        self.seen.append((request.path, given))
        if self.token and given != "Bearer " + self.token:
            return (403, sample("auth-wrong.txt")) if given else (401, sample("auth-missing.txt"))
        if request.path.startswith(self.prefix + "/api/v0/nodes?"):
            return self.nodes
        return {self.prefix + "/api/cluster_status": self.status,
                self.prefix + "/api/cluster_status?format=1": self.status_text,
                }.get(request.path, (404, sample("not-found.txt")))


class Request(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.reply_to(self)
        if callable(reply):
            reply(self)
        else:
            self.answer(*(reply if isinstance(reply, tuple) else (200, reply)))

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
