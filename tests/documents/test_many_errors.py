from lakepact.documents.document import read_document
from lakepact.documents.validation import MAX_ERRORS
from tests.support.contracts import contract_text


def test_a_refusal_stops_listing_errors_and_says_so():
    text = contract_text() + "".join(f"key{n}: 1\n" for n in range(20_000))
    *listed, last = read_document(text.encode(), "contract.yaml").diagnostics
    assert (len(listed), last.message) == (MAX_ERRORS, f"there are more errors than these {MAX_ERRORS}")
