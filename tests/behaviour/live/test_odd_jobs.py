"""What users can put into a row with sbatch and scontrol, as Slurm 22.05, 24.11 and 26.05 printed it."""
import json

from harness import codes, seconds_by
from replayed import ReplayedCase

NOON = 1741608000  # 2025-03-10 12:00 UTC
QUESTION = "2025-03-10", "--now", "2025-03-20", "-g", 8
ONE_GPU = "billing=1,cpu=1,gres/gpu=1,mem=1G,node=1"
IMPOSSIBLE = [
    "billing=1,cpu=1,gres/gpu=1000001,mem=1G,node=1",
    "billing=1,cpu=1,gres/gpu=85899345920,mem=1G,node=1",  # --gres=gpu:80G
    "billing=1,cpu=1,gres/gpu:a100=85899345920,gres/gpu=85899345920,mem=1G,node=1",
    "billing=1,cpu=1,gres/gpu=4294967296,mem=1G,node=1",
    "billing=1,cpu=1,gres/gpu=18446744073709551611,mem=1G,node=1",  # --gres=gpu:-5
    "billing=1,cpu=1,gres/shard=85899345920,mem=1G,node=1",
    "billing=3,cpu=3,gres/gpu=9219994337134247936,mem=3G,node=3",  # --gpus-per-node=8191P -N3
    "billing=1000000,cpu=1000000,gres/gpu=4000000,mem=1000000G,node=1000000",
]
TEXTS = ["a\nb", "a\n\nb|c", "a\r\nb", "%0A%zz", "x\n#end 1\n#gpuacct 2", "x\nsacct: error: no\ny",
         "x\nUser|JobID|Start|End|AllocTRES\ny", 'x\n{"jobs": [\ny', "=1+1"]


def cancelled(number, request=ONE_GPU, **more):
    """After 100 seconds in the queue."""
    return {"JobID": number, "JobName": "a\nb", "State": "CANCELLED by 7", "Submit": NOON, "Eligible": NOON,
            "Start": "None", "End": NOON + 100, "AllocTRES": "", "ReqTRES": request, **more}


def in_json(number, requested=1, allocated=0, eligible=NOON):
    def tres(count):
        return [{"type": "gres", "name": "gpu", "count": count}] if count else []

    return {"job_id": number, "user": "ann", "state": {"current": ["CANCELLED"]},
            "time": {"submission": NOON, "eligible": eligible, "start": NOON if allocated else 0, "end": NOON + 100},
            "tres": {"allocated": tres(allocated), "requested": tres(requested)}}


class OddJobs(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"

    def sources(self):
        self.gpuacct("archive", "weeks", "--since", "2025-03-10", "--now", "2025-03-20")
        return [], ["-w", "dump"], ["-r", "dump"], ["--cache", "cache"], ["--cache", "cache"], ["-r", "weeks"]

    def queue(self, *source):
        report = self.report(*QUESTION, "--show", "queue", *source)
        self.assertEqual(codes(report), [], source)
        return report["total"]["queued_gpu_seconds"], report["total"]["abandoned_jobs"]

    def save(self, *rows):
        return self.write("saved", "JobID|JobName|User|State|Submit|Eligible|Start|End|AllocTRES|ReqTRES\n" + "".join(
            "%d|a\nb|ann|CANCELLED|%d|%s|%s|%d|%s|%s\n" % (number, NOON, eligible, start, NOON + 100, held, request)
            for number, (eligible, start, held, request) in enumerate(rows, 1)))

    def test_a_request_that_no_cluster_could_grant_is_kept_and_is_no_demand(self):
        self.answer_jobs(cancelled(1, "gres/gpu=1000000"), cancelled(2, "billing=1,cpu=1,gres/gpu=1,mem=8?,node=1"),
                         *(cancelled(number, request) for number, request in enumerate(IMPOSSIBLE, 3)))
        for source in self.sources():
            self.assertEqual(self.queue(*source), (1000001 * 100, 2), source)
        self.gpuacct(*QUESTION, "-r", "dump", "-w", "again")
        for request in IMPOSSIBLE:
            self.assertIn("|%s|" % request, (self.dir / "again").read_text())

    def test_the_same_in_saved_text_and_json(self):
        saved = self.save(*((NOON, "None", "", request) for request in IMPOSSIBLE + [ONE_GPU]))
        self.assertEqual(self.queue("-r", saved), (100, 1))
        counts = 1, 85899345920, 4294967294, 9223372036854775807, -9223372036854775808, -5
        saved = self.write("json", json.dumps({"jobs": [in_json(*job) for job in enumerate(counts, 1)]}))
        self.assertEqual(self.queue("-r", saved, "-w", "dump"), (100, 1))
        self.assertIn("|gres/gpu=85899345920|", (self.dir / "dump").read_text())

    def test_to_have_held_that_many_is_an_error_even_after_a_request_for_them(self):
        many = "gres/gpu=85899345920"
        for saved in (self.save((NOON, "None", "", many), (NOON, NOON, many, many)),
                      self.write("json", json.dumps({"jobs": [in_json(1, 2 ** 40), in_json(2, 2 ** 40, 2 ** 40)]}))):
            self.refused(*QUESTION, "--show", "queue", "-r", saved, saying="over the limit of a million")

    def test_an_array_cannot_overflow_the_queue(self):
        self.answer_jobs(cancelled("1_[0-4000000]", "gres/gpu=1000000", End=NOON + 40 * 86400),
                         cancelled("2_[1-100]", "gres/gpu=1000000"))
        total = self.report("2025", "--show", "queue", "-g", 8)["total"]
        self.assertEqual((total["queued_gpu_seconds"], total["abandoned_jobs"]), (100 * 1000000 * 100, 100))

    def test_a_begin_time_in_the_far_future_is_no_wait(self):
        epochs = [2208988800, 4294967293, 4294967296, 7258118400, 253402214400, 6049797980806]
        dates = ["2106-02-07T06:28:16", "9999-12-31T00:00:00", "193680-06-18T23:06:46", "193680-06-18T23:15:"]
        saved = self.save(*((eligible, "None", "", ONE_GPU) for eligible in [NOON] + epochs + dates))
        self.assertEqual(self.queue("-r", saved, "-w", "dump"), (100, 1))
        self.assertEqual(self.queue("-r", "dump"), (100, 1))
        cut_to_32_bits = 4323283200 - 2 ** 32
        jobs = [in_json(number, eligible=at) for number, at in enumerate([NOON, cut_to_32_bits] + epochs, 1)]
        self.assertEqual(self.queue("-r", self.write("json", json.dumps({"jobs": jobs}))), (100, 1))

    def test_a_start_in_the_far_future_is_still_an_error(self):
        for start in 4294967296, 1741608000000, "193680-06-18T23:06:46":
            self.write("saved", "JobID|Start|End|AllocTRES\n1|%s|Unknown|%s\n" % (start, ONE_GPU))
            self.refused(*QUESTION, "-r", "saved", saying="Start")

    def test_any_text_in_an_account_a_name_and_a_wckey(self):
        self.answer_jobs(*({"JobID": number, "Account": text, "JobName": text, "WCKey": text, "ReqTRES": ONE_GPU}
                           for number, text in enumerate(TEXTS, 1)))
        for source in self.sources():
            for key in "account", "name":
                self.assertEqual(seconds_by(self.report(*QUESTION, "--by", key, *source), key),
                                 dict.fromkeys(TEXTS, 3600), source)
