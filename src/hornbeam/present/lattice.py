"""A picture of a version space, as a lattice from S to G."""

from typing import Any

from hornbeam.errors import HornbeamError, TooLargeError
from hornbeam.model.concepts.constraints import Conjunct, is_within
from hornbeam.model.concepts.notation import heading, notation
from hornbeam.model.file import model_of
from hornbeam.model.version_space import VersionSpace
from hornbeam.present.lettering import room_for
from hornbeam.present.rendering import render

MOST_MEMBERS = 64

_TOP, _RISE, _MARGIN = 60, 76, 16


def lattice_svg(model: Any) -> str:
    """Every member, from S at the top to G, with a line to each that is a step more general."""
    space = model_of(model)
    if not isinstance(space, VersionSpace):
        raise HornbeamError(f"only a version space has a lattice, not a {space.learner} model")
    members = space.first_members(MOST_MEMBERS + 1)
    if len(members) > MOST_MEMBERS:
        raise TooLargeError(f"a lattice is drawn for up to {MOST_MEMBERS} hypotheses: add rows")
    steps, layers = _order(members)
    tags = [
        "S" * (at == 0) + "G" * all(low != at for low, _ in steps) for at in range(len(members))
    ]
    texts = [
        f"{' = '.join(tag)}{': ' * bool(tag)}{notation(space.schema, member)}"
        for tag, member in zip(tags, members, strict=True)
    ]
    names, wide = heading(space.schema), room_for(texts)
    width = max(max(map(len, layers)) * (wide + _MARGIN), room_for([names])) + _MARGIN
    places = {
        at: (width / 2 + (place - (len(layer) - 1) / 2) * (wide + _MARGIN), _TOP + depth * _RISE)
        for depth, layer in enumerate(layers)
        for place, at in enumerate(layer)
    }
    return render(
        "lattice.svg",
        width=width,
        height=_MARGIN + len(layers) * _RISE,
        wide=wide,
        heading=names,
        steps=[(places[low], places[high]) for low, high in steps],
        members=[(place, tags[at], texts[at]) for at, place in places.items()],
    )


def _order(members: list[Conjunct]) -> tuple[list[tuple[int, int]], list[list[int]]]:
    """The pairs with no member between them, and the members by their longest way from S."""
    below = [
        {at for at, other in enumerate(members) if other != one and is_within(other, one)}
        for one in members
    ]
    steps, depths = [], dict[int, int]()
    for at in sorted(range(len(members)), key=lambda at: len(below[at])):
        steps += [(low, at) for low in below[at].difference(*(below[low] for low in below[at]))]
        depths[at] = max((depths[low] + 1 for low in below[at]), default=0)
    layers = range(max(depths.values()) + 1)
    return steps, [[at for at in sorted(depths) if depths[at] == depth] for depth in layers]
