"""gpuacct meter, against the stand-in for NVIDIA's library."""
import json
import os
import resource
import signal
import subprocess
import sys
import time

from harness import DATA, PROGRAM, ROOT, wait_until
from metering import (BUFFER, COUNTER, FORBIDDEN, H100_BUSY_S, H100_JOULES, LOST, NOT_FOUND, POWER,
                      RATES, UNSUPPORTED, MeterCase)

MIB = 1 << 20


def uuid(index, mig_slice=0):
    return "%s-ab%02d0000-0000-4000-8000-%012d" % ("MIG" if mig_slice else "GPU", index, mig_slice)


class Energy(MeterCase):
    def test_the_counter_gives_the_area_under_a_known_curve(self):
        self.set_gpus(gpus=2, watts=0, pulse_at=1e12, pulse_s=0.4, pulse_watts=300)
        self.set_gpus(1, pulse_watts=100)
        meter = self.run_meter()
        self.set_gpus(pulse_at=time.monotonic())
        time.sleep(0.4)
        summary = meter.finish()
        seconds = summary["devices"][0]["energy_seconds"]
        # Triangles of 0.4 s by 300 W and by 100 W.
        for figures, joules in zip([summary] + summary["devices"], [80, 60, 20]):
            self.assertAlmostEqual(figures["energy_joules"], joules, delta=0.005)
            self.assertAlmostEqual(figures["mean_watts"], joules / seconds, delta=0.02)
        self.assertEqual([(gpu["index"], gpu["uuid"], gpu["name"], gpu["energy_method"])
                          for gpu in summary["devices"]],
                         [(i, uuid(i), "NVIDIA A100", "counter") for i in (0, 1)])
        self.assertAlmostEqual(summary["gpu_seconds"], 2 * summary["seconds"], places=4)
        self.assertAlmostEqual(summary["gpu_hours"], summary["gpu_seconds"] / 3600, places=5)
        self.assertEqual((summary["warnings"], meter.stderr), ([], ""))

    def test_a_slow_last_reading_does_not_raise_the_mean(self):
        self.set_gpus(watts=200, slow=0.2)
        summary = self.measure()
        seconds = summary["devices"][0]["energy_seconds"]
        self.assertGreaterEqual(seconds, 0.2)
        self.assertAlmostEqual(summary["mean_watts"] * seconds, summary["energy_joules"], delta=0.01)
        self.assertAlmostEqual(summary["gpu_seconds"], summary["seconds"], places=4)

    def test_without_a_counter_power_is_integrated(self):
        self.set_gpus(watts=50, busy=20, mib=100, **{COUNTER: UNSUPPORTED})
        meter = self.run_meter("--interval", "0.05")
        self.set_gpus(watts=250, mib=900)
        meter.await_samples()
        self.set_gpus(watts=50, mib=200)
        meter.await_samples()
        summary, times = meter.finish(), meter.times()
        high = [times.index(float(row["seconds"])) for row in meter.rows()
                if row["watts"] == "250.000"]
        # 200 W more, from midway into the first high sample to midway out of the last.
        rise = (times[high[0] - 1] + times[high[0]]) / 2
        fall = (times[high[-1]] + times[high[-1] + 1]) / 2
        self.assertAlmostEqual(summary["energy_joules"],
                               50 * summary["seconds"] + 200 * (fall - rise), delta=0.01)
        self.assertEqual(summary["devices"][0]["energy_method"], "integrated")
        self.assertEqual([summary[key] for key in
                          ("peak_watts", "peak_memory_bytes", "mean_utilisation_percent")],
                         [250, 900 * MIB, 20])

    def test_samples_have_each_gpu_from_the_first_to_the_last(self):
        self.set_gpus(gpus=2, watts=123.5, busy=77, mib=3, celsius=61)
        before = time.time()
        meter = self.run_meter()
        summary, rows = meter.finish(), meter.rows()
        self.assertEqual(list(rows[0]), ["time", "seconds", "gpu", "watts", "utilisation_percent",
                                         "memory_bytes", "temperature_celsius"])
        self.assertEqual([list(row.values())[2:] for row in rows],
                         [[gpu, "123.500", "77", str(3 * MIB), "61"] for gpu in "01"]
                         * summary["samples"])
        self.assertEqual([float(rows[i]["seconds"]) for i in (0, -1)], [0, summary["seconds"]])
        self.assertTrue(before - 0.001 <= float(rows[0]["time"]) <= time.time())
        self.assertEqual(summary["peak_watts"], 247)

    def test_deadlines_are_multiples_of_the_interval(self):
        self.gpuacct("meter", "--interval", "0.05", "--duration", "0.32", "--samples", "s.csv")
        times = [float(line.split(",")[1])
                 for line in (self.dir / "s.csv").read_text().splitlines()[1:]]
        slots = [int(at / 0.05) for at in times[:-1]]
        self.assertEqual(slots, sorted(set(slots)))
        self.assertGreaterEqual(times[-1], 0.32)

    def test_an_older_driver_gives_memory_with_its_own_share(self):
        self.set_gpus(mib=100, nvmlDeviceGetMemoryInfo_v2=13)
        self.assertEqual(self.measure()["peak_memory_bytes"], 400 * MIB)

    def test_what_is_unsupported_is_null(self):
        self.set_gpus(**{COUNTER: UNSUPPORTED, POWER: UNSUPPORTED,
                         BUFFER: UNSUPPORTED, RATES: UNSUPPORTED})
        summary = self.measure("--samples", "s.csv")
        for key in "energy_joules", "mean_watts", "peak_watts", "mean_utilisation_percent":
            self.assertEqual((summary[key], summary["devices"][0][key]), (None, None), key)
        self.assertIsNone(summary["devices"][0]["energy_method"])
        self.assertEqual((summary["gpu_seconds"], summary["warnings"]), (summary["seconds"], []))
        self.assertTrue((self.dir / "s.csv").read_text().endswith(",0,,,%d,40\n" % (1024 * MIB)))
        self.assertIn("Energy:    n/a\n", self.gpuacct("meter", "--duration", "0.01").stdout)

    def test_the_text_summary(self):
        self.set_gpus(gpus=2, watts=200, busy=75, mib=512, name="A\033[2J", **{COUNTER: 3})
        text = self.gpuacct("meter", "--duration", "0.01", "--label", "x\ay").stdout
        self.assertRegex(text, r"\ALabel:     x\\x07y\nElapsed:   \d+\.\d\d s, \d+ samples\n")
        self.assertRegex(text, r"\n  1 +\d+\.\d +200\.0 +200\.0 +75% +512  integrated  A\\x1b\[2J\n"
                               r"all +\d+\.\d +400\.0 +400\.0 +75% +1024\n\Z")


