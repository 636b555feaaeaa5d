"""The problems and the reward, as a trainer and Inspect use them."""

import json
import subprocess
import sys
from collections import Counter

import pytest

import qarena
from qarena.errors import InputError
from qarena.qcb.catalogue import load_item
from qarena.qcb.controls import broken_answer

BALANCED = "def run_and_analyze(circuit, aer_sim):\n    aer_sim.run(circuit)\n    return 'balanced'\n"


def columns(problems):
    return {key: [problem[key] for problem in problems] for key in problems[0]}


def answer(item, python):
    return f"```qasm\n{item.qasm}```\n```python\n{python}```"


@pytest.mark.slow
def test_problems_cover_every_family_and_level_and_depend_on_the_seed():
    problems = qarena.qcb.problems(tier="hard", count=55, item_seed=7)
    assert {key for problem in problems for key in problem} == {"prompt", "item_id", "item_seed", "reference"}
    assert set(Counter(problem["item_id"].rpartition("/")[0] for problem in problems).values()) == {1}
    assert len(problems) == 55
    assert problems[:5] == qarena.qcb.problems("hard", 5, 7)
    assert problems[0]["prompt"] == load_item(problems[0]["item_id"], seed=7).prompt
    assert problems[0]["prompt"] != qarena.qcb.problems("hard", 1, 8)[0]["prompt"]
    many = qarena.qcb.problems("hard", 150, tasks=["linear_map"], max_n=1)
    assert len({problem["item_id"] for problem in many}) == 150
    assert len(qarena.qcb.problems("search")) == 14


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tier": "hardd"}, "unknown tier"),
        ({"count": -1}, "count"),
        ({"tasks": ["grover"]}, "not in the tier"),
    ],
)
def test_a_bad_choice_of_problems_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        qarena.qcb.problems(**arguments)


@pytest.mark.slow
def test_references_earn_1_as_text_or_as_chat_and_shifted_by_one_they_fail():
    problems = [*qarena.qcb.problems("hard", 11, 7), *qarena.qcb.problems("paper", 4, 7, max_n=3)]
    given = columns(problems)
    references = given["reference"]
    chats = [[{"role": "assistant", "content": text}] for text in references]
    for completions in (references, chats):
        assert qarena.qcb.reward(completions=completions, trainer_state=None, **given) == [1.0] * 15
    assert max(qarena.qcb.reward(completions=[*references[1:], ""], **given)) <= 0.1


def test_a_failing_answer_earns_at_most_a_tenth_whatever_its_semantic_score(verifier):
    item = load_item("design/deutsch_jozsa/n3")
    guess = answer(item, BALANCED)
    assert verifier.verify(item, guess).semantic == 0.5
    rewards = qarena.qcb.reward([guess, broken_answer(item), "no code", []], [item.id] * 4, [0] * 4)
    assert rewards == [0.05, 0.05, 0, 0]


def test_fewer_cx_earn_more_in_the_search_tier():
    item = load_item("search/ground_state/n4/h2")
    short, long = qarena.qcb.reward([item.qasm, item.qasm + "cx q[0], q[1];" * 600], [item.id] * 2, [0] * 2)
    assert short == 1 > long > 0.9


@pytest.mark.slow
def test_an_answer_that_waits_is_stopped_and_the_next_is_graded():
    item = load_item("design/bernstein_vazirani/n2")
    waits = answer(item, "import time\ndef run_and_analyze(circuit, aer_sim):\n    time.sleep(1000)\n")
    reward = qarena.qcb.Reward(jobs=1, seconds=4)
    assert reward.scores([waits], [item.id], [0]) == [None]
    reward._seconds = 600  # so that no load can stop the next one too
    quick = load_item("oracle/grover/n2/w01")
    assert reward([quick.reference], [quick.id], [0]) == [1]
    reward.close()


def test_a_wrong_column_is_an_error_and_no_reward_of_0():
    with pytest.raises(InputError, match="unknown algorithm"):
        qarena.qcb.reward(["text"], ["hard/nothing/n1/0"], [0])
    with pytest.raises(InputError, match="same length"):
        qarena.qcb.reward(["one", "two"], ["hard/sat/n1/0"], [0])


@pytest.mark.slow
def test_inspect_finds_the_task_by_name_and_scores_its_mock_model(tmp_path):
    pytest.importorskip("inspect_ai", reason="needs the extra inspect")
    script = """
import json, qarena
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

right = {problem["prompt"]: problem["reference"] for problem in qarena.qcb.problems("hard", 3, item_seed=7)}

def reply(messages, *_):
    output = ModelOutput.from_content("mockllm", right.get(messages[-1].text, "qubit q;"))
    return output.model_copy(update={"usage": ModelUsage()})

model = get_model("mockllm/model", custom_outputs=reply)
(log,) = eval("qarena/qcb", model=model, task_args={"count": 4, "item_seed": 7}, display="none")
assert log.status == "success", log.error
scores = {sample.id: sample.scores["verifier"].value for sample in log.samples}
print(json.dumps([log.results.scores[0].metrics["accuracy"].value, scores]))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    accuracy, scores = json.loads(result.stdout.splitlines()[-1])
    assert (accuracy, scores["hard/sat/n1/0"], scores["hard/debugging/n4/0"]) == (0.75, "C", "I")
