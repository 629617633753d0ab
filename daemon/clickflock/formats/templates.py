"""Makes the description of a format from its text and variables."""

from collections.abc import Sequence
from dataclasses import replace

from clickflock.batches import AGENT, CLIENT, FORWARDED, HOST, PATH, QUERY
from clickflock.errors import UserError
from clickflock.formats.descriptions import Description, Field
from clickflock.formats.directives import Variable
from clickflock.formats.scanner import LIST, NOTHING, SPACED, TEXT, WORD
from clickflock.formats.slots import DASHED_QUERY, IGNORED, MESSAGE, PORTED, REQUEST, SESSION_ID, URI, USER_ID
from clickflock.formats.vocabulary import Vocabulary

Pair = tuple[Variable, str]
"""A variable and the text after it."""

_REQUEST_WORDS = (Variable("request_method"), Variable("request_uri"), Variable("server_protocol"))


def describe(name: str, pieces: Sequence[str | Variable], traits: int, words: Vocabulary) -> Description:
    """Fields after the last one that has a meaning are left out, so that they cannot fail a line."""
    opening, pairs = _paired(pieces)
    pairs, implied = _joined(pairs, words)
    slots = words.slots([variable.name for variable, _ in pairs])
    slots = [IGNORED if slot in (USER_ID, SESSION_ID, MESSAGE) else slot for slot in slots]
    fields = [Field(IGNORED, opening.encode(), NOTHING)] if opening else []
    needed = max((at + 1 for at, slot in enumerate(slots) if slot != IGNORED), default=0)
    for at in range(needed):
        field = _field(slots[at], pairs[at:], words)
        if at == needed - 1 and field.kind != SPACED and field.ending[0] in b'" \t':
            field = replace(field, ending=field.ending[:1], last=field.ending[:1].isspace())
        elif at == len(pairs) - 2 and not pairs[-1][1] and field.ending.isspace():
            field = replace(field, last=True)  # the final value may be empty, and the line trimmed
        fields.append(field)
    return Description(name, tuple(fields), traits | implied)


def _paired(pieces: Sequence[str | Variable]) -> tuple[str, list[Pair]]:
    variables, texts = list[Variable](), [""]
    for piece in pieces:
        if isinstance(piece, str):
            texts[-1] += piece
        else:
            variables.append(piece)
            texts.append("")
    texts[0] = texts[0].lstrip(" ")
    texts[-1] = texts[-1].rstrip(" ")
    return texts[0], list(zip(variables, texts[1:], strict=True))


def _slot(variable: Variable, words: Vocabulary) -> int:
    return words.slots([variable.name])[0]


def _joined(pairs: Sequence[Pair], words: Vocabulary) -> tuple[list[Pair], int]:
    """Join the variables that are read as one and split an unquoted request. Gives the traits that follow."""
    joined: list[Pair] = []
    traits = 0
    for variable, text in pairs:
        slot = _slot(variable, words)
        earlier, between = joined[-1] if joined else (variable, "\n")
        before = _slot(earlier, words)
        query = (
            before in (URI, PATH) and between in ("", "?") and (slot == QUERY or variable.name == "is_args")
        )
        port = before in (CLIENT, HOST) and between == ":" and variable.name.endswith("port")
        if query or port or (not between and slot == before == IGNORED):
            joined[-1] = (earlier, text)
            traits |= PORTED * (port and before == CLIENT)
            traits |= DASHED_QUERY * (query and (variable.name == "is_args" or between == "?"))
        elif slot == REQUEST and text.startswith(" "):
            joined += zip(_REQUEST_WORDS, (" ", " ", text), strict=True)
        else:
            joined.append((variable, text))
    return joined, traits


def _field(slot: int, pairs: Sequence[Pair], words: Vocabulary) -> Field:
    """The field of the first of the pairs that are left."""
    (variable, text), rest = pairs[0], pairs[1:]
    meaning = _slot(variable, words)
    if not text and not rest:
        listed = meaning in (CLIENT, FORWARDED)
        spaced = meaning in (AGENT, REQUEST) or variable.name.startswith("http_")
        ending = b"\n" if spaced and not listed else b" "
        return Field(slot, ending, LIST if listed else TEXT, len(variable.sample), last=True)
    if not text:
        if _slot(rest[0][0], words) not in (URI, PATH):
            raise UserError(
                f"the format has nothing between {variable.name} and {rest[0][0].name}; log a space there"
            )
        return Field(slot, b"/", shares_ending=True)
    ending = text.encode()
    if text == " " and (meaning == AGENT or variable.name == "http_cookie"):
        spaces = sum(after.count(" ") + later.sample.count(" ") for later, after in pairs)
        return Field(slot, ending, SPACED, spaces)
    if text[0] == " " and (meaning in (CLIENT, FORWARDED) or variable.name.startswith("upstream_")):
        return Field(slot, ending, LIST)
    kind = WORD if variable.name in ("word", "username") or (meaning == HOST and text[0] == " ") else TEXT
    widths = {"status": 3, "remote_user": int(text[0] == " " and text != " ")}
    return Field(slot, ending, kind, widths.get(variable.name, len(variable.sample)))
