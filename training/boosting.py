"""LightGBM's trees as the arrays that `mirsift._core.trees.Trees` takes."""

from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray


def tree_arrays(booster: lightgbm.Booster) -> dict[str, NDArray[Any]]:
    """The trees of a booster fitted on float32 values without NaN. Their sum is its raw score."""
    rows: list[list[float]] = []

    def add(node: dict[str, Any]) -> int:
        index = len(rows)
        if "leaf_value" in node:
            rows.append([-1, 0, -1, -1, node["leaf_value"]])
        else:
            rows.append([node["split_feature"], node["threshold"], 0, 0, node["internal_value"]])
            rows[index][2:4] = add(node["left_child"]), add(node["right_child"])
        return index

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    feature, exact, left, right, value = np.array(rows).T
    nearest = exact.astype(np.float32)
    return {
        "roots": np.array(roots, np.int32),
        "feature": feature.astype(np.int32),
        # Rounding down keeps every comparison with a float32 value as it was.
        "threshold": np.where(nearest > exact, np.nextafter(nearest, -np.inf), nearest),
        "left": left.astype(np.int32),
        "right": right.astype(np.int32),
        "value": value.copy(),
    }
