import pytest

from gitork.secret_text import secret_in
from support.decisions import decide, replace_in
from support.skills import edit

# In parts, so that no scanner takes this file for a leak.
RANDOM = "x9Kq2LmZ7vRb" + "4TnW8cYd3HsF" + "6gJp1AeU5oXi"
SECRETS = [
    *(f"leaked {start}{RANDOM}" for start in ("sk-", "ghp_", "hf_", "npm_", "AIza", "glpat-")),
    "pasted sk-live-" + "made4tests by mistake",
    "キーはsk-ant-" + "api03-abcdefです",
    "AKIA" + "ABCDEFGH23456789",
    f"eyJ{RANDOM}.eyJ{RANDOM}.x",
    "-----BEGIN RSA PRIVATE KEY----- " + RANDOM,
    "send Authorization: Bearer " + "abc123def456ghi",
    "see https://hooks.slack.com/services/" + f"T000/B000/{RANDOM}",
    "use postgres://app:" + "swordfish@db/app",
    "from https://example.com/a?token=" + "abcdef123",
    "set DB_PASS=" + "swordfish",
    *("set DB_PASS=" + each for each in ("$up3rS3cret", "{x9!kQ2z", "*7hunter", "pa55(w0rd")),
    "STRIPE_KEY=" + "made-up-123",
    'now "api_key": ' + '"made-up-123"',
    "password: " + "pa$$w{rd",
    "the password is " + "hunter22.",
    "パスワードは" + "hunter22です",
    f"the key was {RANDOM}",
]
PROSE = [
    "Reverts 3f786850e387550fdab836ed7e6dc881de23001b, see #123",
    "sha256:" + "9f86d081884c7d65" * 4,
    f"integrity sha512-{RANDOM}{RANDOM}==",
    "run 550e8400-e29b-41d4-a716-446655440000",
    f"https://docs.example.com/document/d/{RANDOM}/edit?usp=sharing",
    "ssh://git@example.com:2222/team/skills and git@example.com:team/skills",
    "request req_011CSHoEeqs5C35K2UUqR7Fy failed",
    "Stop asking for the password: users complained",
    "The password is required, and the token: refreshed hourly",
    "password reset flow, password 2-factor prompt, password is base64",
    "secret: rotation/expiry; token: 128000; token: v1.2.3",
    "max_tokens=128000 and min_pass=7.5 and PASS=12/12",
    "Read API_KEY=$API_KEY, TOKEN=<your token>, SECRET=${{ secrets.X }} or PASSWORD=xxxxxxxx",
    "TOKEN=${TOKEN:-none} TOKEN=$(cat file) SECRET={{secret}} SECRET=$secret PASSWORD=********",
    "PASSWORD=%PASSWORD% TOKEN=[redacted] TOKEN=<api-token> API_KEY=getenv(NAME) SECRET=$HOME/key",
    "api_key=os.environ['KEY'] and token: GITHUB_TOKEN",
    "postgres://user:password@localhost/db",
    "Use Bearer authentication, with sk-learn, hf_hub_download and npm_config_registry",
    "task-test-runner2 and risk-live-updates2",
    "Rename AbstractSingletonProxyFactoryBean2Adapter in src/Components/UserProfile2/Avatar",
    "Never print -----BEGIN PRIVATE KEY----- blocks",
    "パスワードを再設定する手順を追加。トークン: 期限切れの場合",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_noticed(text):
    assert secret_in(text)


@pytest.mark.parametrize("text", PROSE)
def test_prose_hashes_and_urls_pass(text):
    assert secret_in(text) is None


@pytest.mark.parametrize(
    "command",
    [
        ["release", "notes"],
        ["release", "--all", "--no-verify"],
        ["seal", "notes", "--margin", "1"],
        ["retire", "notes"],
        ["rollback", "notes", "1.0.0", "--yes"],
        ["decision", "amend"],
    ],
)
def test_a_reason_with_a_secret_is_stored_nowhere(sealed, command):
    edit(sealed, 5)
    if "amend" in command:
        replace_in(sealed, decide(sealed, "Use files")["path"], "One machine", "A machine")
    before = sealed.head(), sealed.files(), sealed.json("log")
    refusal = sealed.ork(*command, "-m", f"It was ghp_{RANDOM}", code=2).stderr
    assert "seems to hold an access token" in refusal
    assert RANDOM not in refusal + sealed.every_object()
    assert (sealed.head(), sealed.files(), sealed.json("log")) == before
