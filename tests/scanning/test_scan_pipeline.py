"""The command as pipelines use it: stopped, resumed, split up and spread over machines."""

import gzip
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from genomes import CLUSTER, CLUSTER_FILE, genome, noise, tool
from mirsift.scanning.search import HairpinSearch
from processes import MIRSIFT, chunks_done, started, wait_for

ROOT = Path(__file__).parents[2]
SMALL_CHUNKS = ["--chunk-size", "2000", "--threads", "1"]
SHORT_PATIENCE = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}


def unmarked(joined):
    return re.sub("# Shard .*\n", "", joined)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A compressed genome that takes long enough to be caught in the middle, and its hits."""
    path = tmp_path_factory.mktemp("large") / "genome.fa.gz"
    text = "".join(f">c{n}\n{(noise(20_000, n) + CLUSTER) * 50}\n" for n in range(4))
    path.write_bytes(gzip.compress(text.encode(), 1))
    expected = subprocess.check_output([*MIRSIFT, "scan", path])
    assert expected.count(b"primary_transcript") > 200
    return path, expected


@pytest.fixture
def stopped(cli, fasta, tmp_path, monkeypatch):
    """The arguments of a scan that was interrupted after three chunks."""
    args = ["scan", fasta(genome()), *SMALL_CHUNKS, "-o", tmp_path / "hits.gff3"]
    scan, left = HairpinSearch.scan, [1, 1, 1]

    def interrupted(search, chunk):
        if not left:
            raise KeyboardInterrupt
        left.pop()
        return scan(search, chunk)

    with monkeypatch.context() as patch:
        patch.setattr(HairpinSearch, "scan", interrupted)
        assert cli(*args).code == 130
    return args


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_a_stopped_scan_leaves_no_output_and_resumes(cli, large, tmp_path, stop, code):
    (path, expected), output = large, tmp_path / "hits.gff3"
    args = ["scan", path, "--chunk-size", 20_000, "-o", output]
    with started(*MIRSIFT, *args, "--threads", 2, stderr=subprocess.PIPE) as process:
        wait_for(lambda: chunks_done(output) > 3)
        process.send_signal(stop)
        assert (process.wait(30), process.stderr.read()) == (code, b"")
    assert [file.name for file in tmp_path.iterdir()] == ["hits.gff3.resume"]
    assert "resumed after" in cli(*args, "--resume").err
    assert output.read_bytes() == expected
    assert list(tmp_path.iterdir()) == [output]


def test_resuming_repeats_only_the_unfinished_chunks(cli, stopped, monkeypatch):
    journal = Path(f"{stopped[-1]}.resume")
    journal.write_bytes(journal.read_bytes()[:-5])
    scanned, scan = [], HairpinSearch.scan
    monkeypatch.setattr(HairpinSearch, "scan", lambda *args: scanned.append(1) or scan(*args))
    err = cli(*stopped, "--resume").err
    assert f"resumed after 2 of {len(scanned) + 2} chunks" in err
    assert stopped[-1].read_text() == cli(*stopped[:-2]).out


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--model", "plant"], "the model"),
        (["--min-score", "0.123"], "the threshold"),
        (["--region", "one"], "--region"),
        (["--skip-masked"], "--skip-masked"),
        (["--format", "bed"], "--format"),
        (["--shard", "1/2"], "--shard"),
        (["--chunk-size", "999"], "--chunk-size"),
        (["--exclude", "one\t1\t9\n"], "--exclude"),
        (["--known", f">m\n{noise(22)}\n"], "--known"),
        ([], "the input"),
    ],
)
def test_resuming_refuses_changes(cli, stopped, tmp_path, change, named):
    if not change:
        before = stopped[1].stat()
        stopped[1].write_text(stopped[1].read_text().replace("ATATAT", "ATATAA"))
        os.utime(stopped[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    elif "\n" in change[-1]:
        (tmp_path / "file").write_text(change[-1])
        change = [change[0], tmp_path / "file"]
    outcome = cli(*stopped, *change, "--resume")
    assert outcome.code == 1 and "cannot resume" in outcome.err and named in outcome.err
    assert chunks_done(stopped[-1]) == 3 and not stopped[-1].exists()
    assert cli(*stopped, *change).code == 0


def test_saved_work_outlasts_other_runs_that_fail(cli, stopped, tmp_path, monkeypatch):
    (bad := tmp_path / "bad.fa").write_text(f">a\n{noise(9000)}\n>b\nAC-GT\n")
    assert cli("scan", bad, *stopped[2:]).code == 1
    assert cli(*stopped, "--region", "mistyped").code == 1
    assert "resumed after 3 of" in cli(*stopped, "--resume").err
    assert stopped[-1].read_text() == cli(*stopped[:-2]).out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-", "-o", "hits", "--resume"], "not standard input"),
        (["-", "--shard", "1/2"], "not standard input"),
        ([CLUSTER_FILE, "--resume"], "needs an output file"),
        ([CLUSTER_FILE, "--shard", "0/2"], "I from 1 to N"),
        ([CLUSTER_FILE, "--min-score", "0.5", "--max-false-per-mb", "1"], "not both"),
        (["-", "--known", "-"], "only once"),
    ],
)
def test_misuse(cli, args, message):
    outcome = cli("scan", *args)
    assert outcome.code == 2 and message in outcome.err


def test_a_failed_scan_leaves_the_old_output(cli, fasta, tmp_path):
    first, second, output = fasta(genome()), fasta({"new": "A", "two": "A"}), tmp_path / "hits"
    output.write_text("old")
    outcome = cli("scan", first, second, *SMALL_CHUNKS, "-o", output)
    assert outcome.code == 1 and f"{second}, line 3: the name 'two' is repeated" in outcome.err
    assert output.read_text() == "old" and len(list(tmp_path.iterdir())) == 3
    assert cli("scan", first, "-o", first).code == 2


def test_a_closed_pipe_ends_a_scan_that_finds_nothing():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with started(*MIRSIFT, "scan", "-", *SMALL_CHUNKS, bufsize=0, **pipes) as process:
        process.stdin.write(b">endless\n" + b"N" * 150_000)
        assert process.stdout.readline() == b"##gff-version 3\n"
        process.stdout.close()
        with pytest.raises(BrokenPipeError):
            for _ in range(1000):
                process.stdin.write(b"N" * 100_000)
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("contigs", [False, True], ids=["600 Mb record", "200,000 contigs"])
def test_memory_is_bounded(contigs):
    """Mostly N, which is quick to scan; benches/scan_memory.py scans every base."""
    script = (
        "import sys, mirsift.cli; mirsift.cli.main(['scan', '-', '-t', '2', '-f', 'bed']);"
        "print(open('/proc/self/status').read())"
    )
    parts = (b">contig%d\n%s\n" % (n, b"N" * 200) for n in range(200_000))
    if not contigs:
        parts = [b">long\n", *[b"N" * 10**6] * 600, b"\n"]
    with started(
        sys.executable, "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.writelines(parts)
        out, _ = process.communicate(CLUSTER.encode())
    assert out.startswith(b"contig199999\t" if contigs else b"long\t6000")
    assert int(re.search(rb"VmHWM:\s*(\d+) kB", out)[1]) < 200_000


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    args = ["scan", CLUSTER_FILE, "-o", tmp_path / "hits"]
    with started(*MIRSIFT, *args, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # noqa: PTH123
            while data := terminal.read(4096):
                shown += data
        assert process.wait() == 0 and b"Scanning" in shown


@pytest.mark.parametrize(("format", "count"), [("gff3", 3), ("tsv", 2), ("bed", 16)])
def test_shards_join_into_the_whole(cli, fasta, format, count):
    args = ["scan", fasta(genome()), *SMALL_CHUNKS, "--format", format]
    parts = [cli(*args, "--shard", f"{index + 1}/{count}").out for index in range(count)]
    assert unmarked("".join(parts)) == cli(*args).out
    assert sum("\t" in part for part in parts) > 1


def test_shards_join_in_order_wherever_they_meet(cli, fasta, tmp_path):
    args = ["scan", fasta({"a": CLUSTER[:800]}), "--min-score", 0, "--chunk-size", 110]
    joined = "".join(cli(*args, "--shard", f"{index}/7").out for index in range(1, 8))
    assert unmarked(joined) == cli(*args).out
    (path := tmp_path / "joined.gff3").write_text(joined)
    tool("bgzip", path)
    tool("tabix", f"{path}.gz")


@pytest.mark.parametrize("command", ["convert", "report"])
def test_missing_and_repeated_shards_are_named(cli, fasta, tmp_path, command):
    args, path = ["scan", fasta({"a": CLUSTER, "b": CLUSTER}), "--chunk-size", 500], tmp_path / "j"
    one, two, three = (cli(*args, "--shard", f"{index}/3").out for index in (1, 2, 3))
    other = cli(*args, "--shard", "2/3", "--min-score", 0.2).out
    for text, message in [
        (one + three, "shard 2 of 3 is missing"),
        (one + two + three + three, "shard 3 of 3 is there 2 times"),
        (one + other + three, "shard 2 of 3 is missing, or is from a scan with other settings"),
        (re.sub("(?m)^a.*\n", "", one + two + three), ""),
    ]:
        path.write_text(text)
        outcome = cli(command, path)
        assert outcome.code == bool(message) and message in outcome.err


def test_a_cluster_through_its_mishaps(cli, cluster, large, tmp_path):
    """One cluster serves every case, as it is slow to start. Its scheduler lacks mirsift."""
    (address, scheduler, worker), (path, expected) = cluster, large
    (folder := tmp_path / "out").mkdir()
    output, options = folder / "hits.gff3", {"stderr": subprocess.PIPE, "text": True}
    local = ["scan", path, "--chunk-size", 8000, "-o", output]
    args = [*local, "--scheduler", address]

    with started(*MIRSIFT, *args, **options) as scan:
        assert "has no worker; waiting" in scan.stderr.readline()
        victim = worker()
        wait_for(lambda: chunks_done(output) > 8)
    assert len(list(folder.glob(".mirsift-*"))) == 1

    unfit = worker(has_mirsift=False)
    outcome = cli(*args, "--resume")
    assert outcome.code == 1 and "has no mirsift" in outcome.err and unfit.poll() is None
    assert list(folder.glob(".mirsift-*")) == []
    unfit.kill()

    worker()
    with started(*MIRSIFT, *args, "--resume", **options) as scan:
        before = chunks_done(output)
        wait_for(lambda: chunks_done(output) > before + 8)
        victim.kill()
        assert scan.wait(120) == 0 and "resumed after" in scan.stderr.read()
    assert output.read_bytes() == expected and list(folder.iterdir()) == [output]

    with started(*MIRSIFT, *args, env=os.environ | SHORT_PATIENCE, **options) as scan:
        wait_for(lambda: chunks_done(output) > 0)
        scheduler.kill()
        assert scan.wait(120) == 1
        assert scan.stderr.read() == f"mirsift: error: the scheduler at {address} does not answer\n"
    assert sorted(file.name for file in folder.iterdir()) == ["hits.gff3", "hits.gff3.resume"]


def recipe(start):
    """The block of the manual that begins with `start`."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "scanning.md").read_text(), re.S)
    (block,) = (block for block in blocks if block.startswith(start))
    return block


