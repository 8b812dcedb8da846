"""From a remote's URL to a forge, and where the token may go. Only text is handled: nothing here connects."""

from pathlib import Path

import pytest

from msfix.bot.forges import locate
from msfix.bot.remote import parse_remote
from msfix.bot.token import require_private_channel
from msfix.errors import MsfixError


def remote(url):
    return parse_remote(url, Path("/clone"))


@pytest.mark.parametrize(
    ("url", "forge", "api", "repository"),
    [
        ("https://github.com/o/r.git", "github", "https://api.github.com", "o/r"),
        ("https://ci:pw@WWW.GitHub.com/o/r/", "github", "https://api.github.com", "o/r"),
        ("git@github.com:o/r.git", "github", "https://api.github.com", "o/r"),
        ("ssh://git@ssh.github.com:443/o/r.git", "github", "https://api.github.com", "o/r"),
        ("https://acme.ghe.com/o/r", "github", "https://api.acme.ghe.com", "o/r"),
        ("https://github.acme.invalid/o/r", "github", "https://github.acme.invalid/api/v3", "o/r"),
        ("git@gitlab.com:a/b/r.git", "gitlab", "https://gitlab.com/api/v4", "a/b/r"),
        ("https://gitee.com/o/r.git", "gitee", "https://gitee.com/api/v5", "o/r"),
        ("git@gitcode.com:o/r.git", "gitcode", "https://api.gitcode.com/api/v5", "o/r"),
        ("https://atomgit.com/o/r.git", "gitcode", "https://api.atomgit.com/api/v5", "o/r"),
        ("https://gitea.acme.invalid:8443/git/o/r", "gitea", "https://gitea.acme.invalid:8443/git/api/v1", "o/r"),
    ],
)
def test_the_remote_names_the_forge(url, forge, api, repository):
    site = locate(remote(url), None, None)
    assert (site.kind.name, site.api_url, site.repository) == (forge, api, repository)
    assert site.serves(remote(url))


def test_the_api_url_names_the_forge_and_its_sub_path():
    site = locate(remote("https://acme.invalid/code/a/b/r.git"), None, "https://acme.invalid/code/api/v4/")
    assert (site.kind.name, site.repository) == ("gitlab", "a/b/r")


@pytest.mark.parametrize(
    ("url", "api", "words"),
    [
        ("https://acme.invalid/o/r", None, "pass --forge"),
        ("https://acme.invalid/o/r", "https://acme.invalid/api/v5", "pass --forge"),
        ("../elsewhere.git", None, "a local folder"),
        ("https://gitea.invalid/r", None, "OWNER/NAME"),
        ("https://u:secret@gitea.invalid:port/o/r", None, "malformed"),
        ("https://gitea.invalid/o/r", "https://u:secret@gitea.invalid/api/v1", "no user, password or query"),
        ("https://gitea.invalid/o/r", "https://gitea.invalid/api/v1?token=secret", "no user, password or query"),
        ("https://gitea.invalid/o/r", "gitea.invalid/api/v1", "https://HOST/PATH"),
    ],
)
def test_an_unusable_address_is_refused_without_being_repeated(url, api, words):
    with pytest.raises(MsfixError, match=words) as caught:
        locate(remote(url), None, api)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("host", ["other.invalid", "gitea.invalid.other.invalid", "notgitea.invalid"])
def test_another_host_is_not_the_forges(host):
    other = remote(f"https://{host}/o/r")
    assert not locate(other, None, "https://gitea.invalid/api/v1").serves(other)


@pytest.mark.parametrize("host", ["gitea.invalid", "127.0.0.1.invalid", "localhost.invalid", "192.0.2.1"])
def test_plain_http_is_only_for_loopback(host):
    for allowed in (f"https://{host}", "http://127.0.0.1:3000", "http://localhost", "http://[::1]"):
        require_private_channel(allowed)
    with pytest.raises(MsfixError, match="never sent over plain HTTP"):
        require_private_channel(f"http://{host}/api/v1")
