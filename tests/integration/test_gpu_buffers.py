"""GPU memory never reaches collinfo's loads and stores. The GPU, its runtime and the MPI library's
support are stand-ins: see programs/gpu_buffers.c."""

import os
import shutil
import signal
import unittest

from harness import IntegrationTest, build

LATE = "a GPU runtime was loaded after a communicator was set up"


class GpuTest(IntegrationTest):
    def command(self, scenario, runtime="libcuda.so.1"):
        copy = self.folder / runtime
        if not copy.exists():
            shutil.copy(build("gpu_runtime.so", "gpu_runtime.c", "-shared", "-fPIC"), copy)
        return [build("gpu_buffers", "gpu_buffers.c", "-rdynamic", "-ldl"), scenario, copy]


class LoadedEarly(GpuTest):
    def test_one_ranks_runtime_passes_the_calls_of_all_on(self):
        for runtime in ("libcuda.so.1", "libuct_cuda.so.0", "libuct_rocm.so.0", "libamdhip64.so.6",
                        "libze_loader.so.1"):
            with self.subTest(runtime):
                job = self.succeed(2, self.command("early", runtime), report=True)
                self.assertEqual(job.counts("allreduce", ranks=2), {"native": 9})
                self.assertIn("buffers may be GPU memory", job.messages[0])

    def test_one_warning_for_all_communicators_unless_quiet(self):
        job = self.succeed(2, self.command("early"), MOCK_ALL_LOAD=1)
        self.assert_one_message(job, "buffers may be GPU memory")
        self.assertEqual(self.succeed(2, self.command("early"), COLLINFO_QUIET=1).messages, [])

    def test_a_runtime_that_finds_no_gpu_does_not_count(self):
        command = self.command("early", "libhsa-runtime64.so.1")
        job = self.succeed(2, command, report=True, MOCK_NO_GPU=1, MOCK_HOST_MEMORY=1,
                           MOCK_DEVICE="/dev/dri/renderD128")
        self.assert_served(job, "allreduce", 9, ranks=2)
        self.assertEqual(job.messages, [])
        # Where its device file is, it is not started to ask.
        job = self.succeed(2, command, report=True, MOCK_NO_GPU=1, MOCK_DEVICE="/dev/kfd")
        self.assertEqual(job.counts("allreduce", ranks=2), {"native": 9})

    def test_a_false_declaration_shows_that_the_pages_are_unreadable(self):
        job = self.launch(1, self.command("early"), COLLINFO_HOST_BUFFERS=1)
        self.assertNotIn("done", job.stdout)
        self.assertIn(signal.strsignal(signal.SIGSEGV), job.stdout + job.stderr)


