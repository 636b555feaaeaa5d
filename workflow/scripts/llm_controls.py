import pandas as pd

from qarena.config.llm import CONTROLS, ItemSettings
from qarena.qcb.llm.attempts import control_attempts
from qarena.qcb.llm.grade import grade, write_graded
from qarena.qcb.llm.prompts import choose_items
from qarena.qcb.verifier import Verifier
from qarena.storage.hashes import settings_hash
from qarena.workflow.jobs import recorded

params = snakemake.params
# The controls are this package's own code, so they may run where nothing can be confined.
with recorded(snakemake), Verifier(allow_unconfined=True) as verifier:
    items = choose_items(ItemSettings.parse(params.chosen))
    graded = pd.concat(grade(control_attempts(control, items), verifier, control) for control in CONTROLS)
    write_graded(graded, snakemake.output[0], settings_hash(params.chosen))
