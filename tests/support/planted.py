"""Random secrets of many shapes, and the places in files where people put them."""

import base64
import string

ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = ["marmalade", "walrus", "quince", "zeppelin", "tundra", "bassoon", "juniper", "gazebo"]
KANA = "あいうえおかきくけこさしすせそまみむめも"

# Each line of a place is a line of the file. `@@` is where the secret goes.
PLACES = {
    "py": [
        'db = connect(HOST, password="@@")',
        "DB_PASS = '@@'",
        'T = os.getenv("TOKEN", "@@")',
        'client = Client(b"@@")',
        'url = f"postgres://app:@@@{host}/app"',
        "connect(@@)",
        "run()  # staging takes @@",
        "# @@",
        'NOTE = """\nfirst\n@@\n"""',
        '"""Reach the server with @@ for now."""',
        "@@",  # within a string that begins before the changed lines
        "    admin @@",
        "word: @@",
        "word = @@",
        "postgres://app:@@@db/app",
    ],
    "ts": [
        "const db = open({ pw: '@@' });",
        "const url = `https://app:@@@${host}`;",
        "const text = `\n@@\n`;",
        "/*\n * @@\n */",
        "start(); // @@",
        "<p>Use @@ here</p>",
    ],
    "go": ['dsn := "app:@@@tcp(db)/app"', "key := `@@`"],
    "rb": ["text = <<~END\n  @@\nEND", "login %w[admin @@]"],
    "sql": [
        "CREATE USER app IDENTIFIED BY '@@';",
        "ALTER USER app IDENTIFIED BY @@;",
        "INSERT INTO users VALUES (1, '@@'); -- @@",
    ],
    "sh": [
        "export DB_PASS=@@",
        "KEY='@@' ./run # prod",
        "mysql -u root -p@@ shop",
        "echo @@ | docker login",
        'curl -H "Authorization: Bearer @@" "$URL"',
        "cat <<EOF\n@@\nEOF",
        "@@",
    ],
    "envrc": ["export API_TOKEN_PROD=@@", "X=@@"],
    "env": ["DB_PASS=@@"],
    "yml": ["  pw: @@", '  pw: "@@" # prod', "  - @@", "  - KEY=@@", "key: |\n  @@", "  @@"],
    "toml": ['pw = "@@"', "pw = '''\n@@\n'''", 'keys = ["@@"]'],
    "ini": ["pw = @@", "pw=@@", "; @@"],
    "json": ['  "pw": "@@",', '{"a":{"b":"@@"}}', '  "@@",'],
    "crt": ["-----BEGIN PRIVATE KEY-----\n@@\n-----END PRIVATE KEY-----"],
    "csv": ["admin,@@"],
    "xml": ["<pw>@@</pw>"],
    "md": [
        "The password is @@.",
        "Open the staging site with @@ and look around.",
        "| admin | @@ |",
        "Run `psql postgres://app:@@@db`.",
        "```\nconnect(@@)\n```",
        "@@",
        "パスワードは@@です。",
        "検証環境には「@@」で入ってください。",
    ],
    "txt": ["admin / @@", "初期値は @@ です"],
}


def every_place():
    return [(ending, place) for ending, places in PLACES.items() for place in places]


def secrets_of_every_shape(random):
    def some(letters, number):
        return "".join(random.choices(letters, k=number))

    def word():
        return random.choice(WORDS)

    return [
        word(),
        word().upper(),
        " ".join(random.sample(WORDS, 4)),
        f"{word()}{random.choice('-._/')}{word()}",
        f"{word().title()}{some(string.digits, 2)}{random.choice('$!#&@{%')}{word()}!",
        f"{word()}${{{word()}}}",
        some(string.ascii_lowercase, 16),
        some(string.digits, 10),
        some(ALPHANUMERIC + string.punctuation, 20),
        some("0123456789abcdef", 32),
        "hf_" + some(string.ascii_letters, 34),
        "AIza" + some(ALPHANUMERIC + "-_", 35),
        "npm_" + some(ALPHANUMERIC, 36),
        "AKIA" + some(string.ascii_uppercase + "234567", 16),
        ".".join(some(ALPHANUMERIC, 24) for _ in range(3)),
        base64.b64encode(random.randbytes(random.randrange(10, 48))).decode(),
        some(KANA, 8),
    ]


def pieces_in(text, secret, length):
    """The stretches of the secret that the text has."""
    stretches = (secret[start : start + length] for start in range(len(secret) - length + 1))
    return [stretch for stretch in stretches if stretch in text]
