"""The study of unseen problems."""

from cells import Rows, published, with_interval

from qarena.config.agents import CONTROLS


def families() -> Rows:
    runs, leads = published("families/runs"), published("families/family_leads")
    controls = runs.loc[runs["base"].isin(CONTROLS), "agent"].unique()
    for task, rows in published("families/families").query("episodes > 0").groupby("task", sort=False):
        is_control = rows["agent"].isin(controls)
        best = rows[is_control].sort_values("quality").groupby("episodes").last()
        lead = leads[(leads["task"] == task) & (leads["control_episodes"] == 10)].nsmallest(1, "lead").iloc[0]
        yield {
            "Family": f"`{task}`",
            "The policy's 1, 10, 100 episodes": ", ".join(map("{:.2f}".format, rows["quality"][~is_control])),
            **{
                f"The best control's {row.Index}": f"{row.quality:.2f}, `{row.agent}`"
                for row in best.itertuples()
            },
            "The policy's 1 less the best 10": with_interval(lead["lead"], lead["low"], lead["high"], "+.3f"),
        }
