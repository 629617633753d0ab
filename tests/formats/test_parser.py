"""Streams, state, wrappers, and what is said when input is not understood."""

import json

import pytest
from structlog.testing import capture_logs

from clickflock.batches import MAX_LINE
from clickflock.errors import UserError
from clickflock.formats.parser import Parser
from clickflock.settings import Settings
from tests.support import log_lines
from tests.support.parsing import Parsed, chunk, parse

HIT = next(log_lines.hits(1))
LINE = log_lines.combined(HIT) + "\n"
CRI = "2025-03-14T10:15:40.1Z stdout "


@pytest.fixture
def parser():
    return Parser(Settings())


def docker(text):
    return json.dumps({"log": text, "stream": "stdout", "time": HIT.at()}, separators=(",", ":")) + "\n"


def test_each_stream_has_its_own_format_until_it_is_retired(parser):
    names = ["common", "combined", "cloudfront", "csv", "caddy"]
    for stream, name in enumerate(names):
        parser.parse(chunk(log_lines.HEADERS.get(name, ""), stream))
    for stream, name in enumerate(names):
        assert len(parser.parse(chunk(log_lines.WRITERS[name](HIT) + "\n", stream))) == 1
    parser.retire(0)
    formats = {stream: state["format"] for stream, state in parser.state()["streams"].items()}
    assert formats == {"1": "combined", "2": "cloudfront", "3": "csv", "4": "json"}


@pytest.mark.parametrize("name", ["iis", "csv"])
def test_a_stream_that_is_entered_midway_takes_its_columns_from_the_header(parser, name):
    log = log_lines.log(name, [HIT])
    assert len(parser.parse(chunk(log.partition(b"\n")[2], header=b"\xef\xbb\xbf" + log))) == 1


def test_unparsed_lines_are_given_as_they_were_read(parser):
    bad = ["nonsense", docker('a "quoted" notice\n').strip(), ",,,", "#Note: no directive"]
    requests = parser.parse(chunk(LINE + "\n \t\n".join(bad) + "\n"))
    assert [requests.data[start:stop].tobytes().decode() for start, stop in requests.unparsed] == bad


def test_the_state_holds_no_text_of_the_log(parser):
    parser.parse(chunk(f"ts,secret,url,ip\n1741947330,a,/secret,::1\n{CRI}P secret\n"))
    assert parser.pending
    assert "secret" not in json.dumps(parser.state())
    assert (parser.retire(0), parser.pending) == (1, False)


@pytest.mark.parametrize("lines_a_chunk", [1, None])
def test_lines_that_docker_cut_are_joined(lines_a_chunk):
    long = LINE.replace(HIT.agent, "x" * 40_000)
    text = "".join(docker(long[at : at + 16_384]) for at in range(0, len(long), 16_384))
    parsed = parse(text + docker(LINE), lines_a_chunk)
    assert (parsed.column("user_agent"), parsed.dropped) == (["x" * 40_000, HIT.agent], {})


def test_parts_that_add_up_to_too_much_are_one_line_too_long():
    parsed = parse(f"{CRI}P {'x' * 9000}\n" * 100 + f"{CRI}F x\n{CRI}F {LINE}", 3)
    assert (len(parsed.requests), parsed.dropped) == (1, {"too_long": 1})


@pytest.mark.parametrize("inner", [LINE, log_lines.caddy(HIT) + "\n"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda line: f"{CRI}F {line}",
        lambda line: rf'<190>1 {HIT.at()} web1 nginx - - [a b="c\] d"][e f="g"] {line}',
        lambda line: f"<190>Mar 14 10:15:35 nginx: {line}",
        lambda line: json.dumps(
            {"message": docker(line), "path": "/var/log/x", "@timestamp": "2030-01-01 00:00"}
        ),
        lambda line: json.dumps({"message": f"{CRI}F {line}"}),
    ],
)
def test_wrappers_hold_text_or_json_and_each_other(wrap, inner):
    assert parse(wrap(inner)) == parse(inner)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("home shop cart\nhome\n", "--format sequences"),
        ('web: [1741947330.25, {"log":"x"}]', "Fluent Bit"),
        ("1 1 2\n3\n", "--format sequences"),
        (LINE.encode("utf-16"), "UTF-16"),
        (LINE.encode("utf-16-be"), "UTF-16"),
        ("10:15:30 [::1] asked for /a\n", "nginx log_format"),
        ("when,url,who\n1741947330,/,ada\n", "format.fields=time=NAME,visitor=NAME"),
        ("Title\ntime,url\n1741947330,/\n", "no address or visitor id"),
        ("time,url,user,status\n1741947330,/,ada,paid\n", "format.fields.status="),
        ('[{"ts":1741947330,"url":"/","user":1}]', "JSON Lines"),
        ('[\n  {\n    "ts": 1741947330\n  }\n]', "JSON Lines"),
        ("x" * (MAX_LINE + 1), "longer than 65,536 bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_input_that_fits_nothing_is_an_error_that_says_what_to_do(text, advice):
    with pytest.raises(UserError, match=advice):
        parse(text)


def test_the_error_shows_the_line_made_safe_and_short():
    with pytest.raises(UserError) as error:
        parse("\x1b[2Jboo\u202e" + "x" * 5000)
    assert r"\x1b[2Jboo\u202exxx" in str(error.value)
    assert len(str(error.value)) < 600


def test_a_format_that_was_named_is_the_only_one_tried():
    with pytest.raises(UserError, match="the format that was given does not fit log0"):
        parse(LINE + log_lines.caddy(HIT), format={"name": "alb"})


@pytest.mark.parametrize("lines_a_chunk", [1, 7, None])
def test_a_thousand_bad_lines_at_the_start_are_an_error_and_one_fewer_are_not(lines_a_chunk):
    assert parse("junk\n" * 999 + LINE, lines_a_chunk).dropped == {"unparsed": 999}
    with pytest.raises(UserError):
        parse("junk\n" * 1000 + LINE, lines_a_chunk)


def test_lines_without_a_request_do_not_count_against_the_format():
    assert parse(LINE.replace(HIT.request, "-") * 2000).dropped == {"unparsed": 2000}


@pytest.mark.parametrize("stray_first", [True, False])
def test_a_stray_file_is_counted_and_warned_of_once_without_its_text(parser, stray_first):
    stray = [chunk("secret\n" * 1500, 1), chunk("secret\n", 1)]
    parsed = Parsed()
    with capture_logs() as logs:
        for piece in [*stray, chunk(LINE)] if stray_first else [chunk(LINE), *stray]:
            parser.streams_waiting = stray_first and piece.stream == 1
            parsed.add(parser.parse(piece))
        parser.finish()
    assert (len(parsed.requests), parsed.dropped) == (1, {"unparsed": 1501})
    assert [log["source"] for log in logs] == ["log1"]
    assert "secret" not in str(logs)


def test_junk_after_a_restart_is_no_error(parser):
    parser.parse(chunk(LINE))
    restarted = Parser(Settings())
    restarted.restore(json.loads(json.dumps(parser.state())))
    assert restarted.parse(chunk("junk\n" * 2000)).dropped == {"unparsed": 2000}
    restarted.finish()