class LoadedLate(GpuTest):
    def run_late(self, scenario="late", ranks=2, **variables):
        return self.succeed(ranks, self.command(scenario), COLLINFO_AVOID_NATIVE=1, **variables)

    def test_on_one_rank_after_the_fast_path_has_opened(self):
        job = self.run_late(MOCK_QUERY=1, COLLINFO_VERBOSE=1)
        self.assert_fast_path(job, {"allreduce": 6, "bcast": 2, "alltoallv": 2})

    def test_on_all_ranks_with_a_report(self):
        job = self.run_late(MV2_USE_ROCM=1, MOCK_ALL_LOAD=1, report=True)
        self.assertNotIn("native", {row["algorithm"] for row in job.rows})
        self.assert_one_message(job, LATE)

    def test_the_driver_tells_which_buffers_to_copy(self):
        # Pinned memory too, if the kernel cannot read it.
        for kind in ("device", "pinned"):
            job = self.run_late(MOCK_QUERY=1, MOCK_ALL_LOAD=1, MOCK_DRIVER=kind)
            self.assert_one_message(job, LATE)

    def test_host_buffers_are_not_copied_and_keep_the_fast_path(self):
        host = {"MOCK_QUERY": 1, "MOCK_ALL_LOAD": 1, "MOCK_HOST_MEMORY": 1, "COLLINFO_VERBOSE": 1}
        unwatched = self.run_late(COLLINFO_HOST_BUFFERS=1, **host)
        for kind in ("unknown", "pinned", "not started"):
            with self.subTest(kind):
                job = self.run_late(MOCK_DRIVER=kind, **host)
                self.assertIn("0 copies", job.stdout.splitlines())
                self.assertNotIn(LATE, job.stderr)
                self.assertEqual(job.fast_path_calls, unwatched.fast_path_calls)

    def test_the_heap_variables_and_stacks_need_no_driver(self):
        job = self.run_late("program", MOCK_QUERY=1, MOCK_ALL_LOAD=1, COLLINFO_VERBOSE=1)
        self.assertIn("0 copies", job.stdout.splitlines())
        self.assert_fast_path(job, {"allreduce": 34})

    def test_cudas_driver_does_not_speak_for_another_runtime(self):
        command = self.command("late")
        command.append(self.command("late", "libamdhip64.so.6")[-1])
        self.succeed(2, command, COLLINFO_AVOID_NATIVE=1, MOCK_QUERY=1, MOCK_DRIVER="unknown")

    def test_by_messages_in_a_library_that_declares_nothing(self):
        self.run_late(ranks=3, MOCK_DEVICE="/dev/nvidiactl", COLLINFO_TOPOLOGY="0,1,0")

    def test_single_copy(self):
        collectives = ["bcast", "allreduce", "scatter", "scatterv", "allgather", "allgatherv",
                       "alltoall", "alltoallv"]
        forced = {f"COLLINFO_{name.upper()}": "single_copy" for name in collectives}
        forced.update(COLLINFO_GATHER="single_copy_write", COLLINFO_GATHERV="single_copy_write")
        for memory in ({}, {"MOCK_HOST_MEMORY": 1}):
            job = self.run_late(MOCK_QUERY=1, report=True, **forced, **memory)
            if "single_copy" in job.select("alltoall")[0]["unmet"]:
                self.skipTest("the ranks may not read each other's memory")
            self.assertEqual(job.counts("alltoall").keys(), {"single_copy"})
            self.assertEqual(job.counts("gather").keys(), {"single_copy_write"})

    def test_the_progress_thread(self):
        job = self.run_late("forms", MOCK_QUERY=1, COLLINFO_PROGRESS="thread", report=True)
        self.assert_served(job, "ialltoallw", 6)
        self.assertEqual(job.counts("allreduce_init")["native"], 3)

    def test_during_races(self):
        self.run_late("allreduce", MOCK_QUERY=1, COLLINFO_LEARN="learned.json", COLLINFO_LEARN_SHUFFLE=1)

    def test_without_our_mpi_init(self):
        self.run_late(MOCK_QUERY=1, MOCK_PACKS=1)


@unittest.skipUnless(os.path.exists("/dev/nvidiactl"), "needs an NVIDIA GPU")
class RealCuda(GpuTest):
    """The driver and its memory are real. The MPI library need not be GPU-aware."""

    def test_only_device_memory_is_copied(self):
        command = [*self.command("allreduce")[:-1], "libcuda.so.1"]
        variables = {"COLLINFO_AVOID_NATIVE": 1, "MOCK_DEVICE": "/dev/nvidiactl", "MOCK_ALL_LOAD": 1}
        job = self.succeed(2, command, REAL_CUDA="cuMemAlloc_v2", **variables)
        if "calls pass to the MPI library" in job.stderr:
            self.skipTest("this MPI library loads the driver in MPI_Init")
        self.assert_one_message(job, LATE)
        job = self.succeed(2, command, REAL_CUDA="cuMemAllocHost_v2", MOCK_HOST_MEMORY=1, **variables)
        self.assertIn("0 copies", job.stdout.splitlines())
