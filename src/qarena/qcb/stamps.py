"""What items and scores are made from. Light enough for the Snakefile."""

from qarena.config.qcb import QcbSettings
from qarena.storage.hashes import code_hash, settings_hash
from qarena.storage.stamps import Stamp

SANDBOX_CODE = "qarena.qcb.sandbox.server.main"
"""It runs in a process of its own, so no import leads to it."""


def shard_stamp(settings: QcbSettings) -> Stamp:
    """What each shard of these items is made from today."""
    code = code_hash("qarena.qcb.dataset.write_shard", SANDBOX_CODE)
    return Stamp(settings_hash(settings.model_dump(mode="json")), code)


def grading_code() -> str:
    """The hash of the code that scores a model's answers."""
    return code_hash("qarena.qcb.llm.grade.grade", "qarena.qcb.verifier.Verifier", SANDBOX_CODE)
