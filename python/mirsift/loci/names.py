"""Names that can serve as ids."""

import re
from collections import Counter
from collections.abc import Iterable


def unique(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number."""
    names = [re.sub(r"\s", "_", name) for name in names]
    taken, numbers, found = set(names), Counter[str](), []
    for name in names:
        numbers[name] += 1
        while numbers[name] > 1 and f"{name}_{numbers[name]}" in taken:
            numbers[name] += 1
        found.append(f"{name}_{numbers[name]}" if numbers[name] > 1 else name)
        taken.add(found[-1])
    return found
