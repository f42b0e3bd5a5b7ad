"""Bytes as text, in UTF-8 or as Windows saves it."""

from codecs import BOM_UTF16_BE

# Windows-1256 is left out: every byte is valid in it, so it would claim any UTF-8 with a stray byte.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp949", "cp932", "gb18030", "big5", "cp874"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1257"),
)
MARK = "\ufeff"


def encoding_of(data: bytes) -> str | None:
    """A codec that reads a byte order mark as `MARK`, and writes none of its own. None for binary data."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    wide = "utf-16-be" if data.startswith(BOM_UTF16_BE) else "utf-16-le"
    name = found["encoding"]
    return name and {"ascii": "utf-8", "utf-8-sig": "utf-8", "utf-16": wide}.get(name, name)


def decoded(data: bytes, encoding: str) -> str:
    """With no byte order mark, and `\\n` at each line's end."""
    return plain_line_ends(data.decode(encoding, "replace").removeprefix(MARK))


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
