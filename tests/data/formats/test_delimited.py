import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.data.opening import open_table
from tests.data.reading import table_of, texts_in

TEXTS = ["Hello, you; all", "NA", "007", "=1+1"]
CLEAN = 'id,text\n1,"Hello, you; all"\n2,NA\n3,007\n4,=1+1\n'
TABS = "id\ttext\n1\tHello, you; all\n2\tNA\n3\t007\n4\t=1+1\n"
LINES = "\n".join(TEXTS)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("id,text", "ID, Text ").replace(',"', ', "'),
        CLEAN.replace("id,text", "id,commentText"),
        CLEAN.replace("id,text", "id,snippet.textOriginal"),
        CLEAN.replace("\n2", "\n\n  \n,\n2"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace('"\n', '" \n'),
        CLEAN.replace("\n3", "\nid,text\n3"),
        "Comments, by date\n\n" + CLEAN,
        "Export of comments,\n,\n" + CLEAN,
        "Comments\n" + CLEAN,
        "Comments,\n" + CLEAN,
        "Comments\n" + CLEAN.replace("id,text", "Video,Comment").replace("\n1", "\nv1"),
        "Post,My video\nComments,4\n\n" + CLEAN,
        "Exported,2024-05-01\n" + CLEAN,
        "# saved by a tool, version 2, today\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        'sep=;\nid;text\n1;"Hello, you; all"\n2;NA\n3;007\n4;=1+1\n',
        TABS,
        "| id | text |\n|---|:--|\n|1|Hello, you; all|\n|2|NA|\n|3|007|\n|4|=1+1|\n",
        "Comment Text\n" + LINES,
        "My export\n\ntext\n" + LINES,
        "My export\n\nComment\n" + LINES,
        "Comments\n\ntext\n" + LINES,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert texts_in(tmp_path, content) == TEXTS


@pytest.mark.parametrize(
    ("content", "column", "texts"),
    [
        (",text,type\n0,Hi there,comment\n1,Bye,post\n", None, ["Hi there", "Bye"]),
        (",text,type\nann,Hi there,comment\nbob,Bye,post\n", None, ["Hi there", "Bye"]),
        (",body\nann,Post\nbob,Bye\n", None, ["Post", "Bye"]),
        (",text,type\nuser,Hi there,comment\nbot,Bye,post\n", None, ["Hi there", "Bye"]),
        ("kind,body,label\ncomment,Hi there,1\ncomment,Bye,0\n", None, ["Hi there", "Bye"]),
        ("body,kind,\nHi there,comment,spam\nBye,post,\n", None, ["Hi there", "Bye"]),
        ("id,review\n1,Hi\n2,Post\n3,Nice\n", None, ["Hi", "Post", "Nice"]),
        ("id,remark\n1,first\n2,remark\n3,last\n", "remark", ["first", "remark", "last"]),
        ("who,body\n\nann,Post\n\nbob,text\n\n", None, ["Post", "text"]),
        ("text\nfirst\nnice, comment\nlast, one\n", None, ["first", "nice, comment", "last, one"]),
        ("text\nnice, comment\nlast, one\n", None, ["nice, comment", "last, one"]),
        ("comment\n\nPost\ntext\nNice\n", None, ["Post", "text", "Nice"]),
        ("comment\nfirst\n\ntext\nNice\n", None, ["first", "text", "Nice"]),
        ("text,label\n```code``` is wrong\nBye,0\n", None, ["```code``` is wrong", "Bye"]),
        ("text\n```\ncode\n```\n", None, ["```", "code", "```"]),
    ],
)
def test_no_row_is_taken_for_a_header_or_a_fence(tmp_path, content, column, texts):
    assert texts_in(tmp_path, content, column=column) == texts


@pytest.mark.parametrize(
    "content",
    [
        "id,remark\n1,Hi there\n2,Post\n3,Nice\n",
        "kind,remark,label\ncomment,Hi there,1\ncomment,Bye,0\n",
        "who,remark\nann,Hi there\n\nbob,Post\ncat,Nice\n",
        ",remark,kind\nann,Hi there,comment\nbob,Bye,post\n",
        ",remark,kind,likes\nann,Hi there,comment,\nbob,Bye,post,3\n",
        "remark\nHi there\nComment\nNice\n",
        "remark\nHi there\ntext\nNice\n",
        "remark\nnice, comment\nlast, one\n",
    ],
)
def test_an_unusual_header_is_a_question_and_never_passed_over(tmp_path, content):
    with pytest.raises(ConceptXError, match=r"'remark'.* Name one with --column"):
        texts_in(tmp_path, content)


def test_a_title_is_passed_over_above_an_unusual_header(tmp_path):
    content = "My export\nid,remark\n1,Hi\n2,Bye\n"
    assert table_of(tmp_path, content).columns == ["id", "remark"]
    assert texts_in(tmp_path, content, column="remark") == ["Hi", "Bye"]


def test_empty_and_missing_cells_keep_their_rows(tmp_path):
    assert texts_in(tmp_path, "id,text\n1,\n2\n3,x\n") == ["", "", "x"]
    assert texts_in(tmp_path, 'text\n""\nx\n') == ["", "x"]


def test_other_ways_of_quoting(tmp_path):
    assert texts_in(tmp_path, 'text\tid\n"Oh" he said\t1\n"open\t2\n', "a.tsv") == ['"Oh" he said', '"open']
    assert texts_in(tmp_path, 'id,text\n1,"He said \\"no\\", twice"\n') == ['He said "no", twice']
    assert texts_in(tmp_path, 'id,text\n1,"Hello\nThanks, bye"\n2,C:\\new\n') == ["Hello\nThanks, bye", "C:\\new"]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_quote_mark_never_swallows_rows_in_silence(tmp_path, separator):
    content = 'id,text\n1,"Fine he said\n2,You fool\n3,A pipe of 5"\n'.replace(",", separator)
    with pytest.raises(ConceptXError, match="lines 2 to 4: a quote mark joins"):
        texts_in(tmp_path, content)
    for real in (1, 50):
        with pytest.raises(ConceptXError, match="lines 2 to 4: a quote mark joins"):
            texts_in(tmp_path, content + f'4{separator}"Two\nlines"\n' * real)


@pytest.mark.parametrize("content", [TABS, CLEAN, "Comments\n\n" + TABS, "text\n" + LINES, "\n\n".join(TEXTS)])
def test_a_txt_file_is_a_table_or_lines(tmp_path, content):
    assert texts_in(tmp_path, content, "a.TXT") == TEXTS


@pytest.mark.parametrize(
    "lines",
    [
        ["Comment", "Nice"],
        ["Nice post, comment", "Well, well"],
        ["My notes", "text", "more"],
        ["ann\tHi there", "bob\tBye"],
        ['"Fine, he said', "You fool", 'A pipe of 5"'],
        ["Hi, Sam", "Room, 101", "Route, 66"],
        ["Hi there", "Check the name, date, message", "Well, well, well"],
        [",", ";"],
    ],
)
def test_plain_lines_are_all_read(tmp_path, lines):
    assert texts_in(tmp_path, "\n".join(lines), "a.txt") == lines


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("id,text\n", "no rows"),
        ("Hello there.\nBye now.\n", "if it has no header"),
        ("id,text\n1,x\n2,one, two\n", "line 3: 3 cells"),
        ("id,text,\n1,x,\n2,one, two,\n", "line 3: 4 cells under a header of 2"),
        ('id,text\n1,"open\n2,x\n', "line 2: a quoted cell"),
        ("id,text\n1,one\\, two\n", "line 2: 3 cells"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(ConceptXError, match=cause):
        texts_in(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "column", "texts"),
    [
        ('You fool.\n"Late again, so I walked."\ntext\n', None, ["You fool.", "Late again, so I walked.", "text"]),
        ("Hi, Sam\nRoom, 101\n", None, ["Hi, Sam", "Room, 101"]),
        ("Oh,no\nFine\n", None, ["Oh,no", "Fine"]),
        ("You fool.,\nThanks.,\n", None, ["You fool.", "Thanks."]),
        ("7;You fool, Sam;1\n8;Thanks.;0\n", "column_2", ["You fool, Sam", "Thanks."]),
        ("1,You fool,spam\n2,Thanks\n", "column_2", ["You fool", "Thanks"]),
        ("Hi, Sam\nFine\n", "column_1", ["Hi, Sam", "Fine"]),
    ],
)
def test_with_no_header_the_first_row_is_read(tmp_path, content, column, texts):
    (tmp_path / "a.csv").write_text(content)
    table = open_table(tmp_path / "a.csv", column=column, no_header=True)
    assert [row[table.text_column(column)] for row in table.rows()] == texts


def test_a_first_comment_is_never_taken_for_a_header_in_silence(tmp_path):
    content = "You are a complete moron.\nThanks.\n"
    with pytest.raises(ConceptXError, match="--no-header"):
        texts_in(tmp_path, content)
    table = table_of(tmp_path, content)
    table.text_column("You are a complete moron.")
    assert "first row is taken for a header" in table.notes[0]


def test_rows_know_their_place_in_the_sheet_and_the_separator(tmp_path):
    table = table_of(tmp_path, 'My export\n\nid;text\n1;"Two\nlines"\n\n2;Bye\nid;text\n3;Hi\n')
    assert (list(table.sheet_rows()), table.separator) == ([4, 6, 8], ";")


@pytest.mark.parametrize(("header", "rows"), [("id;text\n", [2, 3]), ("", [1, 2])])
def test_excels_note_of_the_separator_is_no_row(tmp_path, header, rows):
    (tmp_path / "a.csv").write_text(f"sep=;\n{header}1;Hello\n2;Bye\n")
    table = open_table(tmp_path / "a.csv", no_header=not header)
    assert ([list(row.values())[1] for row in table.rows()], list(table.sheet_rows())) == (["Hello", "Bye"], rows)


def test_a_column_of_a_file_with_no_header_is_found_or_refused(tmp_path):
    (path := tmp_path / "a.txt").write_text("1\tYou fool\n2\tThanks\n")
    assert [row["column_2"] for row in open_table(path, column="column_2", no_header=True).rows()] == [
        "You fool",
        "Thanks",
    ]
    path.write_text("You fool\nThanks\n")
    with pytest.raises(ConceptXError, match="no column 'column_2'"):
        open_table(path, column="column_2", no_header=True).text_column("column_2")


@pytest.mark.parametrize(
    "texts",
    [
        ["Muchas gracias", "Vaya, qué tonto", "Bien hecho", "Sí, claro"],
        ["Vaya, qué tonto", "Sí, claro", "No, gracias"],
        ["Muchas gracias", "Vaya,qué tonto", "Bien hecho", "Uno; dos", "Fin"],
    ],
)
def test_unquoted_commas_do_not_split_a_lone_column(tmp_path, texts):
    assert texts_in(tmp_path, "\r\n".join(["\ufeffComentario", *texts])) == texts
    assert table_of(tmp_path, "\r\n".join(["Opinión", *texts])).columns == ["Opinión"]
    assert texts_in(tmp_path, None, column="Opinión") == texts


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Fine, he said\n2,You fool\n3,A pipe of 5"\n',
        'author,text\nann,"Fine he said\nbob,You fool\ncat,A pipe of 5"\n',
        'text,label\n"Fine, he said,keep\nYou fool,remove\nA pipe of 5",keep\n',
        'id,text,label\n1,"Fine,0\n2,You fool\n3,A pipe of 5",1\n',
        'author, text\nann, "Fine he said\nbob, You fool\ncat, A pipe of 5"\n',
        'author,text\nann,"Fine he said\nbob,You fool\ncat,A pipe of 5"\ndan,"Two\nlines"\n',
        'text\n"Fine he said\nYou fool\nA pipe of 5"\n',
        'text\r\n"Fine, he said\r\nYou fool\r\nA pipe of 5"\r\nThanks\r\n',
        'text\n"Fine he said\nYou fool\nA pipe of 5"\n"A saying"\nWell, well\n',
        'id,user,text\na1,bob,"you idiot\na2,al,he said ""no""\na3,cy,5 feet 2"\na4,d,ok\n',
        'id,text\n1,"you idiot\r\n2,nice\n3,5 feet 2"\n4,ok\n',
        'id;text;likes\n1;"Fine;3\n2;You fool;\n3;A pipe of 5";0\n',
    ],
)
def test_rows_that_a_stray_quote_joins_are_refused_whatever_their_columns(tmp_path, content):
    with pytest.raises(ConceptXError, match="lines 2 to 4: a quote mark joins"):
        texts_in(tmp_path, content)


