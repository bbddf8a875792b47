"""Jobs with algorithms from MSCCL files.

MSCCL_FILES=FOLDER runs the random calls on that folder's files, and on damaged copies of them,
with MSCCL_RANKS ranks (3).
"""

import json
import os
import random
import re
import subprocess
from pathlib import Path

from harness import ABI, BUILD, ROOT, IntegrationTest, build, by_rank, library, scenario

COLLINFO = BUILD / "bin/collinfo"
FIXTURES = ROOT / "tests/fixtures/msccl"
HALVES = ROOT / "examples/halves.xml"
FILES = Path(os.environ.get("MSCCL_FILES", FIXTURES))
VALUE = re.compile(r'(type|buf|off|cnt|depid|deps|send|recv|chan|inplace)="([^"]*)"')
OTHERS = {"type": "s r rcs rrs rrc rrcs cpy re nop".split(), "buf": "ios"}


def damaged(text, dice):
    """With one value changed, or one step lost, repeated or moved up."""
    if dice.randrange(2):
        value = dice.choice(list(VALUE.finditer(text)))
        other = dice.choice(OTHERS.get(value[1], range(-1, 4)))
        return f"{text[:value.start(2)]}{other}{text[value.end(2):]}"
    lines = re.sub(r' s="\d+"', "", text).splitlines(keepends=True)
    at = dice.choice([number for number, line in enumerate(lines) if "<step" in line])
    before, step = lines[at - 1:at + 1]
    lines[at - 1:at + 1] = dice.choice([[before], [before, step, step], [step, before]])
    return "".join(lines)


class FilesTest(IntegrationTest):
    def collinfo(self, *words):
        return subprocess.check_output([COLLINFO, *words], cwd=self.folder, text=True)


class Imported(FilesTest):
    def run_random_calls(self, folder, sweeps, progress="none"):
        """Each call is compared with a serial reference, and must have run on its entry."""
        files = len(list(folder.glob("*.xml")))
        program = [BUILD / f"bin/random_calls_{ABI}", "--imported", "1", "--sweeps", str(sweeps)]
        self.succeed(int(os.environ.get("MSCCL_RANKS", 3)), program, COLLINFO_PROGRESS=progress,
                     says=f"ran {files} of {files} ", COLLINFO_ALGORITHMS=folder)

    def test_random_calls(self):
        self.run_random_calls(FILES, 10)
        self.run_random_calls(FILES, 4, "thread")

    def test_damage_is_refused_or_gives_right_answers(self):
        dice = random.Random(1)
        originals = [path.read_text() for path in sorted(FILES.glob("*.xml"))]
        copies = {damaged(dice.choice(originals), dice) for _ in range(400)} - set(originals)
        statuses = []
        for number, text in enumerate(sorted(copies)):
            path = self.folder / f"damaged{number}.xml"
            path.write_text(text)
            statuses.append(subprocess.run([COLLINFO, "verify", "--algorithms", path], capture_output=True).returncode)
            if statuses[-1] != 0:
                path.unlink()
        self.assertEqual(set(statuses), {0, 1, 2})
        self.assertGreater(statuses.count(0), 10)
        self.run_random_calls(self.folder, 4)

    def test_only_rank_0_needs_the_file_and_other_calls_are_told_once(self):
        run = [COLLINFO, "run", "--algorithms"]
        program = scenario("census")
        job = self.succeed(5, by_rank([*run, HALVES, *program], *[[*run, "absent.xml", *program]] * 4),
                           report=True, COLLINFO_ALLREDUCE="halves;linear")
        self.assertEqual(job.counts("allreduce", ranks=2), {"halves": 5})
        self.assertEqual(job.counts("allreduce", ranks=3, unmet=["rank_count"]), {"linear": 5})
        self.assertEqual(set(job.messages), {
            "collinfo: warning: allreduce: halves of COLLINFO_ALLREDUCE was skipped: "
            "its file is for another number of ranks"})
        self.assertIn("halves", self.collinfo("report", "report.json"))

    def test_ranks_that_read_different_files_use_the_mpi_library(self):
        text = HALVES.read_text()
        swapped = text.replace('off="0"', 'off="x"').replace('off="1"', 'off="0"').replace('off="x"', 'off="1"')
        commands = [["env", f"COLLINFO_ALGORITHMS={path}", *scenario("sums", start="pmpi")]
                    for path in (HALVES, self.write("halves.xml", swapped))]
        job = self.succeed(2, by_rank(*commands), COLLINFO_ALLREDUCE="halves")
        self.assert_one_message(job, "differ")

    def test_a_wrong_file_stops_the_job(self):
        self.write("wrong.xml", HALVES.read_text().replace("rrcs", "rrs", 1))
        job = self.launch(2, scenario("sums"), COLLINFO_ALGORITHMS="wrong.xml")
        self.assertEqual((job.status, job.stdout), (2, ""))
        self.assert_one_message(job, "wrong.xml: rank 0: chunk 0 of the output")

    def test_a_file_that_would_take_too_much_memory_stops_the_job(self):
        half = 1 << 18
        text = HALVES.read_text().replace('nchunksperloop="2"', f'nchunksperloop="{2 * half}"')
        self.write("fine.xml", text.replace('off="1"', f'off="{half}"').replace("<step ", f'<step cnt="{half}" '))
        job = self.launch(2, scenario("sums"), COLLINFO_ALGORITHMS="fine.xml")
        self.assertEqual((job.status, job.stdout), (2, ""))
        self.assert_one_message(job, "fine.xml", "limit is 32 MiB")

    def test_the_library_needs_no_xml_library(self):
        self.assertNotIn("expat", subprocess.check_output(["readelf", "-d", library()], text=True))
        self.assertNotIn("XML_", subprocess.check_output(["nm", "-D", library()], text=True))