class BusyTime(MeterCase):
    def busy_seconds(self, interval, seconds):
        meter = self.run_skipping(interval)
        self.skip(seconds)
        self.summary = meter.finish()
        return self.summary["seconds"] * self.summary["mean_utilisation_percent"] / 100

    def test_the_replayed_h100_at_any_interval(self):
        self.set_gpus(replay=DATA / "nvml")
        for interval in 0.1, 1, 2, 5, 7.3, 10, 60:
            with self.subTest(interval):
                self.assertAlmostEqual(self.busy_seconds(interval, 100), H100_BUSY_S,
                                       delta=0.03 * H100_BUSY_S)
                self.assertAlmostEqual(self.summary["energy_joules"], H100_JOULES,
                                       delta=0.01 * H100_JOULES)

    def test_a_load_in_step_with_the_samples_is_seen(self):
        self.set_gpus(busy=100, period=1, on=0.25)
        for interval in 1, 2, 5:
            self.busy_seconds(interval, 60)
            self.assertAlmostEqual(self.summary["mean_utilisation_percent"], 25, delta=1)

    def test_with_no_buffer_it_is_seen_at_random_moments(self):
        # 4000 polls have a standard error of 0.7 points.
        for code in UNSUPPORTED, NOT_FOUND:
            self.set_gpus(busy=100, period=1, on=0.25, **{BUFFER: code})
            self.busy_seconds(5, 4000)
            self.assertAlmostEqual(self.summary["mean_utilisation_percent"], 25, delta=4)

    def test_a_dump_has_its_own_readings(self):
        self.set_gpus(gpus=2, busy=0, watts=50, mib=700)
        self.set_gpus(1, busy=80, watts=350, mib=10)
        self.env["CLOCK_STARTS"] = 1740787200 - 1000  # before 2025-03-01
        meter = self.run_skipping(7, "-w", "dump")
        self.skip(3000)
        meter.finish()
        report = self.report("-r", "dump", "--by", "day", "--show", "busy,memory,energy")
        self.assertEqual([row["day"] for row in report["rows"]], ["2025-02-28", "2025-03-01"])
        for row in report["rows"]:
            seconds = row["gpu_seconds"] / 2
            self.assertAlmostEqual(row["busy_gpu_seconds"], 0.8 * seconds, delta=2)
            self.assertAlmostEqual(row["energy_joules"], 400 * seconds, delta=2 * 400)
            self.assertEqual([row[key] for key in ("unmeasured_gpu_seconds", "never_busy_gpu_seconds",
                                                   "peak_memory_bytes")], [0, seconds, 700 * MIB])

    def test_the_costly_calls_are_seldom_made(self):
        self.set_gpus(calls=self.dir / "calls")
        self.busy_seconds(0.1, 100)
        calls, seconds = (self.dir / "calls").read_text().split(), self.summary["seconds"]
        self.assertGreater(calls.count(POWER), 900)
        self.assertAlmostEqual(calls.count(COUNTER), seconds / 30, delta=5)
        self.assertAlmostEqual(calls.count(BUFFER), seconds / 6, delta=6)


