"""Click events, as CSV and as JSON Lines."""

import csv
import io
import json
import random
import re

import pytest

from clickflock.errors import UserError
from tests.support.parsing import parse

TABLE = "timestamp,user_id,url\n2025-03-14 10:15:30,17,/a?x=1\n2025-03-14 10:15:31,18,https://example.com/é\n"
EXPECTED = [
    ("2025-03-14T10:15:30Z", "17", "GET", "/a", 200),
    ("2025-03-14T10:15:31Z", "18", "GET", "/é", 200),
]


def events(text, **settings):
    requests = parse(text, format=settings).requests
    return [(r["time"], r["visitor"], r["method"], r["path"], r["status"]) for r in requests]


def random_text(rng):
    return "a" + "".join(rng.choices('",;\\/ u0{}[]:é\u2028😀\t', k=rng.randrange(150))) + "z"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",17,", ",17.0,"),
        "sep=;\n" + TABLE.replace(",", ";") + ";;\n",
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace("\n", ",\n"),
        '"' + TABLE.replace(",", '","').replace("\n", '"\n"')[:-1],
        TABLE.replace("timestamp,user_id,url", "Event Time,Visitor ID,Page URL"),
        TABLE.replace("timestamp", "date,time").replace("14 10", "14,10"),
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    assert events(text) == EXPECTED
    assert not parse(text).dropped


def test_rows_above_and_below_the_table_are_counted_as_unparsed():
    parsed = parse("Clicks, by page\n" + TABLE + "Total,2,\n")
    assert (len(parsed.requests), parsed.dropped) == (2, {"unparsed": 2})


def test_a_second_header_changes_the_columns():
    assert events(TABLE + "page;visitor;ts\n/a;17;1741947330\n") == [*EXPECTED, EXPECTED[0]]


@pytest.mark.parametrize("separator", ",;\t|")
def test_cells_are_what_the_csv_module_wrote(separator):
    rng, out = random.Random(separator), io.StringIO()
    rows = [[random_text(rng), 1741947330, random_text(rng), "/", random_text(rng)] for _ in range(300)]
    csv.writer(out, delimiter=separator).writerows([["note", "ts", "visitor", "url", "user_agent"], *rows])
    parsed = parse(out.getvalue())
    assert (parsed.column("visitor"), parsed.column("user_agent")) == (
        [r[2] for r in rows],
        [r[4] for r in rows],
    )


@pytest.mark.parametrize("lines_a_chunk", [1, 2, 7, None])
@pytest.mark.parametrize("separator", ",\t")
def test_a_line_break_in_a_quoted_cell_is_a_space(separator, lines_a_chunk):
    rng, out = random.Random(1), io.StringIO()

    def cell():
        return rng.choice(["\n", "\r\n", "\n\n"]).join(random_text(rng) for _ in range(rng.randint(1, 3)))

    rows = [[cell(), 1741947330, cell(), "/", cell()] for _ in range(100)]
    csv.writer(out, delimiter=separator).writerows([["note", "ts", "visitor", "url", "more"], *rows])
    parsed = parse(out.getvalue(), lines_a_chunk, restarts=True)
    assert (parsed.column("visitor"), parsed.dropped) == ([re.sub("[\r\n]+", " ", r[2]) for r in rows], {})


@pytest.mark.parametrize("lines_a_chunk", [1, None])
@pytest.mark.parametrize(
    ("later", "count"), [("b", 3), ("b" * 1000, 80), ('"b"', 3)], ids=lambda v: str(v)[:3]
)
def test_a_quote_that_is_never_closed_costs_only_its_own_row(later, count, lines_a_chunk):
    text = 'ts,url,user\n1741947330,/,"a\n' + f"1741947330,/,{later}\n" * count
    parsed = parse(text, lines_a_chunk)
    assert (len(parsed.requests), parsed.dropped) == (count, {"unparsed": 1})


def test_values_are_what_the_json_module_wrote():
    rng, lines, agents = random.Random(0), [], []

    def noise(depth):
        choices = [None, True, -1.5e-7, random_text(rng), [], {}]
        if depth:
            choices += [[noise(depth - 1), noise(depth - 1)], {"url": noise(depth - 1), random_text(rng): 1}]
        return rng.choice(choices)

    for _ in range(500):
        agents.append(random_text(rng))
        pairs = [("ts", 1741947330), ("ip", "::1"), ("url", "/a"), ("context", {"userAgent": agents[-1]})]
        pairs += [(f"other{index}", noise(3)) for index in range(3)]
        style = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([(",", ":"), (" , ", " : ")])}
        lines.append(json.dumps(dict(rng.sample(pairs, len(pairs))), **style))
    parsed = parse("\n".join(lines))
    assert (parsed.column("user_agent"), set(parsed.column("path"))) == (agents, {"/a"})


def test_no_proper_prefix_of_an_object_is_a_request():
    line = '{"ts":1741947330,"ip":"::1","url":"/a","more":{"list":[1,"}"]}}'
    parsed = parse("\n".join(line[:end] for end in range(len(line), 0, -1)))
    assert (len(parsed.requests), parsed.dropped) == (1, {"unparsed": len(line) - 1})


def test_a_comma_after_the_last_item_does_no_harm():
    assert events('{"ts":1741947330,"user":17,"tags":[1,],"url":"/a",},') == EXPECTED[:1]


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert events(r'{"ts":1741947330,"user":"a\ud83db\udc00","url":"\/a"}')[0][1:4] == ("a�b�", "GET", "/a")


def test_a_visitor_id_falls_back_on_the_session_and_then_the_row_is_dropped():
    parsed = parse("ts,user_id,session_id,page\n1741947330,u,s,/\n1741947330,,s,/\n1741947330,,,/")
    assert (parsed.column("visitor"), parsed.dropped) == (["u", "s"], {"unparsed": 1})


def test_the_time_of_the_event_beats_that_of_the_shipper():
    line = '{"@timestamp":"2025-03-15T00:00:00Z","time":1741947330,"anonymousId":17,"path":"/a"}'
    assert events(line) == EXPECTED[:1]


def test_methods_and_statuses_are_read_where_there_are_some():
    rows = "ts,user,url,method,status\n1741947330,a,/,post,302.0\n1741947330,a,/,,\n1741947330,a,/,GET,n/a"
    assert [event[2::2] for event in events(rows)] == [("POST", 302), ("GET", 200)]


@pytest.mark.parametrize(
    "text",
    [
        "wann,wer,seite.name,status,url\n1741947330,17,/a,ok,/other",
        '{"wann":1741947330,"wer":17,"seite":{"name":"/a"},"status":"ok","url":"/other"}',
    ],
)
def test_other_names_are_mapped_by_a_setting(text):
    assert events(text, fields="time=wann, visitor=wer, url=seite.name, status=") == EXPECTED[:1]
    with pytest.raises(UserError, match=r"format\.fields"):
        parse(text)


def test_a_mapping_of_an_unknown_part_is_refused():
    with pytest.raises(UserError, match="unknown part 'tiem'"):
        events(TABLE, fields={"tiem": "timestamp"})
