"""Files that e2749b5 read otherwise than today, and the panels that it fitted on them.

With that release and pyreadstat installed, ``python -m releases.read_files`` in the folder
``tests`` writes the fixtures. Never write them again with a later release.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat

from releases.records import FOLDER, run_json

FILES = FOLDER / "files"


def write_tables():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "pay": random.choice([10, 20, 30, 999], 60).astype(np.int32),
            "dose": random.choice([0.1, 0.7, -9], 60).astype(np.float32),
            "visits": random.choice([1, 2, -9], 60).astype(np.int8),
            "weight": random.choice([60.5, 80.25, -9], 60),
            "town": random.choice(["L\x92Aquila", "Köln"], 60),
            "day": random.integers(20_000, 22_000, 60).astype(float),
            "clock": random.integers(86_400, size=60).astype(float),
        }
    )
    numbers = table.assign(town=table["town"] == "Köln").astype(float)
    table["y"] = ((numbers - numbers.mean()) / numbers.std()).sum(axis=1).round(3)
    table.to_csv(FILES / "codes.csv", index=False)
    table.to_parquet(FILES / "codes.parquet")
    formats = {"day": "DATE9.", "clock": "TIME8."}
    pyreadstat.write_xport(
        table, FILES / "dates.xpt", file_format_version=5, variable_format=formats
    )
    formats = {"day": "%tdDD/NN/CCYY", "clock": "%tC"}
    pyreadstat.write_dta(table, FILES / "dates.dta", variable_format=formats)
    months = pd.Timestamp("1960") + pd.to_timedelta(table["day"], "D")
    table.assign(day=months).to_stata(
        FILES / "labels.dta",
        write_index=False,
        version=117,
        convert_dates={"day": "tm"},
        value_labels={"pay": {999: "NA", 10: "low"}, "dose": {-9: "refused"}},
    )


def write_models(scratch):
    stored = {}
    for path in sorted(FILES.iterdir()):
        options = ["--missing=-9", "--missing=refused", "--min-features", 7, "--model", "linear"]
        run_json("panel", path, *options, "--out", scratch / path.name)
        shutil.copy(scratch / path.name / "model.skops", f"{path}.skops")
        stored[path.name] = run_json("predict", f"{path}.skops", path)["predictions"]
    (FOLDER / "files.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    FILES.mkdir()
    write_tables()
    with TemporaryDirectory() as scratch:
        write_models(Path(scratch))
