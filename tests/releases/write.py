"""Write tests/fixtures/e2749b5.

With that release installed, run ``python -m releases.write`` in the folder ``tests``. Never write
them again with a later release, since they stand for the files that users already have.
"""

import json
import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from antlearn import load_model, save_model
from releases import answers, fits, tables
from releases.records import FOLDER, run_json


def write_json(name, record):
    """Write a dict with one line for each key."""
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
        for key, value in record.items()
    ]
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_models(scratch):
    for name, fit in fits.MODELS.items():
        save_model(fit.fitted(), FOLDER / f"{name}.skops")
    for name, command in fits.COMMANDS.items():
        run_json(*command.arguments(), "--out", scratch / name)
        shutil.copy(scratch / name / "model.skops", FOLDER / f"{name}.skops")
    stored, refits = {}, {}
    for name in [*fits.MODELS, *fits.COMMANDS]:
        model = load_model(path := FOLDER / f"{name}.skops")
        stored[name] = answers.of_file(name, model, path, scratch)
        if hasattr(model, "size_curve_"):
            refits[name] = answers.of_refits(name, model)
    # `select` fitted on dates as days, so `narrow` took the dates for other rows, and gave NaN.
    del refits["command-select"]["narrowed"]["estimate"]
    write_json("models", stored)
    write_json("refits", refits)


def write_checkpoints():
    for name, fit in fits.CHECKPOINTS.items():
        fit.fitted(checkpoint=FOLDER / f"{name}.checkpoint")
    run_json(*fits.CHECKPOINT_COMMAND.arguments(), "--checkpoint", FOLDER / "command.checkpoint")


def write_classics(scratch):
    results = {name: answers.of_search(fit, fit.fitted()) for name, fit in fits.CLASSICS.items()}
    write_json("classic", results | {"command": answers.of_classic_command(scratch / "classic")})


def write_names():
    names = {
        "parameters": answers.parameters(),
        "members": answers.members(),
        "flags": {each: " ".join(answers.flags(each)) for each in ["", *answers.COMMANDS]},
        "fits": {name: answers.names_of_fit(fit.fitted()) for name, fit in fits.NAMED.items()},
        "results": {
            name: answers.names_of_command(each) for name, each in fits.NAMED_COMMANDS.items()
        },
    }
    write_json("names", names)


def write():
    FOLDER.mkdir()
    tables.write_csv(FOLDER / "cohort.csv", 80, seed=0)
    tables.write_csv(FOLDER / "new.csv", 40, seed=1)
    (FOLDER / "costs.csv").write_text("column,cost\nage,3\nsite,2.5\n")
    with TemporaryDirectory() as scratch:
        write_models(Path(scratch))
        write_checkpoints()
        write_classics(Path(scratch))
    write_names()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write()
