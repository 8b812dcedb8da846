from types import SimpleNamespace

from msfix.report import progress


def test_the_bar_waits_a_second_is_throttled_and_fits_the_line(monkeypatch):
    clock, drawn = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    bar = progress.ProgressBar(SimpleNamespace(can_redraw=True, columns=lambda: 28, write=drawn.append))
    for clock.now, done in [(0.9, 1), (1.0, 50), (1.01, 51), (1.2, 80)]:
        bar(done, 100)
    bar.clear()
    bar(90, 100)
    bar.clear()
    assert "".join(drawn).split("\r\x1b[K") == ["", "Checking [####-----] 50/100", "Checking [#######--] 80/100", ""]