@pytest.mark.parametrize(
    "row",
    ['author,text\nann,"{}"', 'text,label\n"{}",keep', 'text,label\n"{}",1', 'id,text\n1,"{}"', 'text\r\n"{}"\r\n'],
)
@pytest.mark.parametrize("text", ["Well, hello\nThanks, and bye", "Hi Sam,\nthanks"])
def test_a_comment_of_several_lines_with_commas_is_one_row(tmp_path, row, text):
    assert texts_in(tmp_path, row.format(text)) == [text]
    assert not table_of(tmp_path, None).notes


@pytest.mark.parametrize(
    ("content", "last", "rows"),
    [
        ('text\n"Hi, Sam"\nFine\n"Two\nlines"\n', "Two\nlines", 3),
        ('text\n"One\nmore"\n"Two\nlines"\n', "Two\nlines", 2),
        ("id,text\n" + '1,"Two\nlines"\n' * 10 + '2,"It cost\n3,000 euros"\n', "It cost\n3,000 euros", 11),
        (
            "text,label\n" + '"Two\nlines",0\n' * 10 + '"I paid 1,000\nthen 2,000\nwhat a scam",1\n',
            "I paid 1,000\nthen 2,000\nwhat a scam",
            11,
        ),
    ],
)
def test_a_doubtful_text_is_one_row_in_a_file_that_a_program_quoted(tmp_path, content, last, rows):
    texts = texts_in(tmp_path, content)
    assert (texts[-1], len(texts)) == (last, rows)
    assert "check that they are one text" in table_of(tmp_path, None).notes[0]
