"""Users' names, in files that cannot hold every character."""

_SPELT = {code: repr(chr(code))[1:-1] for code in (*range(32), 127)}


def without_controls(text: str) -> str:
    """Spell out control characters, which XML forbids and no font can draw."""
    return text.translate(_SPELT)
