import subprocess

from qarena.config.hardware import BACKEND_NOISE
from qarena.workflow.gpus import share_gpus
from qarena.workflow.job_server import start_server
from qarena.workflow.preflight import check_before_training, unmatched_notice
from qarena.workflow.scheduling import supervise
from qarena.workflow.steps import Step


def backend_has_changed(job):
    if job.wildcards.get("noise") != BACKEND_NOISE:
        return False
    from qarena.runs.stored import met_other_noise

    return met_other_noise(Path(job.output.summary))


def check_own_parts():
    if "search" in settings.suites and not settings.allow_missing:
        try:
            check_before_training(settings)
        except QarenaError as error:
            raise QarenaError(f"error in the config: {error}") from None


def limit_jobs_by_gpu():
    try:
        if count := share_gpus(settings.cluster.jobs_per_gpu):
            workflow.register_resource("gpu_slots", count * settings.cluster.jobs_per_gpu)
    except QarenaError as error:
        if settings.device == "cuda":
            raise QarenaError(f"device: cuda, and {error}") from None
        logger.warning(f"The networks train on the CPU: {error}")


def prepare_training():
    """Compile once, so that parallel jobs do not all do so. On one machine, import once too."""
    if sys.platform == "linux" and workflow.local_exec and not workflow.deployment_settings.deployment_method:
        start_server()
    elif "search" in settings.suites:
        subprocess.run([sys.executable, "-m", "qarena.runs.warm"], check=False)


def prepare(jobs):
    if workflow.local_exec and any(job.resources.get("gpu_slots") for job in jobs):
        limit_jobs_by_gpu()
    if notice := unmatched_notice(settings):
        logger.warning(notice)
    if any(Step.of(job).is_run for job in jobs):
        prepare_training()


supervise(Path(RESULTS), check=check_own_parts, prepare=prepare, has_other_reason=backend_has_changed)
