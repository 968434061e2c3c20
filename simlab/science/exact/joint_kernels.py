"""One bin's step in the recursion for the joint law."""

from simlab.science.numerics.arrays import Floats, Ints, kernel


@kernel
def advance(law: Floats, moves: Ints, chances: Floats, targets: Ints, out: Floats) -> None:
    """Add to `out` the law after one more bin; both are (state, mistakes, true error).

    A move is a row (state before, state after, points used before, mistakes added, label).
    `targets` is (2, true errors): where each true error goes under either label.
    """
    for move in range(len(moves)):
        before, after, used, added, label = moves[move]
        target, chance = targets[label], chances[move]
        for mistakes in range(used + 1):
            source, sink = law[before, mistakes], out[after, mistakes + added]
            for j in range(len(source)):
                sink[target[j]] += chance * source[j]
