"""Sends made-up traffic through a throwaway pipeline, so that no request has to wait for a compiler."""

from clickflock.batches import Chunk, Sessions
from clickflock.compiled.hashing import as_bytes
from clickflock.exports.batch import Batch
from clickflock.exports.forms import JSON_LINES
from clickflock.pipeline.cutter import Cutter
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.settings.formats import FormatSettings
from clickflock.settings.sessions import CleaningSettings, SessionSettings, VisitorSettings

_LINE = '192.0.2.{} - - [01/Jan/2020:00:00:00 +0000] "GET /{}/{} HTTP/1.1" 200 1 "-" "Mozilla/5.0 (X11)"\n'


def rehearse(settings: Settings) -> None:
    plain = {
        "format": FormatSettings(),
        "cleaning": CleaningSettings(),
        "visitor": VisitorSettings(),
        "sessions": SessionSettings(max_open=1000),
    }
    settings = settings.model_copy(update=plain)
    cutter, modeller = Cutter(settings, bytes(16)), Modeller(settings)
    lines = (
        _LINE.format(n, n % 3 * "a", (n + step) % 2 * "b") for n in range(90) for step in range(n % 4 + 1)
    )
    closed = list(cutter.feed(Chunk(0, "rehearsal", as_bytes("".join(lines)), False)))
    cutter.sessionizer.current(cutter.intake.cleaner.visitor("192.0.2.1", "Mozilla/5.0 (X11)"))
    for sessions in [*closed, *cutter.finish()]:
        modeller.learn(sessions)
    modeller.finish()
    unseen = Sessions.of([["/a/b", cutter.intake.cleaner.page_of("/c")]])
    modeller.published.answer(unseen, open=True)
    modeller.published.answer(unseen, open=False)
    if settings.export.sessions:
        JSON_LINES.lines(Batch.of(modeller.published.label(unseen)))
