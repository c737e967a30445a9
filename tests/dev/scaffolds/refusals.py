from labsupport import cli


def refusal(tree, capsys, *arguments):
    """What `eventlab dev` says as it refuses, having left the tree as it was."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tree.rglob("*")}

    before = contents()
    assert cli.main(["dev", *arguments]) == 2
    assert contents() == before
    return capsys.readouterr().err