class Choice(MeterCase):
    def chosen(self, *arguments, visible=None):
        summary = self.measure(*arguments, env={"CUDA_VISIBLE_DEVICES": visible})
        return [gpu["index"] for gpu in summary["devices"]]

    def test_the_option_then_the_variable_then_all(self):
        self.set_gpus(gpus=4)
        self.assertEqual(self.chosen(), [0, 1, 2, 3])
        self.assertEqual(self.chosen(visible="3,1"), [1, 3])
        self.assertEqual(self.chosen(visible=uuid(2) + ",GPU-ab00"), [0, 2])
        self.assertEqual(self.chosen(visible="1,-1,2"), [1])
        self.assertIn("only the start of CUDA_VISIBLE_DEVICES",
                      self.gpuacct("meter", "true", env={"CUDA_VISIBLE_DEVICES": "1,9"}).stderr)
        self.assertEqual(self.chosen("--device", "2," + uuid(2) + ", 0", visible="3"), [0, 2])

    def test_cuda_numbers_only_the_gpus_that_it_can_open(self):
        self.set_gpus(gpus=3)
        self.set_gpus(0, nvmlDeviceGetHandleByIndex_v2=FORBIDDEN)
        self.assertEqual(self.chosen(visible="0"), [1])
        self.assertEqual(self.chosen("--device", "1"), [1])
        self.assertEqual(self.chosen(), [1, 2])
        self.assertIn("left out: GPU 0: no permission", self.gpuacct("meter", "true").stderr)
        self.never_starts("meter", "--device", "0", saying="GPU 0: no permission")

    def test_unlike_gpus_may_be_numbered_otherwise(self):
        self.set_gpus(gpus=2)
        self.set_gpus(1, name="T4")
        self.never_starts("meter", env={"CUDA_VISIBLE_DEVICES": "0"}, saying="set CUDA_DEVICE_ORDER")
        for visible, order, wanted in ("1", "PCI_BUS_ID", [1]), ("1,0", None, [0, 1]):
            summary = self.measure(env={"CUDA_VISIBLE_DEVICES": visible, "CUDA_DEVICE_ORDER": order})
            self.assertEqual([device["index"] for device in summary["devices"]], wanted)

    def test_mig_slices_are_gpus_but_share_their_energy(self):
        self.set_gpus(gpus=2, slices=3, mib=10, **{COUNTER: UNSUPPORTED})
        result = self.gpuacct("meter", "--duration", "0.01", "-f", "json",
                              env={"CUDA_VISIBLE_DEVICES": uuid(1, 1) + "," + uuid(1, 3)})
        summary = json.loads(result.stdout)
        self.assertEqual([(gpu["index"], gpu["mig_slices"]) for gpu in summary["devices"]], [(1, 2)])
        self.assertAlmostEqual(summary["gpu_seconds"], 2 * summary["seconds"], places=4)
        self.assertEqual((summary["mean_watts"], summary["peak_memory_bytes"]), (100, 20 * MIB))
        self.assertIn("those of the whole GPU", result.stderr)
        self.never_starts("meter", "--device", "1," + uuid(1, 1), saying="count twice")

    def test_a_gpu_that_is_not_there(self):
        self.set_gpus(gpus=2)
        for devices in "2", "0,", "GPU-ff", uuid(0, 1):
            self.never_starts("meter", "--device", devices, saying=["--device", "nvidia-smi -L"])
        self.never_starts("meter", "--device", "GPU-ab", saying="several UUIDs")
        for visible in "", "-1", "NoDevFiles":
            self.never_starts("meter", env={"CUDA_VISIBLE_DEVICES": visible},
                              saying="CUDA_VISIBLE_DEVICES")


