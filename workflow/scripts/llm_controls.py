import pandas as pd

from qarena.config.llm import CONTROLS, ItemSettings
from qarena.fingerprint import settings_hash
from qarena.jobs import logged
from qarena.qcb.llm.attempts import control_attempts
from qarena.qcb.llm.grade import grade
from qarena.qcb.llm.prompts import choose_items
from qarena.qcb.verifier import Verifier
from qarena.storage.parquet import write_table

params = snakemake.params
with logged(snakemake.log[0]), Verifier(allow_unconfined=params.allow_unconfined) as verifier:
    items = choose_items(ItemSettings.parse(params.chosen))
    graded = pd.concat(grade(control_attempts(control, items), verifier, control) for control in CONTROLS)
    write_table(graded, snakemake.output[0], metadata={"config_hash": settings_hash(params.chosen)})
