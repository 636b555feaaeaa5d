from qarena.analysis.llm.inputs import check_made_with
from qarena.qcb.llm.answer_file import file_attempts
from qarena.qcb.llm.attempts import read_attempts
from qarena.qcb.llm.grade import grade, write_graded
from qarena.qcb.verifier import Verifier
from qarena.workflow.jobs import recorded

params = snakemake.params
with recorded(snakemake), Verifier(allow_unconfined=params.allow_unconfined) as verifier:
    check_made_with(snakemake.input.replies, params.made_with)
    attempts = [attempt for path in snakemake.input.replies for attempt in read_attempts(path)]
    attempts += [
        attempt for path in snakemake.input.answers for attempt in file_attempts(path, params.item_seed)
    ]
    graded = grade(attempts, verifier, snakemake.wildcards.name)
    write_graded(graded, snakemake.output[0], params.config_hash)
