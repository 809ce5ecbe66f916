"""Writes NOTICES-CRATES.txt, the licences of the crates in a wheel. Run it after adding a crate."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|unlicense)", re.IGNORECASE)
RULE = "=" * 100
OPENING = """\
mirsift's compiled module holds code of these Rust crates, and of Rust's standard library (MIT,
copyright the Rust Project Contributors). Where a crate offers MIT among other licences, mirsift
takes it under MIT.
"""


def cargo(*args: str) -> str:
    command = ["cargo", *args, "--locked", "--features", "python"]
    return subprocess.check_output(command, cwd=ROOT, text=True)


def texts(package: dict[str, str]) -> list[str]:
    """Its own notices, and those of any C library that it bundles."""
    folder = Path(package["manifest_path"]).parent
    paths = [*folder.glob("*"), *folder.glob("*/LICENSE")]
    found = sorted(path for path in paths if path.is_file() and LICENCE_FILE.match(path.name))
    if " AND " not in package["license"] and any("MIT" in path.name.upper() for path in found):
        found = [path for path in found if "APACHE" not in path.name.upper()]
    named = f"Licence: {package['license']}. Source: {package['repository']}"
    return [path.read_text(encoding="utf-8").strip() for path in found] or [named]


def main() -> None:
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--target=all", "--prefix=none")
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if (package["name"], package["version"]) in linked and package["source"]:
            for text in texts(package):
                holders[text][package["name"]] = None
    parts = (f"{RULE}\n{', '.join(names)}\n{RULE}\n\n{text}\n" for text, names in holders.items())
    (ROOT / "NOTICES-CRATES.txt").write_text("\n".join([OPENING, *parts]), encoding="utf-8")


if __name__ == "__main__":
    main()
