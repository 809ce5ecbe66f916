"""Runs the examples of the README and of docs/, page by page, beside a copy of examples/.

`python` blocks share a namespace, and are doctests if they hold `>>>`. `sh` blocks must succeed.
In `console` blocks, what follows each `$ command` must match its standard output, where `...`
stands for anything. Blocks in other languages, `bash` among them, are not run.
"""

import doctest
import inspect
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import mirsift
from mirsift.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for kind, code in blocks if kind in ("python", "sh", "console")]


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def run(kind, code, names):
    if kind == "sh":
        shell(code)
    elif kind == "console":
        for command, wanted in re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", code, re.M):
            got = shell(command)
            assert doctest.OutputChecker().check_output(wanted, got, LOOSE), f"{command}{got}"
    elif ">>>" in code:
        test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
        assert not doctest.DocTestRunner(optionflags=LOOSE).run(test, clear_globs=False).failed
        names.update(test.globs)
    else:
        exec(code, names)


def page_id(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=page_id)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, code in examples(page):
        run(kind, code, names)


@pytest.mark.parametrize(
    ("kind", "code"),
    [("sh", "false | cat\n"), ("console", "$ echo 1\n2\n"), ("python", ">>> 1\n2\n")],
)
def test_a_wrong_example_fails(kind, code):
    with pytest.raises(AssertionError):
        run(kind, code, {})


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manual(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = import_module(f"mirsift.cli.{name}").command.params
    shown = [o.opts for o in options if o.param_type_name == "option" and not o.hidden]
    written = set(re.findall(r"(?<![\w-])--?[\w-]+", manual))
    assert [opts for opts in shown if written.isdisjoint(opts)] == []


def test_every_column_of_an_annotation_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    genome, reads = (ROOT / "examples" / n for n in ("mir-309-cluster.fa", "simulated-reads.fq.gz"))
    result = mirsift.annotate(genome, {"sample": reads}, candidates=True)
    tables = [value for value in vars(result).values() if hasattr(value, "columns")]
    assert len(tables) == 7
    columns = {name for table in tables for name in table.columns} - {"sample"}
    assert [name for name in columns if f"`{name}`" not in manual] == []


def test_the_reference_gives_real_signatures():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    documented = re.findall(r"^\| `mirsift\.([\w.]+)\((.*?)\)`", page, re.MULTILINE)
    assert documented
    for name, arguments in documented:
        assert ", ".join(inspect.signature(attrgetter(name)(mirsift)).parameters) == arguments
