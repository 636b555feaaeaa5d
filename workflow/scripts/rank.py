from pathlib import Path

from qarena.analysis.search.tables import write_rankings
from qarena.config.ranking import RankingSettings
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    write_rankings(Path(snakemake.params.root), RankingSettings.parse(snakemake.params.ranking))
