"""Whether the results of a job of the workflow are those that it would make today.

A rule with the param `stamp` makes a costly result, whose first file holds its stamp. A rule with the param
`code` makes something from other files, and a record of its params, inputs and outputs lies in stamps/.
Neither rests on Snakemake's records or on file times, which a clone or a copy lacks.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

from qarena.storage.atomic import write_text
from qarena.storage.stamps import changed_reads, digest, has_stamp

RECORD_VERSION = 1


class Step(NamedTuple):
    params: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]

    @classmethod
    def of(cls, job: Any) -> Self:
        """From Snakemake's job, or from the object that it gives a script."""
        return cls(dict(job.params.items()), list(map(Path, job.input)), list(map(Path, job.output)))

    @property
    def is_stamped(self) -> bool:
        """A rule of the user's is not, and Snakemake alone judges it."""
        return "stamp" in self.params or "code" in self.params

    @property
    def is_run(self) -> bool:
        """Whether it trains, and so fills a folder of its own."""
        return "stamp" in self.params and "progress" in self.params

    @property
    def is_costly(self) -> bool:
        """Whether it trains, or asks or scores a model."""
        return "progress" in self.params or self.outputs[0].parent == self._root / "llm/graded"

    @property
    def can_be_kept(self) -> bool:
        """Whether its first output holds the hash of its settings, which `--touch` checks."""
        return "stamp" in self.params or "job" in self.params

    def changed_reads(self) -> list[str]:
        """What a user's code read for the results, and would now read otherwise."""
        return changed_reads(self.outputs[0]) if self.is_run else []

    def has_same_files(self) -> bool:
        """Whether the inputs and outputs are those of the record, whatever the params were."""
        stored = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        present = json.loads(self._record(self.sources()))
        return all(stored.get(key) == present[key] for key in ("inputs", "outputs"))

    def is_current(self) -> bool:
        """Whether the outputs are there, and were made from what the job would use now."""
        if "stamp" in self.params:
            return all(map(Path.exists, self.outputs)) and has_stamp(self.outputs[0], self.params["stamp"])
        return self._file.exists() and self._file.read_bytes() == self._record(self.sources()).encode()

    def sources(self) -> dict[str, Any]:
        """What the job makes its results from, as it is now."""
        return {"params": self.params, "inputs": self._digests(self.inputs)}

    def write_record(self, sources: dict[str, Any]) -> None:
        """Store that the outputs, as they are now, were made from `sources`."""
        write_text(self._file, self._record(sources))

    @property
    def _root(self) -> Path:
        return Path(*self.outputs[0].parts[:2])

    @property
    def _file(self) -> Path:
        return self._root / "stamps" / f"{self.outputs[0].relative_to(self._root)}.json"

    def _record(self, sources: dict[str, Any]) -> str:
        record = {"format_version": RECORD_VERSION, **sources, "outputs": self._digests(self.outputs)}
        return json.dumps(record, indent=1, sort_keys=True) + "\n"

    def _digests(self, files: list[Path]) -> dict[str, str]:
        return {str(file).removeprefix(f"{self._root}/"): digest(file) for file in files}
