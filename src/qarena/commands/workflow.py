"""`qarena run`, `init` and `schema`: the workflow, from an installed package."""

import json
import os
import sys
from pathlib import Path

import typer

from qarena.config.studies import pipeline_folder
from qarena.errors import InputError
from qarena.storage.atomic import write_text
from qarena.workflow.jobs import PROGRESS_BAR

app = typer.Typer()


def packaged_files() -> dict[str, Path]:
    """The packaged configs and the profile, by names that hold unless this folder has its own."""
    home = pipeline_folder()
    packaged = {"slurm": home / "profiles/slurm", "profiles/slurm": home / "profiles/slurm"}
    for file in (home / "config").glob("*.yaml"):
        packaged |= dict.fromkeys((file.name, f"config/{file.name}"), file)
    return packaged


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}
)
def run(context: typer.Context) -> None:
    """Run the workflow in the current folder. The arguments are Snakemake's."""
    home, packaged = pipeline_folder(), packaged_files()
    arguments, option = [], ""
    for argument in context.args:
        prefix, equals, value = argument.rpartition("=")
        option = argument.partition("=")[0] if argument.startswith("-") else option
        takes_a_file = option in ("--profile", "--configfile", "--configfiles")
        found = packaged.get(value) if takes_a_file and not Path(value).exists() else None
        arguments.append(f"{prefix}{equals}{found or value}")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if {"--verbose", "--quiet", "-q", "--printshellcmds", "-p"}.isdisjoint(arguments):
        os.environ[PROGRESS_BAR] = "1"
    os.execv(
        sys.executable,
        [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(home / "Snakefile")],
    )


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    from qarena.workflow.experiment import Experiment

    print(json.dumps(Experiment.model_json_schema(), indent=1))


@app.command()
def init() -> None:
    """Write editable configs to config/ in the current folder. `qarena run` reads config/config.yaml."""
    files = {Path("config", file.name): file for file in sorted((pipeline_folder() / "config").iterdir())}
    if Path("config/config.yaml").exists():
        raise InputError(
            "config/config.yaml exists already, and nothing was written; edit it, or move it away"
        )
    for target, source in files.items():
        if not target.exists():
            write_text(target, source.read_text(encoding="utf-8"))
    print("Wrote config/config.yaml. Edit it, then start `qarena run`; config/README.md lists the keys.")
