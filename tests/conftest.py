import os
import sys
import sysconfig
import uuid

import pytest

# MindSpore reads this on import. It leaves only errors in its log.
os.environ["GLOG_v"] = "3"  # noqa: SIM112
# So that `msfix` and `python` in a test's command are the ones under test, whether or not the environment is activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test meets another's results, or fills the user's cache."""
    monkeypatch.setenv("MSFIX_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "caches" / uuid.uuid4().hex))


def pytest_addoption(parser):
    parser.addoption("--without-mindspore", action="store_true", help="skip the tests that need MindSpore")


def pytest_configure(config):
    if config.getoption("--without-mindspore"):
        sys.modules["mindspore"] = None  # as if it were not installed


def _failing_skips_in_ci(report):
    """CI installs everything, so a skip there means that something went untested by accident."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped when CI=true. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failing_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failing_skips_in_ci((yield))
