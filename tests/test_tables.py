import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from wholeword.pipelines.studies import with_surprisal
from wholeword.pipelines.tables import read_table

WORDS = ["See", "you", "tomorrow,", "Tidley!"]


@pytest.fixture
def added(model, tmp_path):
    def added(content, *groups):
        (tmp_path / "table").write_text(content, "utf-8", newline="")
        return "\n".join(with_surprisal(model.network, read_table(tmp_path / "table", "word"), "word", groups))

    return added


@pytest.fixture
def cells(model):
    def cells(words, delimiter=","):
        rows = model.score_words(words)
        return [f"{r.bits:.4f},{r.unigram_bits:.4f},{str(r.seen).upper()}".replace(",", delimiter) for r in rows]

    return cells


def test_a_row_has_its_punctuation_and_the_boundary_after_it(model):
    session, rows = model.session(learning=False), model.score_words(WORDS)
    for place, row in enumerate(rows):
        before = "".join(word + " " for word in WORDS[:place])
        after = session.next_characters(before + row.word)
        spelled = sum(math.log2(session.next_characters(before + row.word[:n])[c]) for n, c in enumerate(row.word))
        assert row.bits == pytest.approx(-spelled - math.log2(after[" "] + after["\n"]), rel=0.03, abs=0.05)
    assert [row.seen for row in rows] == [True, True, True, False]
    assert rows[2].unigram_bits == model.score_words(["TOMORROW"])[0].unigram_bits < rows[3].unigram_bits
    assert model.score_words(WORDS[:3])[2].bits == pytest.approx(rows[2].bits, abs=1e-3)


def test_a_mark_in_a_row_of_its_own_joins_the_word_before(model):
    apart, joined = model.score_words(["See", "you", "tomorrow", ","]), model.score_words(WORDS[:3])
    assert apart[2].bits + apart[3].bits == pytest.approx(joined[2].bits, abs=1e-3)


def test_a_spreadsheets_table_keeps_every_cell(added, cells):
    lines = [
        "My study",
        "ID;Word ;rt;bits",
        "007;NA;1,50;x",
        ";;;",
        "",
        '8;"null";2,0',
        '9; 1e3;3,1;"a;\nb"',
        "10;=1+1;;",
    ]
    one, two, three, four = (cell.replace(".", ",") for cell in cells(["NA", "null", "1e3", "=1+1"], ";"))
    more = ["", ";bits_2;unigram_bits_2;seen_2", ";" + one, ";;;", "", ";;" + two, ";" + three, ";" + four]
    assert added("\ufeff" + "\r\n".join(lines)) == "\n".join(map(str.__add__, lines, more))


@pytest.mark.parametrize("words", [['"See', "you", 'now"'], ['"', "See"], ['"See,"', "it's", '5"x', '"a"b']])
def test_bare_quotation_marks_stay_in_their_rows(added, cells, words):
    lines = added("n\tword\n" + "".join(f"1\t{word}\n" for word in words)).split("\n")[1:]
    assert lines == [f"1\t{word}\t{cell}" for word, cell in zip(words, cells(words, "\t"), strict=True)]


@pytest.mark.parametrize(
    ("groups", "order"),
    [("aabb", [0, 1, 2, 3]), ("a b ", [0, 1, 2, 3]), ("abab", [0, 2, 1, 3]), ("aabbaa", [0, 1, 2, 3, 0, 1])],
)
def test_each_group_starts_afresh(added, cells, groups, order):
    words, expected = ["See", "you", "The", "cat"], cells(["See", "you"]) + cells(["The", "cat"])
    table = "Item,word\n" + "".join(f"{group},{words[n]}\n" for group, n in zip(groups, order, strict=True))
    assert [line.split(",", 2)[2] for line in added(table, "item").split("\n")[1:]] == [expected[n] for n in order]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("item,word\na,See\na,you\nb,The\na,cat\n", "line 5: the group 'a' comes again"),
        ("item,word,word\na,b,c\n", "2 columns"),
        ("item,word\na,well,then\n", "line 2 has more cells"),
        ("word\nSee\n", "no column 'item'"),
        ("item,token\na,my\na,word\n", "no column 'word'"),
    ],
)
def test_an_ambiguous_table_is_refused(added, table, cause):
    with pytest.raises(wholeword.WholewordError, match=cause):
        added(table, "item")


def test_a_single_column_of_csv_stays_csv(output, model_path, cells, tmp_path):
    (tmp_path / "words.csv").write_text('word\nSee\nyou,\n"now,"\n', "utf-8")
    one, two, three = cells(["See", "you,", "now,"])
    expected = ["word,bits,unigram_bits,seen", f"See,{one}", f'"you,",{two}', f'"now,",{three}']
    assert output("score", model_path, "--table", tmp_path / "words.csv").splitlines() == expected


CELL = st.text(st.sampled_from('ab ",;\t\n=é'), max_size=4)


@given(st.lists(st.tuples(CELL, CELL, CELL), max_size=5), st.sampled_from(",;\t"), st.sampled_from([0, csv.QUOTE_ALL]))
def test_any_table_that_a_csv_writer_makes_comes_back(tmp_path_factory, rows, delimiter, quoting):
    path, rows = tmp_path_factory.getbasetemp() / "written.csv", [("id", "word", "note"), *rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    table = read_table(path, "word", "utf-8")
    assert [tuple(row.cells) for row in table.rows] == rows[1:]
    text = "\n".join(table.lines_with(["x"], [["x"]] * len(table.rows)))
    assert list(csv.reader(io.StringIO(text), delimiter=delimiter)) == [[*row, "x"] for row in rows]
