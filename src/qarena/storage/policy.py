"""The file in which a finished run keeps its policy. It has a checkpoint's format."""

from pathlib import Path
from typing import Any

from qarena.errors import InputError
from qarena.storage.checkpoint import UnusableCheckpoint, read_checkpoint, save_checkpoint

POLICY_NAME = "policy.npz"
_MARK = "policy"


def write_policy(path: Path, suite: str, contents: dict[str, Any]) -> None:
    save_checkpoint(path, {"suite": suite} | contents, config_hash=_MARK)


def read_policy(place: str | Path) -> tuple[Path, dict[str, Any]]:
    """The file and its contents, given the file or its run's folder."""
    file = Path(place) / POLICY_NAME if Path(place).is_dir() else Path(place)
    if not file.is_file():
        raise InputError(
            f"{file}: no such file; a learner keeps its policy when its run finishes, and a control has none"
        )
    try:
        checkpoint = read_checkpoint(file)
    except UnusableCheckpoint as error:
        raise InputError(f"{file}: holds no policy that can be read; it {error}") from None
    if checkpoint.config_hash != _MARK:
        raise InputError(f"{file}: is a checkpoint and not a policy; give the run's folder")
    return file, checkpoint.state
