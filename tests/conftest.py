import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("mirsift", derandomize=True, deadline=None, database=None)
settings.load_profile("mirsift")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("MIRSIFT_DATA"):
        pytest.skip("MIRSIFT_DATA does not name the folder of public data sets")
    return Path(os.environ["MIRSIFT_DATA"])
