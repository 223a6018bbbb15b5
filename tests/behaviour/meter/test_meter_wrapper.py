"""What meter and ray share: CMD, signals, the summary and the dump."""
import fcntl
import json
import os
import pty
import pwd
import re
import signal
import socket
import subprocess
import termios

from harness import codes, seconds_by, wait_until
from metering import LOST, MeterCase, ordinary_signals

# It reports each signal, and ends with its input.
LISTENER = ("sh", "-c", 'for name in HUP INT QUIT TERM USR1 USR2 ALRM; do trap "echo $name" $name;'
            ' done; echo ready; until [ "$line" = end ]; do read -r line; done')


def next_line(meter):
    """A shell that gets a signal just before it reads acts on it only after a line."""
    os.set_blocking(meter.process.stdout.fileno(), False)
    said = []

    def prod():
        os.write(meter.process.stdin.fileno(), b"\n")
        said.append(meter.process.stdout.readline())
        return said[-1]

    wait_until(prod, "a line")
    return said[-1].decode().strip()


class Wrapping(MeterCase):
    def test_cmd_keeps_its_streams_and_status(self):
        result = self.gpuacct("meter", "sh", "-c", "cat; echo aside >&2; exit 42", input="data",
                              status=42)
        self.assertEqual(result.stdout, "data")
        self.assertRegex(result.stderr, r"\Aaside\nElapsed: ")

    def test_standard_output_has_one_thing(self):
        result = self.gpuacct("meter", "--duration", "0.01", "--samples", "-")
        self.assertRegex(result.stdout, r"\Atime,.*\n([\d.,]+\n)+\Z")
        self.assertRegex(result.stderr, r"\AElapsed: ")
        self.assertEqual(json.loads(self.gpuacct("meter", "-fjson", "-o-", "true").stdout)["schema"], 1)

    def test_statuses_are_those_of_env(self):
        self.gpuacct("meter", "sh", "-c", "kill -KILL $$", status=137)
        self.refused("meter", "-w", "dump", "no-such-program", status=127, saying="PATH")
        self.refused("meter", self.write("plain", ""), status=126, saying="Permission denied")
        self.assertFalse((self.dir / "dump").exists())

    def test_bad_usage(self):
        for arguments, saying in [
                (["--interval", "0"], "seconds"), (["--interval", "1e3"], "seconds"),
                (["--duration", "-1"], "seconds"), (["--duration", "1234567890"], "seconds"),
                (["-f", "csv"], "json"), (["-o", "x.csv"], "--samples"),
                (["-o", "x", "-w", "x"], "both go to x"), (["-w", "-"], "give a file"),
                (["--samples", "x", "--snapshots", "x"], "both go to x"),
                (["--samples", "x", "-o", "./x"], "both go to x"),
                (["--address", "x"], "gpuacct ray")]:
            self.refused("meter", *arguments, status=2, saying=saying)
            self.never_starts("meter", *arguments, saying=saying)

    def test_files_are_tried_before_cmd_starts(self):
        self.write("plain", "")
        for option in "-o", "-w", "--samples", "--snapshots":
            self.never_starts("meter", option, "plain/x", saying="plain/x: cannot write")

    def test_a_summary_that_cannot_be_written_is_printed(self):
        for option in "-o", "-w":
            for cmd, status in ("true", 125), ("false", 1):
                self.refused("meter", option, "/dev/full", cmd, status=status,
                             saying=["No space left", "GPU-seconds"])

    def test_cmd_inherits_all_from_the_caller_and_nothing_from_us(self):
        def odd_signals():
            for number in signal.SIGUSR1, signal.SIGCHLD, signal.SIGHUP:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGTERM])

        def ordinary_bits(text):
            """Signals 32 and 33 are the C library's own."""
            return re.sub(r"\b[0-9a-f]{16}\b", lambda mask: hex(int(mask[0], 16) & ~(3 << 31)), text)

        for cmd in (["grep", "-E", "^(Sig(Blk|Ign)|NSpgid|NSsid)", "/proc/self/status"],
                    ["ls", "/proc/self/fd"]):
            for prepare in ordinary_signals, odd_signals:
                alone = subprocess.run(cmd, stdout=subprocess.PIPE, preexec_fn=prepare).stdout
                wrapped = self.gpuacct("meter", "--samples", "s.csv", *cmd, preexec_fn=prepare)
                self.assertNotEqual(alone, b"")
                self.assertEqual(ordinary_bits(wrapped.stdout), ordinary_bits(alone.decode()))

    def test_signals_are_passed_on_but_usr1_prints_the_totals(self):
        meter = self.run_meter(cmd=LISTENER)
        self.assertEqual(meter.process.stdout.readline(), b"ready\n")
        meter.process.send_signal(signal.SIGUSR1)
        interim = json.loads(b"".join(iter(meter.process.stderr.readline, b"}\n")) + b"}")
        for name in "HUP", "INT", "QUIT", "TERM", "USR2", "ALRM":
            meter.process.send_signal(getattr(signal, "SIG" + name))
            self.assertEqual(next_line(meter), name)
        meter.process.stdin.write(b"end\n")
        self.assertTrue(2 <= interim["samples"] < meter.finish()["samples"])

    def test_term_ends_cmd_and_still_gives_a_summary(self):
        meter = self.run_meter()
        meter.process.terminate()
        meter.process.wait()
        self.assertGreater(meter.finish(status=143)["gpu_seconds"], 0)

    def test_with_no_cmd_a_signal_ends_the_measurement(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            meter = self.run_meter(cmd=None)
            meter.process.send_signal(number)
            self.assertEqual(meter.finish()["samples"], len(meter.rows()))

    def test_cmd_outlives_the_duration(self):
        self.gpuacct("meter", "--duration", "0.01", "--samples", "s.csv", "--interval", "1000",
                     "sh", "-c", 'until [ "$(wc -l <s.csv)" = 3 ]; do sleep 0.01; done; exit 9',
                     status=9)

    def test_even_a_kill_leaves_no_temporary_file(self):
        self.run_meter("-w", "dump").end()
        self.assertEqual(sorted(os.listdir(self.dir)), ["bin", "samples.csv"])


def give_terminal_away(terminal):
    """To a job that has ended, but keeps its process group since nobody reaps it."""
    job = os.fork()
    if job == 0:
        os.setpgid(0, 0)
        os._exit(0)
    os.waitid(os.P_PID, job, os.WEXITED | os.WNOWAIT)
    os.tcsetpgrp(terminal, job)


class OnATerminal(MeterCase):
    def run_on_terminal(self, cmd, *streams, arguments=(), in_background=False):
        def take_terminal():
            ordinary_signals()
            fcntl.ioctl(theirs, termios.TIOCSCTTY, 0)
            if in_background:
                give_terminal_away(theirs)

        self.terminal, theirs = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.close, theirs)
        return self.run_meter(*arguments, cmd=cmd, start_new_session=True,
                              preexec_fn=take_terminal, pass_fds=[theirs],
                              **{stream: theirs for stream in streams})

    def test_the_live_line(self):
        self.set_gpus(gpus=2)
        meter, shown = self.run_on_terminal(None, "stderr"), b""
        while shown.count(b"\033[K") < 2:
            shown += os.read(self.terminal, 1000)
        self.assertRegex(shown, rb"\A(\r00:\d\d:\d\d  200 W  [^\n]* GPU-hours\033\[K){2}")
        os.write(self.terminal, b"\x03")
        self.assertEqual(meter.finish()["peak_watts"], 200)

    def test_no_live_line_where_it_would_be_in_the_way(self):
        for streams, options in [([], {"in_background": True}),
                                 ([], {"arguments": ["-l", "WARNING"]}),
                                 (["stdout"], {"arguments": ["-w", "/dev/stdout"]})]:
            meter = self.run_on_terminal(None, "stderr", *streams, **options)
            meter.process.send_signal(signal.SIGUSR1)
            self.assertEqual(os.read(self.terminal, 1), b"{", options)
            meter.end()

    def test_ctrl_c_is_not_passed_on_a_second_time(self):
        # Outside the terminal's session, CMD gets only what we pass on.
        meter = self.run_on_terminal(("setsid",) + LISTENER)
        self.assertEqual(meter.process.stdout.readline(), b"ready\n")
        os.write(self.terminal, b"\x03")
        self.assertEqual(os.read(self.terminal, 1), b"^")
        meter.process.send_signal(signal.SIGTERM)
        self.assertEqual(next_line(meter), "TERM")
        meter.process.stdin.write(b"end\n")
        meter.finish()

    def test_cmd_reads_the_terminal_and_ctrl_c_ends_it(self):
        meter = self.run_on_terminal(["cat"], "stdin")
        os.write(self.terminal, b"typed\n")
        self.assertEqual(meter.process.stdout.readline(), b"typed\n")
        os.write(self.terminal, b"\x03")
        self.assertEqual(meter.finish(status=130)["warnings"], [])


