import pytest

from ctcdecode_cli.errors import InputError
from ctcdecode_cli.files.tables import Shape, read_table

NAMES = {"id": "id uttid", "text": "text sentence"}
NUMBERED = Shape("a token and its id", lambda cells: len(cells) == 2 and cells[1].isdigit())


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.txt", shape=None, **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_table(tmp_path / name, NAMES, ("id", "text"), shape, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'id,text\nu1,"one, two"\nu2,\n',
        '\ufeff"Utt_ID";"Sentence"\r\n"u1";"one, two"\r\n;\r\n"u2";""\r\n',
        'A "title, of sorts\n\nid\tspeaker\ttext\nu1\ts\tone, two\nu2\ts\t\n',
        ',id,text\n0,u1,"one, two"\n1,u2,\n',
        'id,text,\nu1,"one, two",\nid,text,\nu2,,\n',
        'text | id\n"one, two" | u1\n | u2',
    ],
)
def test_a_table_is_the_same_however_it_is_saved(read, text):
    records = [record for _, record in read(text).records()]
    assert records == [{"id": "u1", "text": "one, two"}, {"id": "u2", "text": ""}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n\nu1,one, two\n", "line 3: there are more cells"),
        ("id,text,\nu1,one, two,\n", "line 2: there are more cells"),
        ("id,text\nu1,one\nu2;two\n", "line 3: there are too few cells"),
        ('id,text\nu1,"one\nu2,two\n', "line 2: .* quotation marks"),
        ("id,text,Text\n", "two columns"),
        ("a,0\nb,1\nc,x\n", "line 3: expected a token and its id"),
        ("a,x\nb,1\nc,2\n", "line 1: expected a token and its id"),
    ],
)
def test_a_row_that_does_not_fit_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, shape=NUMBERED)


def test_a_table_with_no_header_starts_below_its_title(read):
    table = read('Tokens;;\n\n" ";0;\n,;1;\n', shape=NUMBERED)
    assert (table.header, table.rows) == ([], [(3, [" ", "0"]), (4, [",", "1"])])


def test_excels_separator_line_is_no_row(read):
    assert read("sep=;\na;b\n", shape=Shape("anything", bool)).rows == [(2, ["a", "b"])]


def test_white_space_separates_only_if_asked(read):
    assert read("a 0\nb  1\n", shape=NUMBERED) is None
    assert read("a 0\nb  1\n", shape=NUMBERED, separators=", ").rows[1] == (2, ["b", "1"])


def test_a_cell_may_be_huge_or_span_lines(read):
    table = read(f'id,text\nu1,"a\nb"\nu2,{"x" * 200_000}\n')
    assert table.rows == [(2, ["u1", "a\nb"]), (4, ["u2", "x" * 200_000])]
