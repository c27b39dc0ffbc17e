import pytest

from gitork.evolution.secrets import without_secrets


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('SECRET_KEY = "{}"', "open sesame"),
        ('  "apiKey": "{}",', "opensesame"),
        ("export DB_PASSWORD={}", "sesame42"),
        ("  password: {}", "sesame42"),
        ("url = 'postgres://app:{}@db/app'", "sesame"),
        ('curl -H "Authorization: Bearer {}"', "sesame4242"),
        ("Client('{}')", "ghp_" + "x" * 20),
        ("connect({})", "a1b2c3d4" * 4),
    ],
)
def test_a_secret_is_masked(line, secret):
    assert without_secrets([line.format(secret)]) == [line.format("[secret]")]


def test_code_that_only_speaks_of_secrets_stays():
    lines = [
        'token = os.environ["API_TOKEN"]',
        "    password: SecretStr",
        "    page_token=next_token,",
        'headers = {"Authorization": f"Bearer {token}"}',
        "class Base64EncodedSha256Digest:",
    ]
    assert without_secrets(lines) == lines
