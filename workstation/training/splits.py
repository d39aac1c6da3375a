"""Folds that keep each patient on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

FOLDS = 5


def deal(
    groups: Sequence[Hashable], labels: Sequence[Hashable], folds: int = FOLDS, seed: int = 0
) -> list[int]:
    """A fold for each item: groups stay whole, and each label is spread evenly."""
    members = defaultdict(list)
    for group, label in zip(groups, labels, strict=True):
        members[group].append(label)
    order = list(members)
    random.Random(seed).shuffle(order)
    held: list[Counter[Hashable]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for group in sorted(order, key=lambda group: -len(members[group])):
        label = Counter(members[group]).most_common(1)[0][0]
        fold_of[group] = min((count[label], count.total(), i) for i, count in enumerate(held))[2]
        held[fold_of[group]].update(members[group])
    return [fold_of[group] for group in groups]


def validation_part(
    groups: Sequence[Hashable], labels: Sequence[Hashable], seed: int
) -> np.ndarray:
    """A mask of about a quarter of the groups, which never takes all that a label has."""
    chosen = np.array(deal(groups, labels, 4, seed)) == 1
    left = {label for label, taken in zip(labels, chosen, strict=True) if not taken}
    needed = {group for group, label in zip(groups, labels, strict=True) if label not in left}
    return chosen & [group not in needed for group in groups]
