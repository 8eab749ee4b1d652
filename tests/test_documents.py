import pytest

from tests.support.pdfs import pdf
from voiced import documents
from voiced.documents import is_pdf, pdf_text
from voiced.errors import UsageError


@pytest.mark.parametrize("password", [None, ""], ids=["plain", "restricted"])
def test_all_pages_are_read(password):
    data = pdf("The gate code is 4711.", "", "Bins go out on Monday.", password=password)
    assert is_pdf(data)
    assert pdf_text(data, "house.pdf") == "The gate code is 4711.\n\nBins go out on Monday."


def test_a_text_about_pdfs_is_no_pdf():
    assert not is_pdf(b"Such files start with %PDF-1.7.")


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: pdf("Private", password="secret"), "is encrypted"),
        (lambda: pdf("One", "Two")[:400], "is a damaged PDF"),
        (lambda: pdf("", ""), "has no text"),
        (lambda: pdf("word " * 30), "has more than"),
        (lambda: pdf("One") + bytes(10_000), "is larger than"),
    ],
)
def test_an_unusable_pdf_is_named(make, problem, monkeypatch):
    monkeypatch.setattr(documents, "LONGEST_TEXT", 100)
    monkeypatch.setattr(documents, "LARGEST_PDF", 10_000)
    with pytest.raises(UsageError, match=f"house.pdf {problem}"):
        pdf_text(make(), "house.pdf")
