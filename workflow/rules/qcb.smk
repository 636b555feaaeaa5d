from qarena.config.qcb import SHARD_MINUTES
from qarena.qcb.stamps import shard_stamp

QCB_TABLES = ["qcb_items", "qcb_algorithms"]
QCB_OUTPUTS = [
    *(f"{RESULTS}/tables/{table}.{suffix}" for table in QCB_TABLES for suffix in ("parquet", "csv")),
    f"{RESULTS}/figures/qcb_points.png",
]


rule qcb:
    input:
        QCB_OUTPUTS,


rule qcb_shard:
    output:
        f"{RESULTS}/qcb/shards/shard-{{shard}}.parquet",
    log:
        f"{RESULTS}/logs/qcb/shard-{{shard}}.log",
    wildcard_constraints:
        shard=r"\d{3}",
    conda:
        CONDA
    resources:
        **placement(),
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: SHARD_MINUTES * attempt,
    params:
        settings=settings.qcb.model_dump(mode="json"),
        stamp=lambda wildcards: shard_stamp(settings.qcb),
    script:
        "../scripts/qcb_shard.py"


rule qcb_tables:
    input:
        [f"{RESULTS}/qcb/shards/shard-{shard:03d}.parquet" for shard in range(settings.qcb.shards)],
    output:
        [f"{RESULTS}/tables/{table}.parquet" for table in QCB_TABLES],
        [
            report(
                f"{RESULTS}/tables/{table}.csv",
                caption=f"../report/{table}.rst",
                category="QCircuitBench items",
                labels={"result": table},
            )
            for table in QCB_TABLES
        ],
        report(
            f"{RESULTS}/figures/qcb_points.png",
            caption="../report/qcb_points.rst",
            category="QCircuitBench items",
            labels={"result": "qcb_points"},
        ),
    log:
        f"{RESULTS}/logs/qcb/tables.log",
    localrule: True
    conda:
        CONDA
    params:
        **report_step("list_items"),
        settings=settings.qcb.model_dump(mode="json"),
    script:
        "../scripts/report_step.py"
