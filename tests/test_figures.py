"""The manual gives the figures that the shipped models record."""

from scripts.write_figures import PAGE, recorded, with_figures


def test_the_page_is_what_the_script_writes():
    page = PAGE.read_text("utf-8")
    assert with_figures(page, recorded()) == page, "Run scripts/write_figures.py"


def test_a_new_figure_changes_its_own_line_alone():
    page, figures = PAGE.read_text("utf-8"), recorded()
    figures["reports"]["small"]["comparison"]["comparison"]["this model"]["auc_mean"]["value"] = 0.1234
    lines = zip(page.splitlines(), with_figures(page, figures).splitlines(), strict=True)
    [changed] = [new for old, new in lines if new != old]
    assert changed.split(" | ")[2] == "0.123"
