from qarena.config.qcb import QcbSettings
from qarena.jobs import logged
from qarena.qcb.dataset import write_shard

with logged(snakemake.log[0]):
    settings = QcbSettings.parse(snakemake.params.settings)
    write_shard(settings, int(snakemake.wildcards.shard), snakemake.output[0])
