from pathlib import Path

from qarena.workflow.gpus import one_gpu
from qarena.workflow.job_server import hand_over
from qarena.workflow.jobs import collect_garbage_at_exit, exit_without_teardown, logged

hand_over()
with logged(snakemake.log[0]), one_gpu(snakemake.resources.gpu_slots):
    from qarena.config.run import RunSettings, hamiltonian_stamp
    from qarena.runs.progress import ProgressLog
    from qarena.runs.search import load_task, run_search
    from qarena.storage.recorder import RECORDER
    from qarena.storage.stamps import check_stamp

    run = RunSettings.model_validate_json(snakemake.params.settings)
    if not run.is_built_in:
        RECORDER.start(*run.own_parts)
        collect_garbage_at_exit()
    for file in snakemake.input:
        check_stamp(file, hamiltonian_stamp(run.task_settings))
    run_search(
        run,
        load_task(run, *snakemake.input),
        Path(snakemake.output.summary).parent,
        device=snakemake.resources.device,
        checkpoint_seconds=float(snakemake.resources.checkpoint_seconds),
        report=ProgressLog(run),
        keep_checkpoint=bool(snakemake.resources.keep_checkpoint),
        curves=True,
    )
if run.is_built_in:
    exit_without_teardown()
