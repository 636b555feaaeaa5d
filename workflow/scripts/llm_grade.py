from qarena.analysis.llm.inputs import check_made_with
from qarena.jobs import logged
from qarena.qcb.llm.answer_file import file_attempts
from qarena.qcb.llm.attempts import read_attempts
from qarena.qcb.llm.grade import grade
from qarena.qcb.verifier import Verifier
from qarena.storage.parquet import write_table

params = snakemake.params
with logged(snakemake.log[0]), Verifier(allow_unconfined=params.allow_unconfined) as verifier:
    check_made_with(snakemake.input.replies, params.made_with)
    attempts = [attempt for path in snakemake.input.replies for attempt in read_attempts(path)]
    attempts += [attempt for path in snakemake.input.answers for attempt in file_attempts(path)]
    graded = grade(attempts, verifier, snakemake.wildcards.name)
    write_table(graded, snakemake.output[0], metadata={"config_hash": params.config_hash})
