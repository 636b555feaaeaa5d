"""Chemistry, QCircuitBench and language models."""

import pandas as pd
from cells import Rows, published

ERRORS = {
    "h2": "Final bond from the minimum, Å",
    "lih": "Final bond from the minimum, Å",
    "water": "Final energy above the minimum, mHa",
    "builder": "Binding short of H2's, mHa",
    "builder_lithium": "Binding short of LiH's, mHa",
    "reaction": "Path's top above the H3 saddle, mHa",
    "curriculum": "Final energy above the minimum, mHa",
}
QUOTED = {
    "energy_gradient": (["71%, 0.258", "85%, 0.105", "88%, 0.072", "94%, 0.048"], 1.4),
    "exploration": (["29%, 0.858", "44%, 0.615", "74%, 0.488", "35%, 0.615"], 2.8),
}
"""From "Quantum Environment Is All You Need": the quartiles, and the final bond."""
QUARTILES = ("Best point: Q1", "Q2", "Q3", "Q4")
FINAL_BOND = "Final bond after training: the seeds' range"


def chemistry() -> Rows:
    table = published("chemistry").query("experiment in @ERRORS")
    for (experiment, molecule), rows in table.groupby(["experiment", "molecule"], sort=False):
        scale = 1e3 if rows["unit"].iloc[0] == "hartree" else 1
        ppo, random = (rows[rows["agent"] == agent] for agent in ("ppo", "random"))
        yield {
            "Experiment": f"`{experiment}`" + f", {molecule}" * (experiment == "curriculum"),
            "Error": ERRORS[experiment],
            "Seeds that succeed": ppo["success"].sum(),
            "Worst episode": f"{scale * ppo['worst_error'].max():.3f}",
            "Mean": f"{scale * ppo['error'].mean():.3f}",
            "Random policy's mean": f"{scale * random['error'].mean():.3g}",
        }


def quartiles() -> Rows:
    table, finals = (
        published(name).query("experiment == 'paper'") for name in ("chemistry_quartiles", "chemistry")
    )
    for name, rows in table.groupby(table["reward"].fillna(table["agent"]), sort=False):
        means = rows.groupby("quartile").mean(numeric_only=True)
        best = [f"{row.best_near:.0%}, {row.best_error:.3f}" for row in means.itertuples()]
        final = [f"{row.final_near:.0%}, {row.final_error:.2f}" for row in means.itertuples()]
        shares = rows.pivot(index="seed", columns="quartile", values="best_near")
        bonds = finals.loc[finals["reward"].fillna(finals["agent"]) == name, "value"]
        yield {
            "Reward or control": f"`{name}`",
            **dict(zip(QUARTILES, best, strict=True)),
            "Seeds whose share rose": (shares[4] > shares[1]).sum(),
            "Final point: Q1": final[0],
            "Final point: Q4": final[-1],
            FINAL_BOND: f"{bonds.min():.2f} to {bonds.max():.2f}",
        }
        if name in QUOTED:
            cells, bond = QUOTED[name]
            quoted = dict(zip(QUARTILES, cells, strict=True))
            yield {"Reward or control": "quoted from the paper", **quoted, FINAL_BOND: bond}


def qcb_counts() -> Rows:
    table = published("qcb_algorithms")
    headings = {
        "items": "Items",
        "distinct_items": "Distinct items",
        "points": "Points",
        "distinct_points": "Distinct points",
        "empty_passes": "Passed by an empty circuit",
        "references_passed": "References that pass",
    }
    for suite, rows in [*table.groupby("suite"), ("all", table)]:
        yield {"Suite": suite.capitalize()} | {
            head: f"{rows[name].sum():,}" for name, head in headings.items()
        }


def small_model() -> Rows:
    def mean(row: pd.Series, name: str, form: str) -> str:
        error = f" ± {row[f'{name}_se']:{form}}" if row[f"{name}_se"] > 0 else ""
        return "" if pd.isna(row[name]) else f"{row[name]:{form}}{error}"

    for _, row in published("llm_scores").query("kind != 'control'").sort_values("shots").iterrows():
        yield {
            "Model": "LoRA" if row["kind"] == "tuned" else "base",
            "Shots": row["shots"],
            "Held-out byte perplexity": mean(row, "byte_perplexity", ".3f"),
            "Scored": row["scored"],
            "Cut off": row["truncated"],
            "QASM syntax": mean(row, "qasm_syntax", ".2f"),
            "Semantic": mean(row, "semantic", ".2f"),
            "Signed score": mean(row, "signed_score", ".2f"),
            "BLEU": mean(row, "bleu", ".1f"),
        }
