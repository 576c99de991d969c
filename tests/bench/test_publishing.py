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


def test_messages_among_the_rows_cost_none_and_a_bare_header_replaces_nothing(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(PAGE)
    printed = "### Error (m)\n\n| A |\n|---|\nbuilding\n| 1 |\n\n### Speed\n\n| B |\n|---|\n"
    publish(printed, "abc1234", tmp_path)
    assert "| A |\n|---|\n| 1 |\n\n<sub>" in page.read_text()
    assert "| Not run again |" in page.read_text()
