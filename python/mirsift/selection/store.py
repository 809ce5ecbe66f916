"""Scores of subsets in SQLite, so that a search can resume.

Each score is filed under a digest of all that it depends on. One store therefore holds any number
of searches, and none can see another's scores.
"""

import json
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import joblib
import sklearn

from mirsift._core import __version__
from mirsift._io.files import StrPath
from mirsift.selection.scores import Score, Subset

FORMAT = 1
_APPLICATION = int.from_bytes(b"mSft")
_SCHEMA = """
CREATE TABLE scores (
    search TEXT NOT NULL,
    subset TEXT NOT NULL,
    se REAL NOT NULL,
    sp REAL NOT NULL,
    gm REAL NOT NULL,
    PRIMARY KEY (search, subset)
) WITHOUT ROWID
"""


def digest(*inputs: object) -> str:
    """The name of a search of these inputs, with these versions of the libraries."""
    try:
        return str(joblib.hash((__version__, sklearn.__version__, inputs), hash_name="sha1"))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise ValueError("a store needs an estimator that can be pickled") from error


class Store:
    """The scores of one search."""

    def __init__(self, connection: sqlite3.Connection, search: str) -> None:
        self._connection = connection
        self._search = search

    def load(self) -> dict[Subset, Score]:
        """The scores so far."""
        query = "SELECT subset, se, sp, gm FROM scores WHERE search = ?"
        rows = self._connection.execute(query, [self._search])
        return {tuple(json.loads(subset)): Score(*score) for subset, *score in rows}

    def add(self, scores: dict[Subset, Score]) -> None:
        """Keep more scores, all or none."""
        rows = [(self._search, json.dumps(subset), *score) for subset, score in scores.items()]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO scores VALUES (?,?,?,?,?)", rows)


@contextmanager
def open_store(path: StrPath | None, search: str) -> Iterator[Store]:
    """The store at `path`, made if need be, or one in memory. Any other file is left alone."""
    name = ":memory:" if path is None else Path(path).absolute()
    try:
        with closing(sqlite3.connect(name, timeout=60)) as connection:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                _prepare(connection, str(path))
            yield Store(connection, search)
    except sqlite3.Error as error:
        raise ValueError(f"{path} cannot be used as a search store: {error}") from error


def _prepare(connection: sqlite3.Connection, name: str) -> None:
    def ask(query: str) -> object:
        return connection.execute(query).fetchone()[0]

    application, version = ask("PRAGMA application_id"), ask("PRAGMA user_version")
    if not application and not ask("SELECT count(*) FROM sqlite_master"):
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
        connection.execute(_SCHEMA)
    elif application != _APPLICATION:
        raise ValueError(f"{name} is a database of another kind, not a search store")
    elif version != FORMAT:
        raise ValueError(f"{name} has format {version}, and this mirsift reads format {FORMAT}")
