import pytest

from qarena.errors import InputError
from qarena.workflow.experiment import Experiment


def experiment(config_of, agents, settings):
    return Experiment.parse(config_of(agents=agents, agent_settings=settings, tasks=["ghz3"], seeds=[0]))


def test_variants_inherit_and_sweeps_multiply(config_of):
    settings = {
        "ppo": {"clip": 0.1},
        "wide": {"base": "ppo", "width": [256, 512], "epochs": [1, 2]},
        "narrow": {"base": "wide", "width": 8},
        "cool": {"base": "anneal", "hot": 0.5},
    }
    parsed = experiment(config_of, ["ppo", "wide", "narrow", "cool"], settings)
    runs = {key[2]: parsed.run(*key) for key in parsed.runs}
    assert len(runs) == 1 + 4 + 2 + 1
    assert {"clip": 0.1, "width": 512, "epochs": 1}.items() <= runs[
        "wide+width=512+epochs=1"
    ].agent_settings.items()
    assert runs["narrow+epochs=2"].agent_settings["width"] == 8
    assert (runs["narrow+epochs=2"].code_hash, runs["ppo"].base) == (runs["ppo"].code_hash, None)
    assert (parsed.gpus("cool"), parsed.gpus("narrow+epochs=2")) == (0, 1)
    again = Experiment.parse(parsed.resolved())
    assert [again.run(*key).config_hash for key in again.runs] == [run.config_hash for run in runs.values()]


def test_a_users_agent_keeps_its_lists_and_its_base_and_sweeps_under_a_key(config_of):
    name = "qarena.agents.ppo:PPOAgent"
    parsed = experiment(config_of, [name], {name: {"sizes": [1, 2], "base": 3, "sweep": {"width": [8, 16]}}})
    assert [parsed.run(*key).agent_settings for key in parsed.runs] == [
        {"sizes": [1, 2], "base": 3, "width": w} for w in (8, 16)
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"v": {"base": "pp0"}}, "v: unknown base 'pp0'; the nearest is 'ppo'"),
        ({"v": {"base": "w"}, "w": {"base": "v"}}, "leads back"),
        ({"v": {"base": "ppo", "widht": 3}}, "agent_settings.v: unknown key 'widht'"),
        ({"v": {"base": "ppo", "width": []}}, "different values"),
        ({"v": {"base": "ppo", "width": [8, -1]}}, "width: must be greater than 0"),
        ({"v": {"base": "ppo"}, "dqn": {"base": "ppo"}}, "a new name"),
        ({"v": {"width": 3}}, "unknown agent 'v'"),
        ({"v": {"base": "ppo", "width": 10**7}}, "width 10000000 with 2 layers cannot fit"),
        ({"v": {"base": "a3c", "workers": 10**6}}, "workers 1000000 cannot fit"),
    ],
    ids=str,
)
def test_a_bad_variant_is_refused_by_name(config_of, settings, message):
    with pytest.raises(InputError, match=message):
        experiment(config_of, ["v"], settings)
