import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The workflow's tests are long and mostly wait, so they start first."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(autouse=True)
def subnormal_numbers():
    """A learner sets the processor to flush them to zero, and Hypothesis then refuses to draw floats."""
    yield
    if "torch" in sys.modules:
        sys.modules["torch"].set_flush_denormal(False)


@pytest.fixture(scope="session")
def shared_data():
    """The papers' published data, which is not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the papers' data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def config_of():
    """The default config with one of config/'s files, and then `changes`, merged in as Snakemake does it."""
    import yaml
    from snakemake.utils import update_config

    def merged(name="config", /, **changes):
        config = {}
        for file in ("config", name):
            update_config(
                config, yaml.safe_load((Path(__file__).parents[1] / f"config/{file}.yaml").read_text())
            )
        update_config(config, changes)
        return config

    return merged
