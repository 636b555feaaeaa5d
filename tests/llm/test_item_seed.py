"""An item's seed travels with it, from the prompt to the tables."""

import json

import pytest
from typer.testing import CliRunner

from qarena.commands import llm, qcb
from qarena.qcb.catalogue import load_item
from qarena.qcb.grading import grade
from qarena.storage.parquet import read_table

ID = "hard/linear_map/n1/0"


def run(app, *arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.exception
    return result


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(("option", "seed"), [("--seed", 0), ("--item-seed", 7)])
@pytest.mark.slow
def test_right_answers_to_exported_prompts_pass_whatever_seed_grade_is_given(tmp_path, option, seed):
    file = tmp_path / "prompts.jsonl"
    run(llm.app, "prompts", "--tier", "hard", "--task", "encoder", "--shots", 0, option, 7, "--out", file)
    records = [json.loads(line) for line in file.read_text().splitlines()]
    items = [load_item(record["id"], seed=seed) for record in records]
    assert [(record["prompt"], record["item_seed"]) for record in records] == [
        (item.prompt, seed) for item in items
    ]
    assert [item.n for item in items] == [1, 2, 3]
    saved(file, [record | {"answer": item.reference} for record, item in zip(records, items, strict=True)])
    assert "3 passed" in run(qcb.app, "grade", file, "--seed", 7).stderr
    run(llm.app, "evaluate", "--answers", file, "--out", tmp_path / "out")
    run(llm.app, "evaluate", "--regrade", "--out", tmp_path / "out")
    answers = read_table(tmp_path / "out/tables/qcb_answers.parquet")
    assert (answers["passed"].all(), set(answers["item_seed"])) == (True, {seed})
    page = (tmp_path / "out/report.html").read_text()
    assert (page.count(">1 of 1<"), page.count(">level ")) == (3, 3)


def test_a_line_without_a_seed_takes_the_option_with_a_notice(tmp_path, verifier, caplog):
    file = saved(tmp_path / "a.jsonl", [{"id": ID, "answer": load_item(ID, seed=3).reference, "seed": 9}])
    assert [next(grade(file, verifier, seed=seed))["passed"] for seed in (3, 0)] == [True, False]
    assert caplog.text.count("1 of its answers have no item_seed") == 2


def test_the_first_releases_prompts_are_of_seed_0(tmp_path, verifier):
    item = load_item("random/universal/n3/l40/0")
    record = {"format_version": 1, "id": item.id, "messages": [], "answer": item.reference}
    assert next(grade(saved(tmp_path / "a.jsonl", [record]), verifier, seed=7))["passed"]


def test_one_id_under_two_seeds_is_two_items_and_the_page_shows_both(tmp_path):
    large = 2**62 + 1
    records = [
        {"id": ID, "item_seed": seed, "answer": load_item(ID, seed=large).reference} for seed in (1, large)
    ]
    records[0]["answer"] += "<script>alert(1)</script>"
    run(llm.app, "evaluate", "--answers", saved(tmp_path / "a.jsonl", records), "--out", tmp_path / "out")
    (row,) = read_table(tmp_path / "out/tables/qcb_scores.parquet").to_dict("records")
    assert (row["items"], row["pass_at_1"]) == (2, 0.5)
    page = (tmp_path / "out/answers.html").read_text()
    assert f"{ID}, item seed {large}: 1 of 1 answers pass" in page
    assert all(load_item(ID, seed=seed).prompt.splitlines()[1] in page for seed in (1, large))
    assert ("<script>" in page, "&lt;script&gt;" in page) == (False, True)
