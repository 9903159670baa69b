"""A study's data as it is kept: in any format, with codes and signs, or in two files."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

pytestmark = pytest.mark.usefixtures("no_plots")
QUICK = ["--model", "linear", "--json"]
SUFFIXES = ["csv", "xlsx", "parquet", "dta", "sav", "xpt"]


@pytest.fixture
def study():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "pay": random.integers(200, 900, 80) / 10,
            "arm": random.choice(["placebo", "drug", "both"], 80),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.permutation(80), "D"),
            "noise": random.normal(size=80).round(3),
        }
    )
    days = (table["seen"] - table["seen"].min()).dt.days
    signal = table["pay"] / 20 + 2 * (table["arm"] == "drug") + days / 20
    return table.assign(y=(signal + 0.3 * random.normal(size=80)).round(3))


@pytest.fixture
def write(tmp_path):
    def write(table, name="table.csv", **options):
        path, labels = tmp_path / name, {0: "placebo", 1: "drug", 2: "both"}
        if path.suffix in (".dta", ".sav"):
            coded = table.assign(arm=table["arm"].map({v: k for k, v in labels.items()}))
            writer = getattr(pyreadstat, f"write_{path.suffix[1:]}")
            writer(coded, path, variable_value_labels={"arm": labels, "pay": {999: "not stated"}})
        elif path.suffix == ".xpt":
            pyreadstat.write_xport(table, path)
        else:
            method = {".xlsx": "to_excel", ".parquet": "to_parquet"}.get(path.suffix, "to_csv")
            getattr(table, method)(path, **{"index": False} | options)
        return path

    return write


def answer(done):
    assert done.status == 0, done.err
    return json.loads(done.out)


def fitted(done):
    return {key: answer(done)[key] for key in ("selected", "coefficients", "intercept", "score")}


def test_one_table_in_six_formats_gives_one_panel(run, write, study, tmp_path):
    study.loc[::9, "pay"], study.loc[::7, "noise"] = 999, -9
    paths = [write(study, f"table.{suffix}") for suffix in SUFFIXES]
    options = [*QUICK, "--missing=-9", "--missing-in", "pay", 999, "--overwrite", "--out", tmp_path]
    panels = [fitted(run("panel", path, *options)) for path in paths]
    assert panels[0]["selected"] == ["pay", "arm", "seen"]
    assert panels[0]["score"] > 0.85
    assert all(each == panels[0] for each in panels)
    said = [run("predict", tmp_path, path).out for path in paths]
    assert len(set(said)) == 1
    # Labels cover all that this file has of the pay, which is still a number.
    assert run("predict", tmp_path, write(study[:1], "one.dta")).out.split() == said[0].split()[:2]


def test_a_likely_code_is_named_with_its_option(run, write, study):
    study.loc[::10, ["pay", "y"]] = -999
    errors = run("panel", write(study), *QUICK).err
    assert "--missing-in pay -999" in errors
    assert "--missing-in y -999" in errors
    assert "999" not in run("panel", write(study), *QUICK, "--missing=-999").err
    assert "did you mean 'pay'" in run("panel", write(study), "--missing-in", "pai", 0).err


def test_signs_and_limits_are_saved_with_the_model(run, write, study, tmp_path):
    plain = study.assign(pay=study["pay"].mask(study["pay"] < 30, 15) / 100).round(3)
    cells = [f"{pay}%" if pay >= 30 else "<30%" for pay in study["pay"]]
    written = study.assign(pay=cells, y=[f"${y}" for y in study["y"]])
    found = run("panel", write(written), *QUICK, "--below-limit", "half", "--out", tmp_path)
    assert fitted(found) == fitted(run("panel", write(plain), *QUICK))
    assert answer(run("evaluate", tmp_path, write(written), "--json"))["score"] > 0.9
    assert run("predict", tmp_path, write(written[written["pay"] == "<30%"])).status == 0
    assert "'pay' had percentages in training" in run("predict", tmp_path, write(study)).err

    shown = pd.ExcelWriter(path := tmp_path / "shown.xlsx", engine="openpyxl")
    with shown:
        plain.to_excel(shown, index=False)
        for cell in shown.book.active["A"]:
            cell.number_format = "0.0%"
    assert run("predict", tmp_path, path).out == run("predict", tmp_path, write(written)).out
    run("panel", write(study), *QUICK, "--out", tmp_path, "--overwrite")
    assert "'pay' had bare numbers in training" in run("predict", tmp_path, path).err


@pytest.fixture
def named(study):
    return study.drop(columns="seen").set_axis([f"S{at:02}" for at in range(80)])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_samples_in_columns_and_labels_in_a_second_file(run, write, named, tmp_path, suffix):
    named = named.drop(columns="arm") if suffix == "parquet" else named
    expected = fitted(run("panel", write(named), *QUICK))
    whole = write(named.T, f"whole.{suffix}", index=True)
    assert fitted(run("panel", whole, "--transpose", "--target", "y", *QUICK)) == expected
    assert suffix == "parquet" or "--transpose" in run("panel", whole, "--target", "y").err

    genes = write(named.drop(columns="y").T.rename_axis("gene"), f"genes.{suffix}", index=True)
    clinic = named[["y"]].assign(leak=2 * named["y"]).rename_axis("sample")[::-1]
    labels = ["--labels", write(clinic, "clinic.csv", index=True, sep=";", decimal=","), "--id"]
    options = [*labels, "sample", "--transpose", "--target", "y"]
    assert fitted(run("panel", genes, *options, *QUICK, "--out", tmp_path)) == expected
    scored = answer(run("evaluate", tmp_path, genes, *labels, "sample", "--json"))
    assert scored["score"] == answer(run("evaluate", tmp_path, write(named), "--json"))["score"]
    assert run("predict", tmp_path, genes, "--id", "sample").out.split()[1].startswith("S00,")


def test_words_beside_the_names_of_the_features_are_no_sample(run, write, named):
    genes = named.drop(columns="arm").T
    genes.insert(0, "Entrez_Gene_Id", [7157, 672, 0])
    genes["kind"] = ["kinase", "unknown", "outcome"]
    done = run("panel", write(genes, index=True), "--transpose", *QUICK)
    assert answer(done)["n_rows"] == 80
    assert "left out 'Entrez_Gene_Id', 'kind'" in done.err


def test_ids_that_do_not_match_are_named(run, write, named):
    table = write(named.drop(columns="y").rename_axis("id"), index=True)

    def with_labels(labels, *more):
        path = write(labels.rename_axis("id"), "labels.csv", index=True)
        return run("panel", table, "--labels", path, *QUICK, *more)

    labels = named[["y"]]
    done = with_labels(labels.rename({"S03": "S3"}), "--id", "id")
    assert answer(done)["n_rows"] == 79
    assert "not in --labels: 'S03'" in done.err
    assert "not in the table: 'S3'" in done.err
    assert "pass --id" in with_labels(labels).err
    assert "none of its ids" in with_labels(labels.rename(str.lower), "--id", "id").err
    assert answer(with_labels(pd.concat([labels, labels[:2]]), "--id", "id"))["n_rows"] == 80
    twice = pd.concat([labels, labels[:1] + 1])
    assert "gives 'S00' different labels" in with_labels(twice, "--id", "id").err
    assert "name one as --target" in with_labels(labels.assign(z=1), "--id", "id").err


def test_rows_that_share_an_id_and_so_a_label_are_kept_together(run, write, named):
    table = pd.concat([named, named.assign(noise=0)]).drop(columns="y").rename_axis("id")
    labels = write(named[["y"]].rename_axis("id"), "labels.csv", index=True)
    done = run("panel", write(table, index=True), "--labels", labels, "--id", "id", *QUICK[:2])
    assert "each group kept whole" in done.out


def test_a_model_remembers_value_labels_and_the_files_own_codes(run, write, study, tmp_path):
    coded = study.drop(columns="seen").assign(
        arm=1 + (study["arm"] == "drug"), dead=np.arange(80) % 4 // 3
    )
    coded.loc[::9, "pay"] = 999
    labels = {"arm": {1: "placebo", 2: "drug"}, "dead": {0: "died", 1: "alive"}}
    spss = tmp_path / "a.sav"
    pyreadstat.write_sav(coded, spss, variable_value_labels=labels, missing_ranges={"pay": [999]})
    options = ["--target", "y", "--event", "dead", "--positive", "died", "--out", tmp_path]
    answer(run("panel", spss, *QUICK, *options, "--keep", "arm", "pay"))
    found = [answer(run("evaluate", tmp_path, path, "--json")) for path in (spss, write(coded))]
    assert found[0] == found[1]


def test_a_kept_column_may_be_in_the_second_file(run, write, named, tmp_path):
    genes = write(named[["noise"]].T, "genes.csv", index=True)
    clinic = write(named[["pay", "y"]].rename_axis("id"), "clinic.csv", index=True)
    both = ["--labels", clinic, "--id", "id"]
    options = ["--keep", "pay", "noise", "--transpose", "--out", tmp_path]
    assert answer(run("panel", genes, *both, *QUICK, *options))["selected"] == ["noise", "pay"]
    said = answer(run("predict", tmp_path, genes, *both, "--json"))["predictions"]
    assert said == answer(run("predict", tmp_path, write(named), "--json"))["predictions"]