class Dumps(MeterCase):
    def assert_whole_seconds(self, seconds, first, last):
        """Either end is cut to a whole second. Samples show them to a thousandth."""
        self.assertIn(seconds, {int(last + late) - int(first + early)
                                for late in (-0.001, 0.001) for early in (-0.001, 0.001)})

    def test_a_folder_of_measurements_is_reported_and_priced(self):
        self.set_gpus(gpus=3)
        self.set_gpus(2, name="Tesla T4")
        meter = self.run_meter("-w", "runs/", "--label", "=a|b\n", cmd=["sh", "-c", "cat; false"])
        self.gpuacct("meter", "-w", "runs", "--device", "0", "sleep", "1")
        meter.pass_a_second()
        summary = meter.finish(status=1)
        self.assertEqual(len(os.listdir(self.dir / "runs")), 2)

        # A file that is read twice counts once.
        runs = self.report("-r", "runs", "-r", "runs", "--by", "run")["rows"]
        user = pwd.getpwuid(os.getuid()).pw_name
        self.assertEqual([(run["name"], run["user"], run["state"], run["gpus"]) for run in runs],
                         [("=a|b\n", user, "FAILED", 3), ("sleep", user, "COMPLETED", 1)])
        self.assertNotEqual(runs[0]["job"], runs[1]["job"])
        seconds, other = runs[0]["gpu_seconds"] // 3, runs[1]["gpu_seconds"]
        self.assert_whole_seconds(seconds, summary["time"], summary["time"] + summary["seconds"])

        self.write("rates.csv", "gpu_type,rate\nnvidia_a100,3600\ntesla_t4,360\n")
        report = self.report("-r", "runs", "2000..2090", "--now", "2095-01-01",
                             "--rates", "rates.csv", "--by", "cluster,partition,gpu-type")
        self.assertEqual(codes(report), ["capacity-unknown"])
        self.assertEqual({(row["cluster"], row["partition"]) for row in report["rows"]},
                         {(socket.gethostname().lower(), "meter")})
        self.assertEqual({row["gpu_type"]: row["cost"] for row in report["rows"]},
                         {"nvidia_a100": 2 * seconds + other, "tesla_t4": seconds / 10})

    def test_a_gap_travels_with_the_dump(self):
        self.set_gpus(gpus=2)
        meter = self.run_meter("-w", "dump")
        meter.pass_a_second()
        self.set_gpus(1, fault=LOST)
        meter.await_samples()
        meter.pass_a_second()
        meter.finish()
        report = self.report("-r", "dump", "--by", "size")
        self.assertIn("sample-gap", codes(report))
        seconds = {str(size): count for size, count in seconds_by(report, "size").items()}
        times = [float(row["time"]) for row in meter.rows() if row["gpu"] == "1" and row["watts"]]
        self.assert_whole_seconds(seconds["2"] / 2, times[0], times[-1])
        self.assert_whole_seconds(seconds["1"], times[-1], float(meter.rows()[-1]["time"]))

    def test_a_gap_in_energy_alone_does_not_and_an_instant_is_a_valid_dump(self):
        meter = self.run_meter("-w", "dump")
        self.set_gpus(joules=0)
        meter.await_samples()
        self.assert_one_gap(meter.finish(), "reset")
        self.assertEqual(codes(self.report("-r", "dump")), ["capacity-unknown"])

    def test_beside_slurms_dumps_it_is_a_cluster_of_its_own(self):
        self.write("runs/sacct.txt", "Cluster|Start|End|AllocTRES\n"
                   "hpc|2025-02-01T00:00:00|2025-02-01T01:00:00|gres/gpu=2\n")
        self.gpuacct("meter", "-w", "runs/", "sleep", "1")
        report = self.report("-r", "runs", "--by", "cluster")
        self.assertIn("mixed-sources", codes(report))
        self.assertEqual(seconds_by(report, "cluster")["hpc"], 7200)
        self.assertGreater(seconds_by(report, "cluster")[socket.gethostname().lower()], 0)

    def test_rows_with_no_cluster_do_not_take_the_metered_host(self):
        self.write("runs/old.txt", "Start|End|AllocTRES\n1738368000|1738371600|gres/gpu=2\n")
        self.gpuacct("meter", "-w", "runs/", "sleep", "1")
        self.refused("-r", "runs", "--by", "cluster", saying="Cluster column")
        self.write("runs/new.txt", "Cluster|Start|End|AllocTRES\nhpc|1738368000|1738371600|gres/gpu=1\n")
        self.assertEqual(seconds_by(self.report("-r", "runs", "--by", "cluster"), "cluster")["hpc"], 10800)
