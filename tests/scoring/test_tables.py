import csv
import io
import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from wholeword.io.tables import read_table
from wholeword.scoring.studies import with_surprisal

WORDS = ["See", "you", "tomorrow,", "Tidley!"]


@pytest.fixture
def added(model, tmp_path):
    def added(content, *groups, **options):
        (tmp_path / "table").write_text(content, "utf-8", newline="")
        table = read_table(tmp_path / "table", "word")
        return "\n".join(with_surprisal(model.network, table, "word", groups, **options))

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
        ("item,word\na,\n", "has no words"),
        ("word\nSee\n", "no column 'item'"),
        ("item,token\na,my\na,word\n", "no column 'word'"),
    ],
)
def test_an_ambiguous_table_is_refused(added, table, cause):
    with pytest.raises(wholeword.WholewordError, match=cause):
        added(table, "item")


STORY = [
    "The",
    "cat",
    "walked",
    "near",
    "the",
    "garden.",
    "See",
    "you",
    "tomorrow,",
    "Anna!",
    "I",
    "don't",
    "like",
    "painting.",
]


def table_of(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def bits_in(lines):
    return [line.split("\t")[-3] for line in lines.splitlines()[1:]]


@pytest.fixture
def bits(model):
    return lambda words: [f"{row.bits:.4f}" for row in model.score_words(words)]


@pytest.mark.parametrize("groups", [["item"], ["reader", "item"]])
@pytest.mark.parametrize("name", ["position", "Word_Number", "zone"])
@pytest.mark.parametrize("arrange", [list, sorted, lambda rows: random.Random(0).sample(rows, len(rows))])
def test_dropped_and_sorted_rows_change_no_bits(added, bits, groups, name, arrange):
    texts = {"a": STORY, "b": WORDS}
    rows = [(word, n, item, reader) for reader in (1, 2) for item in texts for n, word in enumerate(texts[item], 1)]
    rows = arrange([row for row in rows if (row[1], row[3]) not in [(3, 1), (1, 2)]])
    expected = {item: bits(words) for item, words in texts.items()}
    found = bits_in(added(table_of(f"word {name} item reader", rows), *groups))
    assert found == [expected[item][n - 1] for _, n, item, _ in rows]


def test_position_names_any_column_or_vouches_for_the_rows(output, model_path, bits, tmp_path):
    (path := tmp_path / "a.tsv").write_text(table_of("word k pos", [("you", "2.0", "N"), ("See", "1.0", "V")]), "utf-8")
    assert bits_in(output("score", model_path, "--table", path, "--position", "k")) == bits(["See", "you"])[::-1]
    assert bits_in(output("score", model_path, "--table", path, "--position", "none")) == bits(["you", "See"])


def test_positions_may_run_on_from_one_group_to_the_next(added, bits):
    rows = [(word, n, n > 6) for n, word in enumerate(STORY, 1)]
    assert bits_in(added(table_of("word zone part", rows), "part")) == bits(STORY[:6]) + bits(STORY[6:])
    assert bits_in(added(table_of("word zone part", rows))) == bits(STORY)


@pytest.mark.parametrize("numbers", [[""] * 8, [1, 2, 3, 4] * 2, range(1, 9)])
def test_a_sentence_given_twice_starts_afresh(added, bits, numbers):
    rows = [(1, n, word) for n, word in zip(numbers, WORDS * 2, strict=True)]
    assert bits_in(added(table_of("item position word", rows), "item")) == bits(WORDS) * 2


def versions(*texts, count=lambda n, _: n):
    rows = [(label, n, w) for label, text in zip("ab", texts, strict=False) for n, w in enumerate(text.split(), 1)]
    return [(1, label, count(n, row), word) for row, (label, n, word) in enumerate(rows, 1) if word != "_"]


CATS = "The cat walked home.", "The dog walked home."
THAT = "I said that he left", "I said _ he left"
UNNUMBERED = {"count": lambda *_: "x"}


@pytest.mark.parametrize(
    ("header", "rows", "groups", "cure"),
    [
        ("item type position word", versions(*CATS), "item", "line 7: .* add --group type$"),
        ("item type position word", versions(*CATS, count=lambda _, row: row), "item", "add --group type"),
        ("item type note word", versions(*CATS, **UNNUMBERED), "item", "line 6: .* add --group type"),
        ("item cond note word", versions("See you", "The cat", **UNNUMBERED), "item", "add --group cond"),
        ("item cond position word", versions(*THAT), "item", "add --group cond"),
        ("item type position word", versions(*THAT), "item type", "no row of this text has position 3"),
        ("item type position word", versions("_ cat walked"), "item", "no row of this text has position 1"),
        ("item reader note word", versions(*THAT, **UNNUMBERED), "reader item", "lacks words .* --position"),
        ("item reader k word", versions(*THAT), "reader item", "give --position k"),
        ("word k", sorted((word, n) for n, word in enumerate(STORY)), "", "give --position k"),
        ("word rt", [(word, 300) for word in sorted(STORY, key=str.lower)], "", "alphabetical order; give --position"),
        ("word rt", [(word, 300) for word in WORDS for _ in "ab"], "", "several times in a row; give --position"),
        ("word zone", [("See", 1), ("you", 2), ("now", "NA")], "", "line 4: 'now' has no whole number"),
        ("word zone wnum", [("See", 1, 2), ("you", 2, 1)], "", "--position zone or --position wnum"),
    ],
)
def test_a_table_whose_texts_are_in_doubt_is_refused_with_the_cure(added, header, rows, groups, cure):
    with pytest.raises(wholeword.WholewordError, match=cure):
        added(table_of(header, rows), *groups.split())


def test_both_files_of_natural_stories_give_the_same_bits(output, model_path):
    folder = Path(__file__).parents[3] / "shared" / "data" / "natural-stories"
    if not folder.exists():
        pytest.skip("Natural Stories is not in ../shared")
    found = []
    for name in ("all_stories.tok", "processed_wordinfo.tsv"):
        lines = output("score", model_path, "--table", folder / name, "--group", "item").splitlines()
        found.append({(*cells[:3], *cells[-3:]) for cells in (line.split("\t") for line in lines)})
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("word,note", 'See,"one\ntwo, three"'),
        ("word,note,rt", 'See,"one, two\n\nthree, four",312'),
        ("n\tword\tnote", '1\tSee\t"one\ntwo\tthree\tfour"'),
        ('id,"reading\ntime",word', "1,312,See"),
    ],
)
def test_a_quoted_cell_of_several_lines_comes_back_whole(added, cells, header, row):
    delimiter = "\t" if "\t" in header else ","
    names = delimiter.join(["bits", "unigram_bits", "seen"])
    assert added(f"{header}\n{row}\n") == delimiter.join([header, f"{names}\n{row}", *cells(["See"], delimiter)])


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