class Faults(MeterCase):
    def test_no_library(self):
        env = self.hide_libraries("libnvidia-ml.so.1")
        self.never_starts("meter", env=env, saying=["libnvidia-ml.so.1", "NVIDIA driver"])
        self.refused("meter", env=env, saying="libnvidia-ml.so.1")

    def test_reports_need_neither_library(self):
        env = self.hide_libraries("libnvidia-ml.so.1", "libcurl.so.4", "libcurl-gnutls.so.4")
        report = self.report("2025", "2", "-r", DATA / "lab" / "epoch-2025-02.txt",
                             "--tz", "Europe/Madrid", env=env)
        self.assertEqual(report["total"]["gpu_seconds"], 37303482)

    def test_no_driver_or_no_gpu(self):
        for settings, saying in [({"nvmlInit_v2": 9}, "modprobe"), ({"nvmlInit_v2": 18}, "reboot"),
                                 ({"nvmlInit_v2": 999}, "code 999"), ({"gpus": 0}, "no GPU"),
                                 ({"nvmlDeviceGetHandleByIndex_v2": LOST}, "off the bus"),
                                 ({POWER: LOST}, "off the bus")]:
            self.settings = {}
            self.set_gpus(**settings)
            self.never_starts("meter", "--samples", "s.csv", saying=saying)
            self.assertFalse((self.dir / "s.csv").exists())

    def test_a_lost_gpu_is_a_gap_and_the_others_go_on(self):
        self.set_gpus(gpus=2, **{COUNTER: UNSUPPORTED})
        meter = self.run_meter(cmd=["sh", "-c", "cat; exit 7"])
        self.set_gpus(1, fault=LOST)
        meter.await_samples()
        summary = meter.finish(status=7)
        seen = max(float(row["seconds"]) for row in meter.rows()
                   if row["gpu"] == "1" and row["watts"])
        self.assertEqual(list(meter.rows()[-1].values())[2:], ["1", "", "", "", ""])
        self.assertAlmostEqual(summary["gpu_seconds"], summary["seconds"] + seen, places=4)
        self.assertAlmostEqual(summary["missed_seconds"], summary["seconds"] - seen, places=4)
        self.assertAlmostEqual(summary["energy_joules"], 100 * summary["gpu_seconds"], places=2)
        self.assertEqual([gpu["mean_watts"] for gpu in summary["devices"]], [100, 100])
        self.assertEqual(summary["mean_watts"], 200)
        self.assert_one_gap(summary, "1 gap: after %.1f s, GPU 1: it has fallen off" % seen)
        self.assertIn("warning: sample-gap", meter.stderr)

    def test_a_counter_that_is_reset(self):
        self.set_gpus(watts=0, joules=9000)
        meter = self.run_skipping(1)
        for joules in 9040, 5, 7:
            self.set_gpus(joules=joules)
            self.skip(31)
        summary = meter.finish()
        self.assertEqual(summary["energy_joules"], 42)
        self.assertAlmostEqual(summary["gpu_seconds"], summary["seconds"], places=4)
        self.assert_one_gap(summary, "counter was reset")

    def test_a_total_without_one_gpu_says_so(self):
        self.set_gpus(gpus=2)
        self.set_gpus(0, **{COUNTER: UNSUPPORTED, POWER: UNSUPPORTED})
        self.assert_one_gap(self.measure(), "GPU 0: it gave neither power nor energy")

    def test_only_a_counter_bridges_a_long_stop(self):
        self.set_gpus(gpus=2)
        self.set_gpus(1, **{COUNTER: UNSUPPORTED})
        meter = self.run_meter()
        self.hold_up(meter, 3.1)
        summary = meter.finish()
        counted, integrated = summary["devices"]
        self.assertGreater(counted["energy_seconds"], summary["seconds"] - 0.001)
        self.assertLess(integrated["energy_joules"], 100 * (summary["seconds"] - 3))
        self.assert_one_gap(summary, "GPU 1: the next sample came late")

    def test_a_driver_that_hangs_does_not_hold_us_for_ever(self):
        meter = self.run_meter(cmd=["sh", "-c", "cat; exit 3"])
        self.set_gpus(hang=1)
        self.assertEqual(meter.process.stdout.readline(), b"hanging\n")
        summary = meter.finish(status=3)
        self.assertAlmostEqual(summary["gpu_seconds"], meter.times()[-1], places=4)
        self.assert_one_gap(summary, "hung")

    def test_a_driver_that_hangs_at_the_end_leaves_us_open_to_signals(self):
        self.set_gpus(hang_at_end=1)
        meter = self.run_meter(cmd=["head", "-n1"])
        os.write(meter.process.stdin.fileno(), b"end\n")
        self.assertEqual([meter.process.stdout.readline() for _ in range(2)],
                         [b"end\n", b"hanging\n"])
        meter.process.terminate()
        self.assertGreater(meter.finish(status=-signal.SIGTERM)["gpu_seconds"], 0)

    def test_the_log_level_quiets_a_gap_but_the_summary_keeps_it(self):
        self.set_gpus(gpus=2)
        self.set_gpus(1, **{POWER: LOST})
        for level, is_said in ("WARNING", True), ("ERROR", False):
            result = self.gpuacct("meter", "-l", level, "--duration", "0.01", "-f", "json")
            self.assertEqual(result.stderr != "", is_said)
            self.assert_one_gap(json.loads(result.stdout), "GPU 1")

    def test_a_full_disk_leaves_whole_files_and_cmd_running(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

        self.set_gpus(busy=1)
        with self.start("meter", "--interval", "0.001", "--samples", "s.csv", "--snapshots",
                        "s.json", "cat", preexec_fn=limit_files) as meter:
            said = meter.stderr.readline() + meter.stderr.readline()
            out, err = meter.communicate(b"still here")
        self.assertEqual((meter.returncode, out), (0, b"still here"))
        for name in b"s.csv", b"s.json":
            self.assertIn(b"warning: %s: cannot write: File too large" % name, said)
        self.assertIn(b"GPU-seconds", err)
        self.assertTrue((self.dir / "s.csv").read_text().endswith(",40\n"))
        self.assertEqual(len(json.loads((self.dir / "s.json").read_text())["content"]), 1)

    def test_samples_that_are_lost_fail_a_meter_with_no_cmd(self):
        result = self.gpuacct("meter", "--duration", "0.01", "--samples", "/dev/full", status=1)
        self.assertIn("No space left", result.stderr)
        self.assertIn("GPU-seconds", result.stdout)


class Snapshots(MeterCase):
    def snapshots(self):
        path = self.dir / "s.json"
        return json.loads(path.read_text())["content"]

    def test_watchmes_keys_in_its_order(self):
        self.set_gpus(watts=43.955, busy=9, mib=0, minor=104)
        summary = self.measure("--snapshots", "s.json", env={
            "WATCHMEENV_RUN": 'a "b"', "WATCHMEENV_EMPTY": "", "WATCHMEENV_devices": "x"})
        snapshot = self.snapshots()[0]
        gpu = snapshot["devices"].pop("NVIDIA A100")
        self.assertEqual(snapshot, {
            "nvml_driver_version": "DriverVersion", "nvml_system_nvml_version": "NVMLVersion",
            "nvml_deviceCount": 1, "nvml_unit_count": None, "devices": {}, "SECONDS": "1",
            "time": summary["time"], "RUN": 'a "b"'})
        self.assertEqual(list(gpu.items()), [("nvml_device_" + key, value) for key, value in [
            ("board_id", 101), ("multi_gpu_board", 102), ("brand", 103), ("serial", "Serial"),
            ("set_cpu_affinite", None), ("minor_number", 104), ("uuid", uuid(0)),
            ("inforom_version", "InforomImageVersion"), ("inforam_checksum", 105),
            ("display_mode", 106), ("display_active", 107), ("persistence_mode", 108),
            ("supported_memory_clocks", [132]), ("performance_state", 109),
            ("management_mode", 110), ("power_managerment_mode", 110),
            ("power_management_limit", 111), ("power_management_limit_constraints", [124, 125]),
            ("power_management_default_limit", 112), ("enforced_power_limit", 113),
            ("power_usage", 43955),
            ("memory_info", {"free": 32468 * MIB, "total": 32768 * MIB, "used": 300 * MIB}),
            ("bar1_memory_info",
             {"bar1Free": 254 * MIB, "bar1Total": 256 * MIB, "bar1Used": 2 * MIB}),
            ("compute_mode", 114), ("ecc_mode", [126, 127]), ("current_ecc_mode", 126),
            ("pending_ecc_mode", 127), ("utilization_rates", {"gpu": 9, "memory": 7}),
            ("encoder_utilization", [128, 129]), ("decoder_utilization", [130, 131]),
            ("pci_replay_counter", 115), ("vbios_version", "VbiosVersion"),
            ("compute_running_processes", []), ("grapics_running_processes", []),
            ("supported_event_types", 1 << 40), ("current_pcie_link_generation", 116),
            ("max_pcie_link_generation", 117), ("curr_pcie_link_width", 118),
            ("max_pcie_link_width", 119), ("supported_clocks_throttle_reasons", 122),
            ("current_clocks_throttle_reasons", 123), ("index", 0), ("accounting_mode", 120),
            ("accounting_pids", [133]), ("accounting_buffer_size", 121)]])

    def test_gpus_that_share_a_name_and_have_processes(self):
        self.set_gpus(gpus=3, name="V\udcff")
        self.set_gpus(2, processes=700, nvmlDeviceGetSerial=UNSUPPORTED)
        self.measure("--snapshots", "s.json")
        gpus = self.snapshots()[0]["devices"]
        self.assertEqual(list(gpus), ["V\ufffd", "V\ufffd #1", "V\ufffd #2"])
        self.assertEqual(gpus["V\ufffd #2"]["nvml_device_compute_running_processes"],
                         [{"pid": 1000 + i, "usedGpuMemory": i * MIB or None} for i in range(700)])
        self.assertIsNone(gpus["V\ufffd #2"]["nvml_device_serial"])

    def test_one_a_second_and_whole_after_a_kill(self):
        meter = self.run_meter("--snapshots", "s.json")
        wait_until(lambda: (self.dir / "s.json").read_text().count('"time"') >= 2, "snapshots")
        meter.end()
        first, second = [snapshot["time"] for snapshot in self.snapshots()[:2]]
        self.assertGreaterEqual(second - first, 0.998)

    def test_a_pipe_gets_the_end_too(self):
        result = self.gpuacct("meter", "--snapshots", "/dev/stdout", "true")
        self.assertEqual(json.loads(result.stdout)["content"][0]["nvml_deviceCount"], 1)

    def test_no_setter_is_so_much_as_named(self):
        self.assertIn(b"nvmlDeviceGetBoardId", PROGRAM.read_bytes())
        self.assertNotRegex(PROGRAM.read_bytes(), rb"nvml[A-Za-z]*(Set|Clear|Reset)[A-Z]")


class ComparisonWithSmi(MeterCase):
    """The script behind "make test-gpu", with stand-ins on both sides."""

    def compare(self, status):
        (self.bin / "sh").symlink_to("/bin/sh")
        (self.bin / "cat").symlink_to("/bin/cat")
        result = subprocess.run(
            [sys.executable, str(ROOT / "tests/meter/compare_with_smi.py"), str(PROGRAM), "0"],
            env={name: str(value) for name, value in dict(self.env, PATH=self.bin).items()},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def let_smi_show(self, watts):
        self.set_gpus(nvmlDeviceGetSerial=UNSUPPORTED, **{COUNTER: UNSUPPORTED})
        self.stand_in("nvidia-smi", "echo '0, %s, NVIDIA A100, [N/A], VbiosVersion, DriverVersion,"
                                    " 0.11, 32768, %s, 1024, 40, 50'" % (uuid(0), watts))

    def test_it_passes_where_they_agree(self):
        self.let_smi_show("101.50")
        self.assertIn("15 passed, 0 failed", self.compare(0))

    def test_it_fails_where_they_differ(self):
        self.let_smi_show("130.00")
        self.assertIn("DIFFERS GPU 0 power, W", self.compare(1))

    def test_it_fails_with_no_gpu(self):
        self.stand_in("nvidia-smi", "echo No devices were found; exit 6")
        self.assertIn("FAILED: nvidia-smi shows no GPU", self.compare(1))
