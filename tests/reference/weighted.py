"""Draws in proportion to weight."""

import bisect
import itertools
import math


def with_replacement(random, weights, k):
    sums = list(itertools.accumulate(weights))
    drawn = [bisect.bisect_right(sums, random.unit(j) * sums[-1]) for j in range(k)]
    if k > 256 and len(weights) > 4096:
        drawn.sort()
        for j in range(k):
            place = random.below(k + j, j + 1)
            drawn[j], drawn[place] = drawn[place], drawn[j]
    return drawn


def without_replacement(bits, weights, k):
    """The first k to finish a race, given each runner's 64 random bits."""

    def finish(j):
        return -math.log1p(-((bits[j] >> 12) + 0.5) / 2**52) / weights[j]

    return sorted((j for j, weight in enumerate(weights) if weight), key=finish)[:k]


def thresholds(weights):
    sums = list(itertools.accumulate(weights))
    return [int(part / sums[-1] * (2**32 - 1)) if part else 0 for part in sums]


def from_table(random, table, nth):
    return bisect.bisect_right(table, random.below(nth, 2**32 - 1))
