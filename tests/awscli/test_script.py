import pytest

from labsupport.awscli import script

VALUES = {"A": "one two", "QUOTE": 'it\'s "$A"', "EMPTY": ""}


def read(cell):
    return [script.words(s.text, VALUES.__getitem__) for s in script.statements(cell)]


@pytest.mark.parametrize(
    ("cell", "commands"),
    [
        ("\n# it's a comment\n  \n", []),
        ("a b # c\nd#e", [["a", "b"], ["d#e"]]),
        ("a \\\n  b\r\nc \\\r\n d \\", [["a", "b"], ["c", "d"]]),
        ("a; b && c", [["a"], ["b"], ["c"]]),
        ("""a '{\n "k": "#;$A\\d" }'""", [["a", '{\n "k": "#;$A\\d" }']]),
        ('a "$A" ${A}x $QUOTE', [["a", "one two", "one twox", 'it\'s "$A"']]),
        ("""a '{"k": "'"$A"'"}'""", [["a", '{"k": "one two"}']]),
        (r'a "{\"k\": \"$A\"} \$A 4\d" \$A', [["a", '{"k": "one two"} $A 4\\d', "$A"]]),
        ("""a "it's" "$EMPTY" 5$ '`x`'""", [["a", "it's", "", "5$", "`x`"]]),
    ],
)
def test_a_cell_is_read_as_bash_reads_it(cell, commands):
    assert read(cell) == commands


def test_assignments_and_the_lines_that_statements_begin_on():
    found = script.statements('# first\nA=x\n\nexport B="$(aws a \\\n b)"\naws c')
    assert [(s.line, s.assigns, s.is_command, script.words(s.text, str)) for s in found] == [
        (2, "A", False, ["x"]),
        (4, "B", True, ["aws", "a", "b"]),
        (6, None, True, ["aws", "c"]),
    ]


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("a 'b", "never closed"),
        ("a \\ \n b", "only if nothing follows"),
        ("a \\ # why\n b", "only if nothing follows"),
        ("a | b", "use --query"),
        ("a > b", "no shell"),
        ("a $(b)", "on a line of its own"),
        ('a "`b`"', "needs a shell"),
        ("a ${A:-b}", "needs a shell"),
    ],
)
def test_what_needs_a_shell_is_refused(cell, says):
    with pytest.raises(script.ScriptError, match=says):
        read(cell)


def test_an_unquoted_variable_with_several_words_is_refused_in_a_command():
    options = {"M": "--rest-api-id a1"}.__getitem__
    with pytest.raises(script.ScriptError, match="several words"):
        script.words("aws apigateway get-stages $M", options)
    assert script.words('aws x "$M"', options) == ["aws", "x", "--rest-api-id a1"]
