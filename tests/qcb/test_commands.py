"""`qarena qcb generate`, `import`, `verify` and `grade`, and the tables made from shards."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from qarena.analysis.qcb.section import section
from qarena.analysis.qcb.tables import write_tables
from qarena.analysis.report import render
from qarena.commands.qcb import app
from qarena.config.qcb import TASKS, QcbSettings
from qarena.errors import InputError
from qarena.qcb import dataset, layout
from qarena.qcb.catalogue import item_ids, load_item
from qarena.qcb.export import write_records
from qarena.qcb.grading import grade
from qarena.qcb.upstream import import_folder
from qarena.storage.parquet import read_metadata, read_table, write_table

GROVER = load_item("oracle/grover/n3/w101")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    out = tmp_path_factory.mktemp("set")
    result = run(
        "generate", "--out", out, "--max-n", 2, "--per-size", 1, "--export", "jsonl", "--export", "upstream"
    )
    assert result.exit_code == 0, result.output
    return out


def test_verify_prints_one_object_and_nothing_else(tmp_path):
    item, file = load_item("design/bernstein_vazirani/n3"), tmp_path / "answer.md"
    file.write_text(
        item.reference.replace("    return", "    print('noise')\n    return"), "utf-16", newline="\r\n"
    )
    command = ["qcb", "verify", item.id, file, "--json", "--allow-unconfined"]
    done = subprocess.run(
        [sys.executable, "-c", "from qarena.cli import main; main()", *command], capture_output=True
    )
    scores = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (scores["id"], scores["semantic"], scores["passed"], scores["python_syntax"]) == (
        item.id,
        1,
        True,
        1,
    )
    assert 80 < scores["bleu"] < 100


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_grade_reports_bad_lines_and_grades_the_rest(tmp_path, suffix):
    records = [
        {"id": GROVER.id, "answer": GROVER.reference + "\u2028"},
        {"id": "oracle/grover/n99", "answer": ""},
        {"id": GROVER.id, "completion": GROVER.reference, "format_version": 1},  # an export, unanswered
        {"id": GROVER.id},
        {"id": GROVER.id, "completion": "qubit[3] q;"},
    ]
    lines = ["{broken", "", *(json.dumps(record, ensure_ascii=False) for record in records)]
    (tmp_path / "answers.txt").write_text("\n".join(lines), "utf-8-sig")
    out = tmp_path / f"scores.{suffix}"
    result = run("grade", tmp_path / "answers.txt", "--out", out)
    assert isinstance(result.exception, InputError)
    assert all(f"line {number}: " in result.stderr for number in (1, 4, 5, 6))
    read = {"parquet": read_table, "csv": pd.read_csv, "jsonl": lambda path: pd.read_json(path, lines=True)}
    scores = read[suffix](out)
    assert scores["line"].tolist() == [1, 3, 4, 5, 6, 7]
    assert scores["failure"].fillna("").tolist() == ["bad_line", "", *["bad_line"] * 3, "wrong_circuit"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_damaged_line_spoils_no_other(tmp_path, verifier, line_end):
    record = {"id": GROVER.id, "answer": GROVER.qasm + "rz(2 * π) q[0];"}
    good = json.dumps(record, ensure_ascii=False).encode()
    (tmp_path / "answers.jsonl").write_bytes(line_end.join([good, b"\0\0\xff", good[:40], good]))
    rows = list(grade(tmp_path / "answers.jsonl", verifier))
    assert [row["failure"] for row in rows] == [None, "bad_line", "bad_line", None]


def test_an_export_is_graded_against_its_own_seeds_items(tmp_path, verifier):
    file = tmp_path / "items.jsonl"
    write_records([load_item("random/universal/n3/l40/0", seed=7)], file)
    record = json.loads(file.read_text())
    first_release = {key: value for key, value in record.items() if key != "item_seed"}
    file.write_text(
        json.dumps([each | {"answer": each["completion"]} for each in (record, first_release)], indent=2)
    )
    for seed in (0, 7):
        assert [row["passed"] for row in grade(file, verifier, seed=seed)] == [True, True]


def test_several_jobs_give_the_same_rows_in_the_same_order(tmp_path):
    records = [{"id": GROVER.id, "answer": text} for text in (GROVER.reference, "qubit[3] q;", "")] * 3
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, [*records, {"id": "none"}])))
    one, two = (run("grade", tmp_path / "a.jsonl", "--jobs", jobs).stdout for jobs in (1, 2))
    assert one == two
    assert len(one.splitlines()) == 10


def test_grade_never_overwrites_the_answers(tmp_path):
    file = tmp_path / "answers.jsonl"
    file.write_text("{}")
    assert "would replace" in str(run("grade", file, "--out", file).exception)


def test_generate_writes_every_part_of_every_algorithm(generated):
    items = read_table(generated / "shards" / "shard-000.parquet").set_index("id")
    assert set(items["suite"] + "/" + items["algorithm"]) == set(TASKS)
    assert items["passed"].all()
    grover = items.loc["design/grover/n2"]
    assert [case["expected"] for case in json.loads(grover["hidden_cases"])] == ["00", "01", "10", "11"]
    assert "mcx" in grover["include"]
    records = [json.loads(line) for line in (generated / "items.jsonl").read_text().splitlines()]
    assert [(record["id"], record["prompt"]) for record in records] == list(items["prompt"].items())
    assert all(record["completion"] == load_item(record["id"]).reference for record in records)


def test_generate_refuses_to_mix_sets(generated):
    assert "other settings" in str(run("generate", "--out", generated, "--algorithm", "sudoku").exception)


@pytest.mark.slow
def test_exported_folders_import_by_their_own_files(generated, tmp_path):
    """Without its first line, a circuit is read as one of QCircuitBench's own."""
    for file in (generated / "upstream").rglob("*.qasm"):
        if not any(name in str(file) for name in ("shor", "qkd", "Variational", "triangle")):
            file.write_text(layout.MARK.sub("", file.read_text()), newline="\r\n")
    assert run("import", generated / "upstream", "--out", tmp_path / "items.parquet").exit_code == 0
    items = read_table(tmp_path / "items.parquet")
    assert sorted(items["id"]) == sorted(item_ids(max_n=2, per_size=1))
    assert set(items["message"]) == {"passed"}