@pytest.fixture
def run_recipe(tmp_path):
    text = f">a\n{noise(140_000) + CLUSTER}\n>b\n{noise(140_000) + CLUSTER}\n>c\n{CLUSTER}\n"
    (tmp_path / "genome.fa.gz").write_bytes(gzip.compress(text.encode(), 1))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*args, **variables):
        env = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(tmp_path)} | variables
        subprocess.run(args, cwd=tmp_path, env=env, check=True)

    return run


def test_the_job_array_recipe(cli, run_recipe, tmp_path):
    script = recipe("#!/bin/bash")
    first, last = re.search(r"--array=(\d+)-(\d+)", script).groups()
    for index in range(int(first), int(last) + 1):
        run_recipe("bash", "-c", script, SLURM_ARRAY_TASK_ID=str(index), SLURM_CPUS_PER_TASK="2")
    run_recipe("bash", "-c", recipe("cat part"))
    assert (
        unmarked((tmp_path / "hits.gff3").read_text()) == cli("scan", tmp_path / "genome.fa.gz").out
    )


def test_the_snakemake_recipe(cli, run_recipe, tmp_path):
    if not shutil.which("snakemake", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}"):
        pytest.skip("snakemake is not installed")
    (tmp_path / "Snakefile").write_text(recipe("SHARDS"))
    run_recipe("snakemake", "--cores", "2", "--quiet", "all")
    assert (
        unmarked((tmp_path / "hits.gff3").read_text()) == cli("scan", tmp_path / "genome.fa.gz").out
    )
    assert "candidate miRNA" in (tmp_path / "hits.html").read_text()
