"""The time and memory of reading a 100 MB CSV, and of refusing one that is past the limit."""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from datasets import print_table

READERS = {
    "pandas": "from pandas import read_csv as read",
    "antlearn": "from antlearn.cli._files import read_table as read",
}
PROGRAM = """
import re, sys, time
started = time.process_time()
read(sys.argv[1])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time() - started, int(peak) >> 10)
"""


def tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(135_000, 100)).round(4)).add_prefix("x")
    words = {f"w{at}": random.choice(["north", "south, far", "east"], 135_000) for at in range(20)}
    mixed = numbers.iloc[:, :80].mask(random.random((135_000, 80)) < 0.02).assign(**words)
    return {"numbers": numbers, "with text and missing values": mixed}


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for kind, table in tables().items():
            table.to_csv(path, index=False)
            for name, start in READERS.items():
                printed = subprocess.check_output([sys.executable, "-c", start + PROGRAM, path])
                rows.append((kind, path.stat().st_size >> 20, name, *map(float, printed.split())))
        columns = ["table", "MB", "reader", "seconds", "peak, MB"]
        print_table(pd.DataFrame(rows, columns=columns).set_index("table"))

        with gzip.open(path := path.with_suffix(".csv.gz"), "wt", compresslevel=1) as file:
            file.write(",".join(f"c{at}" for at in range(1000)) + "\n")
            file.writelines(["1," * 999 + "1\n"] * 110_000)
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "antlearn.cli", "select", path],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        )
        print(f"110 million cells, under a cap of 2 GB: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