def test_import_keeps_a_row_for_what_it_cannot_read(tmp_path):
    (tmp_path / "mystery.qasm").write_text("qubit q;")
    (tmp_path / "clifford_n2_l1_0.qasm").write_text("qubit[2] q;")
    (tmp_path / "bv_n2_01.qasm").write_text("qubit[3] q; cx q[0];")
    (tmp_path / "notes.txt").write_text("")
    run("import", tmp_path, "--out", tmp_path / "items.parquet")
    items = read_table(tmp_path / "items.parquet")
    assert items["failure"].tolist() == ["qasm_syntax", "not_imported", "not_imported"]
    assert "clifford_n2_l1_0.txt" in items["message"][1]
    assert read_metadata(tmp_path / "items.parquet") == {"unused_files": ["notes.txt"]}


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("  -5e-1*ZZ\t", "not -1.50000"),
        ("+ -0.5 * ZZ", "not -1.50000"),
        ("- 0,5 * ZZ", "line 3: is not a term"),
    ],
)
def test_import_drops_no_term_of_a_hamiltonian(tmp_path, term, message):
    (tmp_path / "hamiltonians" / "n2").mkdir(parents=True)
    (tmp_path / "hamiltonians" / "n2" / "mine.txt").write_text(f"Hamiltonian:\n1.0 * XX\n{term}\n")
    (tmp_path / "ansatz").mkdir()
    (tmp_path / "ansatz" / "efficient_su2_n2_l1_plain.qasm").write_text(
        "input float a; qubit[2] q; ry(a) q[0];"
    )
    assert message in import_folder(tmp_path)[0]["message"][0]


@pytest.mark.slow
def test_import_of_the_published_sample(shared_data, tmp_path):
    sample = shared_data / "qcircuitbench-sample"
    assert run("import", sample, "--out", tmp_path / "items.parquet").exit_code == 0
    items = read_table(tmp_path / "items.parquet")
    assert len(items) == items["id"].nunique() == len(list(sample.rglob("*.qasm")))
    assert (items["qasm_syntax"] == 1).all()
    assert items["algorithm"].nunique() == 25
    failed = items[~items["passed"]]
    assert set(failed["id"][failed["suite"] == "design"]) == {
        "design/simon_multi/n3",
        "design/shor/n15/a4",
        "design/autoencoder/n5/s00110",
        "design/vqe/n3/circularCNOT/l1",
        "design/vqe/n3/ladderCNOT/l1",
    }
    assert set(failed["algorithm"][failed["suite"] != "design"]) == {"simon_multi", "simon_ternary"}


def test_shards_add_up_to_the_tables_and_the_report(tmp_path):
    settings = QcbSettings(algorithms=["oracle/deutsch_jozsa", "sudoku"], max_n=2, shards=8)
    list(dataset.write_shards(settings, tmp_path))
    shards = sorted(tmp_path.glob("shard-*"))
    write_tables(shards, settings.model_dump(mode="json"), tmp_path)
    assert read_table(tmp_path / "tables" / "qcb_items.parquet")["id"].tolist() == dataset.selected_ids(
        settings
    )
    row = read_table(tmp_path / "tables" / "qcb_algorithms.parquet").iloc[0]
    assert row[["items", "distinct_items", "empty_passes", "references_passed"]].tolist() == [6, 4, 1, 6]
    assert "7 items of 2 algorithms" in render("", [section(tmp_path)])
    with pytest.raises(InputError, match="other qcb settings"):
        write_tables(shards, settings.model_dump(mode="json") | {"seed": 1}, tmp_path)


def test_a_reference_that_could_not_be_checked_is_named_in_the_report(tmp_path):
    settings, shard = QcbSettings(algorithms=["sudoku", "diffusion"], max_n=3), tmp_path / "shard.parquet"
    dataset.write_shard(settings, 0, shard)
    rows = read_table(shard).assign(passed=[True, True, None])
    write_table(rows, shard, metadata=read_metadata(shard))
    write_tables([shard], settings.model_dump(mode="json"), tmp_path)
    assert read_table(tmp_path / "tables/qcb_algorithms.parquet")["references_passed"].tolist() == [2, 0]
    page = render("", [section(tmp_path)])
    assert "1 references did not pass" in page
    assert "oracle/sudoku/n2" in page


@pytest.mark.parametrize(
    "values", [{"algorithms": ["grovr"]}, {"algorithms": []}, {"max_n": True}, {"shards": 0}]
)
def test_bad_settings_are_refused_by_key(values):
    with pytest.raises(InputError, match=next(iter(values))):
        QcbSettings.parse(values)
