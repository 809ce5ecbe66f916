"""Fit the weights on the tuning trials, and write them into the package.

Run it again whenever a scanning model changes.
"""

import json
from dataclasses import asdict

from training.reads.fit import Examples, fit
from training.reads.trials import TUNING
from training.sources import ROOT

fitted = fit([Examples.of(trial) for trial in TUNING])
weights = {model: asdict(values) for model, values in fitted.items()}
text = json.dumps(weights, indent=2) + "\n"
(ROOT / "python/mirsift/annotation/reads/weights.json").write_text(text)
print(text)
