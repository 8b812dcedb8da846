from types import SimpleNamespace

from msfix.report import progress


def test_the_bar_waits_a_second_is_throttled_and_fits_the_line(monkeypatch):
    clock, drawn = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    bar = progress.ProgressBar(SimpleNamespace(can_redraw=True, columns=lambda: 40, write=drawn.append))
    for clock.now, done in [(0.9, 1), (1.0, 50), (1.01, 51), (1.2, 80)]:
        bar(done, 100)
    with bar.paused():
        clock.now = 60
        bar(85, 100)
    for clock.now in (60.9, 61):
        bar(90, 100)
    assert "".join(drawn).split("\r\x1b[K") == [
        "",
        "Checking [#####-----] 50/100 files, 1 s",
        "Checking [########--] 80/100 files, 1 s",
        "",
        "Checking [#########-] 90/100 files, 2 s",
    ]
