"""--busy-from when its source fails, and in the archive. tests/prometheus has the real server."""
import json
import shutil
import ssl
import subprocess
import threading

from harness import codes
from metering import Dashboard
from readings import ALL, DAY, HOUR, T0, record, sacct, split, write_records
from replayed import ReplayedCase

EMPTY = {"status": "success", "data": {"resultType": "matrix", "result": []}}


def reply(**members):
    return json.dumps({**EMPTY, **members}).encode()


class Prometheus(Dashboard):
    reply = reply()

    def reply_to(self, request):
        self.seen.append((request.path, request.headers.get("Authorization")))
        return self.reply


class Server(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.server = Prometheus(self)
        self.write("jobs", sacct({}))
        self.ask = ("2025-02", "-g", "8", "-r", "jobs", *ALL, "--busy-from", self.server.url)

    def test_no_data_is_unmeasured(self):
        report = self.report(*self.ask)
        self.assertEqual((split(report["total"]), codes(report)), ((None, None, HOUR), ["busy-unknown"]))
        self.assertIn("retention", self.gpuacct(*self.ask).stderr)

    def test_it_is_not_asked_without_need(self):
        self.gpuacct("2025-02", "-r", "jobs", "--busy-from", self.server.url)
        self.assertEqual(self.server.seen, [])

    def test_each_fault_is_an_error_that_names_it(self):
        def series(*values):
            return reply(data={"result": [{"metric": {"hpc_job": "1"}, "values": values}]})

        for answer, saying in [((401, b""), "--token-file"), ((404, b""), "no such page"),
                               ((422, reply(status="error", error="too many samples")), "too many samples"),
                               ((503, b"<html>"), "HTTP 503"), (b"<html>", "not Prometheus's"),
                               (reply()[:-9], "cut short"), (series([T0 + HOUR, "x"]), "not Prometheus's"),
                               (series([T0 + 7, "1"]), "other times"),
                               (reply(warnings=["store down"]), "in part: store down"), (reply(isPartial=True), "in part"),
                               (lambda request: request.answer(302, b"", Location=self.server.url + "/next"), "redirects")]:
            self.server.reply = answer
            self.refused(*self.ask, "-w", "dump", saying=["Prometheus at " + self.server.url, saying])
        self.assertFalse((self.dir / "dump").exists())
        self.assertFalse([path for path, _ in self.server.seen if path.startswith("/next")])

    def test_slow_or_down(self):
        done = threading.Event()
        self.server.reply = lambda request: done.wait()
        self.refused(*self.ask, "--timeout", "1", saying=[self.server.url, "raise --timeout"])
        done.set()
        self.server.shutdown()
        self.server.server_close()
        self.refused(*self.ask, saying=[self.server.url, "that it is up"])

    def test_https_is_verified(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
                       " -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
                       .split(), cwd=str(self.dir), check=True, stderr=subprocess.DEVNULL)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(str(self.dir / "cert"), str(self.dir / "key"))
        secure = Prometheus(self, tls)
        self.refused(*self.ask[:-1], secure.url, saying=["certificate", "--ca-file"])
        self.assertEqual(secure.seen, [])
        self.gpuacct(*self.ask[:-1], secure.url, "--ca-file", "cert")
        self.assertTrue(secure.seen)
        self.gpuacct(*self.ask[:-2], "--config", self.write("conf", "busy-from = %s\nca-file = cert\n" % secure.url))


class Archive(ReplayedCase):
    STARTS = T0, T0 + 7 * DAY, T0 + 21 * DAY

    def setUp(self):
        super().setUp()
        self.answer_jobs(*({"JobID": job, "Submit": start, "Eligible": start, "Start": start, "End": start + HOUR}
                           for job, start in enumerate(self.STARTS, 1)))
        write_records(self.dir / "records", *(record(job, start, start + HOUR, 0.5)
                                              for job, start in enumerate(self.STARTS, 1)))

    def night(self, *arguments, **options):
        return self.gpuacct("archive", "weeks", "--now", "@%d" % (T0 + 23 * DAY), *arguments, **options)

    def stored(self):
        return split(self.report("2025-02", "--now", "@%d" % (T0 + 23 * DAY), "--archive", "weeks", *ALL)["total"])

    def test_jobs_are_stored_when_the_source_fails_and_it_is_asked_again(self):
        server = Prometheus(self)
        server.reply = 503, b""
        said = self.night("--busy-from", server.url, status=1).stderr
        self.assertIn("its jobs are stored", said)
        self.assertIn(server.url, said)
        self.assertEqual((len(server.seen), self.stored()), (1, (None, None, 3 * HOUR)))

        server.reply = reply()
        self.assertIn("no sample", self.night("--busy-from", server.url).stderr)
        self.assertEqual(self.night("--busy-from", "records").stderr, "")
        self.assertEqual(self.stored(), (5400, 5400, 0))

    def test_what_the_source_forgets_stays_and_old_weeks_are_left_alone(self):
        self.night("--busy-from", "records")
        first = self.dir / "weeks/lab/2025-W06.txt.gz"
        before = first.stat().st_ino
        self.night("2025-W06", "--busy-from", "records")
        self.assertEqual(first.stat().st_ino, before)

        (self.dir / "records/2025-02-03/lab.gpu01.csv").write_text("never read\n")
        self.assertEqual(self.night("--busy-from", "records").stderr, "")
        shutil.rmtree(self.dir / "records")
        (self.dir / "records").mkdir()
        self.night("2025-02", "--refresh", "--busy-from", "records")
        self.night()
        self.assertEqual(self.stored(), (5400, 5400, 0))
