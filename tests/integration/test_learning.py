"""Jobs with COLLINFO_LEARN. The races' own logic is tested with a fake clock in tests/unit."""

import json
import subprocess

import test_cases
from harness import ABI, BUILD, FAMILY, IntegrationTest, build

SHUFFLE = {"COLLINFO_LEARN": "learned.json", "COLLINFO_LEARN_SHUFFLE": 1}
# The MPI libraries fail the first three, and the last wants the same bits from a repeat.
STRICT = ["empty_type", "unsigned_min_max", "narrow_sum_wraps", "float_sum_agrees"]
# A thousand messages where one would do.
SLOW = {"collective": "allreduce", "algorithm": "segmented_ring(segment=64)", "why": "mine"}


def learning(case, rounds):
    return [build("learning", "learning.c"), case, str(rounds)]


def collinfo(*arguments):
    return subprocess.check_output([BUILD / "bin/collinfo", *map(str, arguments)], text=True)


class ShuffledTest(test_cases.CasesTest):
    def check_cases(self, ranks, **variables):
        self.run_cases(ranks, STRICT, CASES_BLOCKING=1, COLLINFO_AVOID_NATIVE=1,
                       COLLINFO_REPRODUCIBLE=1, **SHUFFLE, **variables)
        names = [name for name in test_cases.together()
                 if name not in {*STRICT, *test_cases.ONLY_NONBLOCKING}]
        job = self.run_cases(ranks, names, CASES_BLOCKING=1, COLLINFO_VERBOSE=1, **SHUFFLE,
                             **variables)
        self.assertRegex(job.stderr, "native; .*a trial")
        self.assertIn("learned in this run", job.stderr)

    def check_random_calls(self, ranks, **variables):
        """The MPI libraries get some of these reductions wrong."""
        program = [BUILD / f"bin/random_calls_{ABI}", "--seed", "15", "--draws", "60",
                   "--unforced", "16"]
        job = self.succeed(ranks, program, says="passed", COLLINFO_AVOID_NATIVE=1,
                           COLLINFO_VERBOSE=1, **SHUFFLE, **variables)
        self.assertIn("learned in this run", job.stderr)


class Shuffled(ShuffledTest):
    def test_cases(self):
        self.check_cases(3 if FAMILY == "openmpi" else 2)

    def test_random_calls(self):
        self.check_random_calls(2)

    def test_mixed_types_freed_communicators_and_whole_arrays(self):
        job = self.succeed(3, learning("hard", 40), COLLINFO_VERBOSE=1, **SHUFFLE)
        self.assertGreater(job.fast_path_calls["allreduce"], 0)
        self.assertFalse((self.folder / "learned.json").exists())

    def test_a_pending_duplicate(self):
        self.succeed(2, learning("pending_duplicate", 200), **SHUFFLE)

    def test_threads(self):
        self.succeed(2, learning("threads", 20), **SHUFFLE)

    def test_unequal_counts_stop_only_their_own_races(self):
        job = self.succeed(2, learning("sloppy", 60), report=True, **SHUFFLE)
        self.assertEqual({row["source"] for row in job.select("bcast")}, {"built-in"})
        self.assertGreater(len(job.counts("allreduce")), 2)

    def test_users_choices_are_not_raced(self):
        rules = self.write("rules.json", json.dumps(
            {"version": 1, "rules": [{"collective": "allgather", "algorithm": "ring"}]}))
        job = self.succeed(2, learning("hard", 40), report=True, COLLINFO_BCAST="linear",
                           COLLINFO_RULES=rules, **SHUFFLE)
        self.assertEqual(job.counts("bcast"), {"linear": 80})
        self.assertEqual(job.counts("allgather"), {"ring": 80})
        self.assertIn("native", job.counts("barrier") | job.counts("scan") | job.counts("gather"))

    def test_reproducible_mode(self):
        job = self.succeed(4, learning("same_bits", 60), report=True, COLLINFO_REPRODUCIBLE=1,
                           **SHUFFLE)
        self.assertGreater(len(job.counts("allreduce")), 1)


class OpenMpiOnTwoHosts(ShuffledTest):
    launcher = test_cases.OpenMpiOnTwoHosts.launcher

    def setUp(self):
        super().setUp()
        test_cases.require_namespaces(self)

    def test_cases(self):
        self.check_cases(4)

    def test_random_calls(self):
        self.check_random_calls(4)


class File(IntegrationTest):
    def slow_file(self, **more):
        return self.write("learned.json", json.dumps({"version": 1, "rules": [SLOW], **more}))

    def test_a_slow_rule_from_another_machine_heals(self):
        path = self.slow_file(measured={"cpu": "another"})
        job = self.succeed(2, learning("sums", 4000), COLLINFO_LEARN=path, COLLINFO_REPORT="run.json")
        self.assertIn("was measured on a different machine", job.messages[0])
        self.assertIn("1 of 1 races had a new winner", job.messages[1])
        learned, old = json.loads(path.read_text())["rules"]
        self.assertRegex(learned["why"], r"^learned: .*x segmented_ring\(segment=64B\), in \d+ rounds; saved")
        self.assertEqual(old["why"], "on another machine: mine")
        self.assertEqual({file.name for file in self.folder.iterdir()}, {path.name, "run.json"})

        explain = ["explain", "allreduce", "--rules", path, "--np", "2", "--size"]
        self.assertIn(learned["why"], " ".join(collinfo(*explain, "64KiB").split()))
        collinfo("rules", "check", path)
        slow = "COLLINFO_ALLREDUCE=" + SLOW["algorithm"]
        diff = subprocess.run([BUILD / "bin/collinfo", "rules", "diff", slow, path], capture_output=True, text=True)
        self.assertIn(learned["why"], diff.stdout)
        totals = job.messages[1].split(": ")[-1]
        self.assertIn(totals, " ".join(collinfo("report", self.folder / "run.json").split()))

    def test_rare_calls_are_not_raced(self):
        job = self.succeed(2, learning("sums", 31), report=True, COLLINFO_LEARN="learned.json")
        self.assertEqual(len(job.counts("allreduce")), 1)
        self.assert_one_message(job, "not written")
        self.assertFalse((self.folder / "learned.json").exists())

    def test_a_killed_job_leaves_the_file_whole(self):
        before = self.slow_file().read_text()
        job = self.launch(2, learning("killed", 300), COLLINFO_LEARN="learned.json")
        self.assertNotEqual(job.status, 0)
        self.assertEqual((self.folder / "learned.json").read_text(), before)

    def test_the_report_cannot_replace_the_file(self):
        contents = json.dumps({"version": 1, "rules": [SLOW]})
        file = self.write("both.json", contents)
        job = self.launch(2, learning("plain", 1), COLLINFO_LEARN=file, COLLINFO_REPORT="both.json")
        self.assertEqual((job.status, file.read_text()), (2, contents), job.stderr)

    def test_a_bad_file_stops_the_job_and_is_kept(self):
        path = self.write("notes.json", '{"version": 1, "rules": [')
        job = self.launch(2, [BUILD / "bin/collinfo", "run", "--learn", path.name,
                              *learning("sums", 1)])
        self.assertNotEqual(job.status, 0)
        self.assert_one_message(job, "error", "notes.json")
        self.assertEqual(path.read_text(), '{"version": 1, "rules": [')
