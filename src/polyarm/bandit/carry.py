"""Carries what a state has learned into one with other arms, more features or more contexts, along declared axes."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.views import CopiesView, class_of, parts, saved_attributes
from polyarm.core.state import ARMS, CONTEXTS, FEATURES, FIXED, POOLED, Copies, State, axes_of

# A `_copy` that is ready to be made.
_Transfer = Callable[[int | None], None]


@dataclass(frozen=True)
class Change:
    """The counts of arms before and after. A `removed` arm's place closes up, and new arms come last."""

    before: int
    after: int
    removed: int | None = None
    more_features: bool = False


def carry(old: Memory[Any], new: Memory[Any], change: Change) -> None:
    """The old state is used up, unless this raises `InputError`, which it does before it changes anything."""
    source, target = old.view(), new.view()
    transfers = list(_transfers(source, target, old.original, [], change))
    if change.removed is not None:
        for part, one_arm in parts(source):
            if not one_arm:
                part.arm_removed(change.removed, change.removed + 1, 1)
    for transfer in transfers:
        transfer(change.removed)
    for part, _ in parts(target) if change.more_features else ():
        part.features_added()


def _transfers(old: State, new: State, original: State, outer: list[str], change: Change) -> Iterator[_Transfer]:
    """`outer` has the words for the axes of the `Copies` that these states stand in."""
    if class_of(old) is not class_of(new):
        if new.wraps:
            yield from _transfers(old, getattr(new, new.wraps), original, outer, change)
        return
    declared, arrays = axes_of(class_of(new)), {}
    for name, target in saved_attributes(new):
        source, first, words = vars(old).get(name), vars(original).get(name), declared.get(name)
        inner = Change(1, 1, None, change.more_features) if words in ([POOLED], [ARMS]) else change
        if isinstance(first, Copies) and isinstance(source, CopiesView) and isinstance(target, CopiesView):
            axes = [*outer, *(words or [FIXED])]
            yield from _transfers(source.together(), target.together(), first.first, axes, inner)
        elif isinstance(source, State) and isinstance(target, State) and isinstance(first, State):
            yield from _transfers(source, target, first, outer, inner)
        elif isinstance(source, np.ndarray) and isinstance(target, np.ndarray):
            if target.ndim > len(outer):
                arrays[name] = source.shape[len(outer) :], target.shape[len(outer) :]
            own = words if words and change.removed is not None else []
            losing = [axis for axis, word in enumerate([*outer, *own]) if word == ARMS]
            yield functools.partial(_copy, source, target, losing, None if name in arrays else first)
    _check(class_of(new), arrays, change)


def _check(cls: type, shapes: dict[str, tuple[tuple[int, ...], tuple[int, ...]]], change: Change) -> None:
    """An array needs no words while it keeps its shape, unless an arm goes: then only its class can know its places."""
    declared = axes_of(cls)
    undeclared = [name for name in shapes if name not in declared]
    if any(change.removed is not None or shapes[name][0] != shapes[name][1] for name in undeclared):
        example = ", ".join(f'"{name}": "{_suggestion(*shapes[name], change)}"' for name in undeclared)
        raise InputError(
            f"{cls.__name__} does not say which axes of its arrays run over arms or features. Add a line to the "
            f'class, with "arms", "features" or "fixed" for each axis, such as: axes = {{{example}}}'
        )
    for name in shapes.keys() & declared.keys():
        (old, new), words = shapes[name], declared[name]
        if not (len(words) == len(old) == len(new) and all(map(_fits, words, old, new, [change] * len(old)))):
            raise InputError(
                f'{cls.__name__}.axes says that {name} is "{" ".join(words)}", but its shape is {old} with '
                f"{change.before:,} arms, and would become {new}. Give each axis one word. An axis of "
                '"arms" has one place for each arm, so two numbers for each are np.zeros((arms, 2)): "arms fixed".'
            )


def _fits(word: str, old: int, new: int, change: Change) -> bool:
    if word == ARMS:
        return (old, new) == (change.before, change.after)
    if word == FEATURES and change.more_features:
        return new >= old
    return new >= old if word == CONTEXTS else new == old and word in (FEATURES, FIXED)


def _suggestion(old: tuple[int, ...], new: tuple[int, ...], change: Change) -> str:
    return " ".join(
        ARMS if was == change.before else FIXED if was == now else FEATURES for was, now in zip(old, new, strict=False)
    )


def _copy(source: NDArray[Any], target: NDArray[Any], losing: list[int], initial: object, removed: int | None) -> None:
    """The `losing` axes lose a removed arm's place. `initial` is what a number was when the old state started."""
    if removed is not None:
        for axis in losing:
            source = np.delete(source, removed, axis)
    corner: Any = (*map(slice, source.shape), ...)
    # A number that never changed was worked out from the problem, such as a count of arms, so the new one is right.
    np.copyto(target[corner], source, "unsafe", where=initial is None or source != initial)
