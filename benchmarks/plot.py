"""Draw accuracy against size."""

from pathlib import Path

Point = tuple[float, float]  # conditions and accuracy
COLOURS = {"BCT": "#D55E00", "own": "#0072B2", "peer": "#666666"}


def plot_summaries(
    own: dict[str, Point], peers: dict[str, Point], curves: dict[str, list[Point]], path: Path
) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for group, points, marker in (("own", own, "o"), ("peer", peers, "s")):
        for name, (size, accuracy) in points.items():
            colour, place = COLOURS.get(name, COLOURS[group]), (size, 100 * accuracy)
            axes.plot(*place, marker, color=colour)
            offset = (-5, -11) if group == "peer" else (7, -2) if "," in name else (3, 5)
            side = "right" if group == "peer" else "left"
            axes.annotate(name, place, offset, textcoords="offset points", color=colour, ha=side)
    for name, points in curves.items():
        sizes, accuracies = zip(*points, strict=True)
        colour, label = COLOURS.get(name, COLOURS["own"]), f"{name} on a budget of 5, 10 and 20"
        axes.plot(sizes, [100 * each for each in accuracies], ".:", color=colour, label=label)
    axes.set(xscale="log", xlabel="Conditions (geometric mean)", ylabel="Mean accuracy (%)")
    axes.set_xticks([5, 10, 20, 50, 100], ["5", "10", "20", "50", "100"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "hornbeam"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
