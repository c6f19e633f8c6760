"""Timing rivals side by side. ``make bench`` runs every ``bench_*.py`` in this folder."""

import statistics
import time
import tracemalloc
from dataclasses import dataclass

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Spread:
    """Repeated measurements; prints as the median with the range."""

    samples: tuple
    unit: str = " s"

    @property
    def median(self):
        return statistics.median(self.samples)

    def over(self, other):
        """This time divided by another, round by round."""
        pairs = zip(self.samples, other.samples, strict=True)
        return Spread(tuple(mine / theirs for mine, theirs in pairs), "×")

    def __str__(self):
        middle, low, high = (
            f"{x:.0f}" if x >= 100 else f"{x:.3g}"
            for x in (self.median, min(self.samples), max(self.samples))
        )
        return f"{middle}{self.unit} ({low}–{high})"


def race(rivals, *, rounds=3, warm_up=False):
    """Time each named callable on one thread; return ``{name: Spread}`` and their last results.

    Rivals take turns within a round, so that a slow spell of the machine hits them all.
    """
    seconds, results = {name: [] for name in rivals}, {}
    with threadpool_limits(1):
        for _ in range(rounds + warm_up):
            for name, work in rivals.items():
                start = time.process_time()
                results[name] = work()
                seconds[name].append(time.process_time() - start)
    return {name: Spread(tuple(times[warm_up:])) for name, times in seconds.items()}, results


def peak_megabytes(work):
    """The most memory that Python and NumPy held at once during the call."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def against_target(met):
    return "met" if met else "**missed**"


def print_table(title, rows):
    """Print a list of dictionaries as a Markdown table."""
    print(f"\n## {title}\n")
    for cells in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
