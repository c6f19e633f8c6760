"""Argument checks whose errors name the argument."""

import math
from numbers import Real


def real_number(
    name: str,
    value: object,
    *,
    at_least: float = -math.inf,
    above: float = -math.inf,
    at_most: float = math.inf,
    below: float = math.inf,
) -> float:
    """Return ``value`` as a finite float within the given limits."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    number = float(value)
    for wording, limit, met in [
        ("at least", at_least, number >= at_least),
        ("above", above, number > above),
        ("at most", at_most, number <= at_most),
        ("below", below, number < below),
    ]:
        if not met:
            raise ValueError(f"{name} must be {wording} {limit:g}, not {value}")
    return number


def whole_number(name: str, value: object, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """Return ``value`` as an int; whole floats such as ``1e6`` are accepted."""
    if not real_number(name, value, at_least=at_least, at_most=at_most).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value)  # type: ignore[call-overload]
