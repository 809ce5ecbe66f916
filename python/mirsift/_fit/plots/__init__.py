"""What the plots share. They need the `plot` extra, and no display."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mirsift import _extras
from mirsift._io.files import StrPath, atomic_write

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
POSITIVE, NEGATIVE, ACCENT, MUTED = "#d55e00", "#0072b2", "#009e73", "#888888"

_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    # A dollar sign in a user's column name is not mathematics.
    "text.parse_math": False,
}


def require() -> ModuleType:
    """Matplotlib, or an error that says how to install it. Call it before long work."""
    return _extras.require("matplotlib", "plot")


@contextmanager
def figure(
    path: StrPath, size: tuple[float, float] = (6, 4), nrows: int = 1, ncols: int = 1
) -> Iterator[Any]:
    """Yields the axes, or an array of them, and then saves in the format of the path's suffix."""
    with require().rc_context(_STYLE):
        page = _extras.require("matplotlib.figure", "plot").Figure(size, layout="constrained")
        yield page.subplots(nrows, ncols)
        with atomic_write(path) as file:
            page.savefig(file, format=Path(path).suffix[1:] or "png", dpi=130)


def heat_map(
    axes: Any,
    values: ArrayLike,
    rows: Sequence[object],
    columns: Sequence[object],
    label: str = "",
    decimals: int = 1,
) -> None:
    """A grid of coloured numbers, the greatest in bold. `label` names the colour bar."""
    grid = np.asarray(values, dtype=np.float64)
    image = axes.imshow(grid, cmap="viridis", aspect="auto")
    axes.figure.colorbar(image, ax=axes, label=label)
    axes.set_xticks(range(len(columns)), [str(name) for name in columns])
    axes.set_yticks(range(len(rows)), [str(name) for name in rows])
    for (row, column), value in np.ndenumerate(grid):
        axes.text(
            column,
            row,
            "" if np.isnan(value) else f"{value:.{decimals}f}",
            ha="center",
            va="center",
            color="black" if image.norm(value) > 0.6 else "white",
            fontweight="bold" if value == np.nanmax(grid) else "normal",
        )
