"""Names clusters by what sets them apart from the whole site: "pricing → signup"."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

import numpy as np

from clickflock.compiled import Floats
from clickflock.models.profiles import Profile
from clickflock.site.categories import OTHER

_LONGEST_LABEL = 28
_INDEX = re.compile(r"(index|default|home)\.\w+|[*…]+|:\w+", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(s?html?|php|aspx?|jsp)$", re.IGNORECASE)


def generated(
    profiles: Sequence[Profile],
    categories: Sequence[str],
    earlier: Sequence[str | None],
    taken: Collection[str],
) -> list[str]:
    """A distinct name for each cluster, and none of `taken`. An earlier name stays while it is still apt."""
    labels, sizes = short_labels(categories), np.array([profile.sessions for profile in profiles])
    site = (np.array([profile.viewed for profile in profiles]) * sizes[:, None]).sum(0) / max(sizes.sum(), 1)
    options = [_options(profile, site, labels) for profile in profiles]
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


def _options(profile: Profile, site: Floats, labels: list[str]) -> list[str]:
    """True names for a cluster, the best first."""
    if not profile.sessions:
        return ["no recent visits"]
    viewed = profile.viewed
    telling = viewed * np.log(1.2 * (viewed + 1e-3) / (site + 1e-3)) * viewed
    ranked = [int(c) for c in np.argsort(-telling, kind="stable")[:3] if viewed[c] > 0]
    ranked = ranked or [int(viewed.argmax())]
    top, entry = ranked[0], int(profile.entered.argmax())
    if viewed[top] < 0.35:
        main = ", ".join(labels[c] for c in ranked[:2]) + (
            " and others" if viewed[ranked[:2]].sum() < 0.8 else ""
        )
        options = [main]
    else:
        main = labels[top]
        partners = [c for c in ranked[1:] if viewed[c] >= 0.35 and telling[c] > 0]
        options = [_joined(profile, [top, c], labels) for c in partners]
        options.append(f"{main} only" if profile.one_page_share >= 0.85 and viewed[top] >= 0.7 else main)
        if entry != top and profile.entered[entry] >= 0.5:
            options.insert(len(partners), f"{labels[entry]} → {main}")
    options.append(f"{main}, {_length(profile)}")
    options += [f"{main}, some {labels[c]}" for c in ranked[1:] if viewed[top] >= 0.35]
    return list(dict.fromkeys(options))


def _joined(profile: Profile, pair: list[int], labels: list[str]) -> str:
    """With an arrow if most of the sessions see both, and one tends to come first."""
    first, second = sorted(pair, key=lambda c: (-round(profile.entered[c] * 2), profile.position[c]))
    ordered = profile.entered[first] >= 0.5 or profile.position[second] - profile.position[first] >= 1
    together = profile.viewed[pair].sum() >= 1.2
    return f"{labels[first]} {'→' if ordered and together else '+'} {labels[second]}"


def _length(profile: Profile) -> str:
    return "one page" if profile.mean_length < 1.5 else f"about {profile.mean_length:.0f} pages"


def short_labels(categories: Sequence[str]) -> list[str]:
    """The last telling segment of each category, or as much more as tells it from the others."""
    forms = [_forms(name) for name in categories]
    labels = [form.pop(0) for form in forms]
    for _ in range(3):
        uses = Counter(labels)
        labels = [
            form.pop(0) if uses[label] > 1 and form else label
            for label, form in zip(labels, forms, strict=True)
        ]
    return labels


def _forms(name: str) -> list[str]:
    """Ways to write a category, the shortest first."""
    if name == OTHER:
        return ["other pages"]
    if name == "/":
        return ["home"]
    if not name.startswith("/"):
        return [_clipped(name), name]
    segments = [_SUFFIX.sub("", part) for part in name.split("/") if part and not _INDEX.fullmatch(part)]
    if not segments:
        return [name]
    star = "/*" if name.endswith("/*") else ""
    depth = 1 if re.search(r"[^\W\d_]{3}", segments[-1]) else 2
    last, longer = (_clipped("/".join(segments[-n:])) for n in (depth, depth + 1))
    return [last, last + star, longer + star, name]


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
