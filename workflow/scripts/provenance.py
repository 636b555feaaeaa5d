import json

import yaml

from qarena.storage.atomic import write_text
from qarena.storage.provenance import provenance
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_text(snakemake.output.config, yaml.safe_dump(snakemake.params.config, sort_keys=False))
    write_text(snakemake.output.facts, json.dumps(provenance(every_package=True), indent=2) + "\n")
