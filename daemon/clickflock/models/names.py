"""Names clusters by what sets them apart from the whole site: "pricing → signup"."""

import re
from collections.abc import Collection, Sequence
from itertools import count, groupby

import numpy as np

from clickflock.compiled import Floats
from clickflock.models.profiles import Profile
from clickflock.site.categories import OTHER

_LONGEST_LABEL = 26
_FILLER = re.compile(r"(index|default)\.\w+|\*|:\w+", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(s?html?|php|aspx?|jsp)$", re.IGNORECASE)
_VAGUE = re.compile(r"html?|www|pages?|[\W\d_]*\w{0,2}[\W\d_]*", re.IGNORECASE)
_COMMON = 0.35
"""The share of a cluster's sessions that must view a category for the cluster to be named after it."""


def generated(
    profiles: Sequence[Profile],
    categories: Sequence[str],
    earlier: Sequence[str | None],
    taken: Collection[str],
) -> list[str]:
    """A distinct name for each cluster, and none of `taken`. An earlier name stays while it is still apt."""
    labels, sizes = short_labels(categories), np.array([profile.sessions for profile in profiles])
    site = (np.array([profile.viewed for profile in profiles]) * sizes[:, None]).sum(0) / max(sizes.sum(), 1)
    options = [_options(profile, site, labels, categories) for profile in profiles]
    names, used = [""] * len(profiles), set(taken)
    apt = [old in choices[:3] for old, choices in zip(earlier, options, strict=True)]
    for k in sorted(range(len(profiles)), key=lambda k: (not apt[k], -sizes[k])):
        choices = [earlier[k] or "", *options[k]] if apt[k] else options[k]
        numbered = (f"{options[k][0]} ({number})" for number in count(2))
        names[k] = next((name for name in choices if name not in used), None) or next(
            name for name in numbered if name not in used
        )
        used.add(names[k])
    return names


def _options(profile: Profile, site: Floats, labels: list[str], categories: Sequence[str]) -> list[str]:
    """True names for a cluster, the best first."""
    if not profile.sessions:
        return ["no recent visits"]
    if profile.title:
        return [profile.title]
    viewed, entry = profile.viewed, int(profile.entered.argmax())
    telling = viewed**2 * np.log(1.2 * (viewed + 1e-3) / (site + 1e-3))
    order = [c for c in np.lexsort((-telling, viewed < _COMMON)).tolist() if viewed[c] > 0]
    if telling[order[0]] <= 0:
        order.sort(key=lambda c: -viewed[c])
    top, *others = _once_each(order, labels)[:3]
    main = labels[top]
    if viewed[top] < _COMMON:
        options = [main := "mixed: " + ", ".join(labels[c] for c in [top, *others[:1]])]
    else:
        options = [
            _joined(profile, [top, c], labels) for c in others if viewed[c] >= _COMMON and telling[c] > 0
        ]
        if labels[entry] != main and profile.entered[entry] >= 0.6:
            options.insert(0 if profile.entered[entry] > 0.95 else len(options), f"{labels[entry]} → {main}")
        options.append(f"{main} only" if profile.one_page_share >= 0.85 and viewed[top] >= 0.7 else main)
        if categories[top].endswith("/*"):
            options.append(f"{main}/*")
    return [
        *dict.fromkeys(options),
        f"{main}, {_length(profile)}",
        *(f"{main}, some {labels[c]}" for c in others),
    ]


def _once_each(categories: list[int], labels: list[str]) -> list[int]:
    """The first category with each label."""
    firsts: dict[str, int] = {}
    for category in categories:
        firsts.setdefault(labels[category], category)
    return list(firsts.values())


def _joined(profile: Profile, pair: list[int], labels: list[str]) -> str:
    """With an arrow if most of the sessions see both, and one tends to come first."""
    first, second = sorted(
        pair, key=lambda c: (-round(2 * float(profile.entered[c])), float(profile.position[c]))
    )
    ordered = profile.entered[first] >= 0.5 or profile.position[second] - profile.position[first] >= 1
    together = profile.viewed[pair].sum() >= 1.2
    return f"{labels[first]} {'→' if ordered and together else '+'} {labels[second]}"


def _length(profile: Profile) -> str:
    return "one page" if profile.mean_length < 1.5 else f"about {profile.mean_length:.0f} pages"


def short_labels(categories: Sequence[str]) -> list[str]:
    """The end of each category's path, as long as it takes to tell it from the others.

    A section and its index page get the same label, since to a reader they are the same place.
    """
    paths = [_segments(name) for name in categories]
    labels = []
    for path in paths:
        depth = 2 if _VAGUE.fullmatch(path[-1]) else 1
        while depth < len(path) and any(other != path and other[-depth:] == path[-depth:] for other in paths):
            depth += 1
        labels.append("/".join(map(_clipped, path[-depth:])))
    return labels


def _segments(name: str) -> list[str]:
    """The parts of a category's name that say something."""
    if name == OTHER or name == "/":
        return ["home" if name == "/" else "other pages"]
    if not name.startswith("/"):
        return [name]
    parts = (_SUFFIX.sub("", part).strip("*") for part in name.split("/") if not _FILLER.fullmatch(part))
    return [part for part, _ in groupby(filter(None, parts))] or ["dated pages" if ":date" in name else name]


def _clipped(text: str) -> str:
    """Cut after a whole word, where there is one."""
    if len(text) <= _LONGEST_LABEL:
        return text
    return re.sub(r"(?<=.{8})[-_ ][^-_ ]*$", "", text[:_LONGEST_LABEL]) + "…"