class OpenMpiRacing(FilesTest):
    def test_bench(self):
        self.succeed(2, [COLLINFO, "bench", "--quick", "--rounds", "2", "--budget", "60s", "--sizes", "1000",
                         "--collectives", "allreduce", "--algorithms", f"{HALVES},linear", "-o", "bench.json"],
                     says="halves")
        rows = json.loads((self.folder / "bench.json").read_text())["measurements"]
        self.assertLessEqual({"halves", "linear"}, {row["algorithm"] for row in rows if row["right"]})
        self.assertIn("halves", self.collinfo("report", "bench.json", "--json"))

    def test_tune(self):
        """Whether the rule passes depends on timing. tests/unit/measure covers the search."""
        self.write("mine.json", json.dumps({"version": 1, "rules": [
            {"collective": "allreduce", "algorithm": "halves"}]}))
        job = self.launch(2, [COLLINFO, "tune", "--check", "mine.json", "--collectives", "allreduce",
                              "--max-size", "8", "--algorithms", HALVES])
        self.assertIn(job.status, (0, 1), job.stderr)
        self.assertRegex(job.stdout, r"8B, 2 ranks on 1 node: halves is [0-9.]+x as fast as native")

    def test_learning_keeps_a_rule_whose_file_is_not_loaded(self):
        rule = {"collective": "allreduce", "algorithm": "halves", "file": "halves.xml"}
        self.write("learned.json", json.dumps({"version": 1, "rules": [rule]}))
        program = [build("learning", "learning.c"), "hard", "40"]
        job = self.succeed(2, program, report=True, COLLINFO_LEARN="learned.json",
                           COLLINFO_LEARN_SHUFFLE=1, COLLINFO_ALGORITHMS=HALVES)
        self.assertIn("halves", job.counts("allreduce"))
        self.assertGreater(len(job.counts("allreduce")), 1)
        job = self.succeed(2, program, COLLINFO_LEARN="learned.json")
        self.assertIn("halves of rule", job.stderr)
        self.assertIn(rule, json.loads((self.folder / "learned.json").read_text())["rules"])
