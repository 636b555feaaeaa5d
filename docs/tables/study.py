"""The reference study."""

from cells import Rows, published


def tuning() -> Rows:
    means = published("tuning").groupby("agent", sort=False)[["anytime", "policy"]].mean().mean(axis=1)
    for agent, own in means.groupby(lambda name: name.partition("+")[0], sort=False):
        yield {
            "Agent": f"`{agent}`",
            "Chosen": ", ".join(f"`{setting}`" for setting in own.idxmax().split("+")[1:]),
            "Its quality": f"{own.max():.2f}",
            "The worst setting's": f"{own.min():.2f}",
        }
