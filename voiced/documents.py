"""The text of a PDF."""

import io
import logging

from voiced.errors import UsageError
from voiced.text import encodable

LARGEST_PDF = 64 << 20
LONGEST_TEXT = 4 << 20  # characters


def is_pdf(data: bytes) -> bool:
    """Only the start counts, since a text may well mention the signature."""
    return data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"%PDF-")


def pdf_text(data: bytes, name: str) -> str:
    """The text of all pages, or a UsageError that calls the file `name`. This may take seconds."""
    if len(data) > LARGEST_PDF:
        raise UsageError(f"{name} is larger than {LARGEST_PDF >> 20} MB; give fewer pages.")
    import pypdf  # slow to import

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of every harmless flaw
    pages = []
    length = 0
    try:
        for page in pypdf.PdfReader(io.BytesIO(data)).pages:
            pages.append(page.extract_text().strip())
            length += len(pages[-1])
            if length > LONGEST_TEXT:
                break
    except pypdf.errors.FileNotDecryptedError:
        raise UsageError(f"{name} is encrypted; give a copy without a password.") from None
    except Exception:  # pypdf raises all kinds of errors on a damaged file
        raise UsageError(f"{name} is a damaged PDF; give a whole copy.") from None
    if length > LONGEST_TEXT:
        raise UsageError(f"{name} has more than {LONGEST_TEXT >> 20} MB of text; give fewer pages.")
    if not length:
        raise UsageError(f"{name} has no text, so it may be a scan; run it through OCR first.")
    text = "\n\n".join(filter(None, pages))
    return encodable(text.replace("\0", ""))  # from broken font tables
