"""`mirsift bench`."""

import click

from mirsift import _core, _throughput
from mirsift._io.table_writer import TableWriter, delimiter_for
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
        header = ["job", "instruction_set", "threads", "throughput", "unit"]
        writer = TableWriter(out, header, delimiter_for(output))
        for count in sorted({1, threads}):
            for job, rate, unit in _throughput.measure(count, seconds):
                figure = round(rate) if rate >= 100 else float(f"{rate:.3g}")
                writer.write_rows([(job, chosen, count, figure, unit)])
                out.flush()
