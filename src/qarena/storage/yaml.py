"""Users' YAML files, in which a key that is given twice is an error and not the last of its values."""

from pathlib import Path
from typing import Any

import yaml

from qarena.errors import InputError
from qarena.storage.text import read_text


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # This comes before `<<` is merged in, whose keys a mapping may give again.
        mapping = super().compose_mapping_node(anchor)
        lines: dict[Any, int] = {}
        for node, _ in mapping.value:
            if isinstance(node, yaml.ScalarNode) and node.value != "<<":
                key, line = self.construct_object(node), node.start_mark.line + 1
                if key in lines:
                    raise InputError(f"line {line}: {key!r} is given on line {lines[key]} too; keep one")
                lines[key] = line
        return mapping


def read_yaml(path: str | Path) -> Any:
    """The contents of a YAML or JSON file."""
    text = read_text(path)
    try:
        # JSON is YAML, but for its tabs.
        return yaml.load(text.expandtabs() if Path(path).suffix == ".json" else text, _Loader)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not YAML ({' '.join(str(error).split())})") from None
