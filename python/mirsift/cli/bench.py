"""`mirsift bench`."""

import click

from mirsift import _core, _throughput
from mirsift.cli.common import open_output, output_option, threads_option


@click.command("bench")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 600),
    default=0.3,
    show_default=True,
    help="How long to repeat each job.",
)
@output_option
@threads_option
def command(seconds: float, output: str | None, threads: int) -> None:
    """Show the instruction set in use, and this machine's throughput.

    Times each job on made-up sequences (hairpins of 85 nt, and random DNA for the scans), on one
    thread and on --threads. MIRSIFT_SIMD chooses another instruction set.
    """
    chosen = _core.instruction_set()
    with open_output(output) as out:
        out.write(b"job\tinstruction_set\tthreads\tthroughput\tunit\n")
        for count in sorted({1, threads}):
            for job, rate, unit in _throughput.measure(count, seconds):
                figure = f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"
                out.write(f"{job}\t{chosen}\t{count}\t{figure}\t{unit}\n".encode())
                out.flush()
