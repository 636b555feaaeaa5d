import json

import yaml

from qarena.jobs import recorded
from qarena.provenance import provenance
from qarena.storage.atomic import write_text

with recorded(snakemake):
    write_text(snakemake.output.config, yaml.safe_dump(snakemake.params.config, sort_keys=False))
    write_text(snakemake.output.facts, json.dumps(provenance(every_package=True), indent=2) + "\n")
