from bench.common import print_table
from bench.publishing import publish

PAGE = """# Figures

<!-- bench Error (m) -->
| Old |
|---|
<!-- /bench -->

Prose stays.

<!-- bench Speed -->
| Not run again |
<!-- /bench -->
"""


def test_a_printed_table_replaces_only_its_own_place(tmp_path, capsys):
    page = tmp_path / "page.md"
    page.write_text(PAGE)
    print_table("Error (m)", ["Array", "Error"], [["ring", r"0.1 \1"]])
    print_table("Asked for by no page", ["A"], [[1]])
    printed = capsys.readouterr().out
    publish(printed, "abc1234", tmp_path)
    publish(printed, "abc1234", tmp_path)
    table = "\n| Array | Error |\n|---|---|\n| ring | 0.1 \\1 |\n"
    stamp = "\n<sub>Measured at commit abc1234.</sub>\n"
    assert page.read_text() == PAGE.replace("| Old |\n|---|\n", table + stamp)
