"""Large texts of invented words, made quickly. Texts of different seeds share no passage."""

from random import Random


def prose(size, seed, language="English"):
    """About `size` bytes, in lines of a dozen words."""
    random = Random(0)
    letters, space = (
        ("etaoinshrdlu", " ") if language == "English" else ("あいうえお日本語文書", "")
    )
    words = ["".join(random.choices(letters, k=5)) + space for _ in range(20_000)]
    random = Random(seed)
    phrases = ["".join(random.choices(words, k=6)).encode() for _ in range(min(size, 2**20) // 20)]
    count = size // (2 * len(phrases[0]) + 1)
    halves = zip(*(random.choices(phrases, k=count) for _ in range(2)), strict=True)
    return b"\n".join(map(b"".join, halves))
