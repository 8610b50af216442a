"""mostlyai-qa's one- and two-way accuracy: `peer.py TRAIN RELEASE`. It runs in an environment of its own.

pip install --no-deps mostlyai-qa && pip install pandas pyarrow scipy joblib plotly phik
"""

import json
import sys
from importlib.util import find_spec
from types import ModuleType

import pandas as pd

# The package's own start imports its embedding models, which the accuracy does not use.
bare = ModuleType("mostlyai.qa")
bare.__path__ = find_spec("mostlyai.qa").submodule_search_locations
sys.modules[bare.__name__] = bare

if __name__ == "__main__":
    from joblib import parallel_config
    from mostlyai.qa import _accuracy as qa

    qa.parallel_context = lambda: parallel_config(n_jobs=1)
    train, release = (pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in sys.argv[1:])
    shared = [name for name in train if name in release]
    real, bins = qa.bin_data(train[shared].add_prefix("tgt::"), bins=10)
    synthetic, _ = qa.bin_data(release[shared].add_prefix("tgt::"), bins=bins)
    tables = qa.calculate_univariates(real, synthetic), qa.calculate_bivariates(real, synthetic)
    print(json.dumps([table[side].mean() for table in tables for side in ("accuracy", "accuracy_max")]))
