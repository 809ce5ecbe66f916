"""Scores of subsets in SQLite, so that a search can resume.

Each score is filed under a digest of all that it depends on. One store therefore holds any number
of searches, and none can see another's scores.
"""

import json
import pickle
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import joblib
import sklearn

from mirsift._io.files import StrPath
from mirsift.selection.scores import Score, Subset

FORMAT = 1
#: The last release that changed what a search scores.
_SCORES_SINCE = "0.1.0"
_LOCK_SECONDS = 5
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
    """The name of a search of these inputs, with this version of scikit-learn."""
    try:
        return str(joblib.hash((_SCORES_SINCE, sklearn.__version__, inputs), hash_name="sha1"))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise ValueError("a store needs an estimator that can be pickled") from error


class Store:
    """The scores of one search. If its file fails, it warns and the search goes on without it."""

    def __init__(self, path: StrPath | None, search: str) -> None:
        """Open the file at `path`, made if need be. A file of another kind is left alone."""
        self._path, self._search = path, search
        self._connection: sqlite3.Connection | None = None
        self.known: dict[Subset, Score] = {}
        if path is None:
            return
        with self._guarded():
            self._connection = sqlite3.connect(Path(path).absolute(), timeout=_LOCK_SECONDS)
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                _prepare(connection)
            query = "SELECT subset, se, sp, gm FROM scores WHERE search = ?"
            for subset, *score in connection.execute(query, [search]):
                self.known[tuple(json.loads(subset))] = Score(*score)

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def add(self, scores: dict[Subset, Score]) -> None:
        """Keep more scores. The file gets all of them or none."""
        self.known |= scores
        if self._connection is not None:
            rows = [(self._search, str(list(subset)), *score) for subset, score in scores.items()]
            with self._guarded(), self._connection as connection:
                connection.executemany("INSERT OR IGNORE INTO scores VALUES (?,?,?,?,?)", rows)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            self.close()
            if not self.known and not isinstance(error, sqlite3.OperationalError):
                raise ValueError(f"{self._path} cannot be a search store: {error}") from error
            message = f"going on without {self._path} ({error}); this search cannot be resumed"
            warnings.warn(message, stacklevel=2)


def _prepare(connection: sqlite3.Connection) -> None:
    def ask(query: str) -> object:
        return connection.execute(query).fetchone()[0]

    application, version = ask("PRAGMA application_id"), ask("PRAGMA user_version")
    if not application and not ask("SELECT count(*) FROM sqlite_master"):
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
        connection.execute(_SCHEMA)
    elif application != _APPLICATION:
        raise ValueError("it is a database of another kind")
    elif version != FORMAT:
        raise ValueError(f"it has format {version}, and this mirsift reads format {FORMAT}")
