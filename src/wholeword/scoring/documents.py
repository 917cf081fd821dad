"""Judge documents one by one, for filtering a corpus."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields

from wholeword.errors import WholewordError
from wholeword.io.prose import text_of_record
from wholeword.network.network import Network
from wholeword.scoring.bits import score_stream
from wholeword.text.tokenizer import normalise


@dataclass(frozen=True)
class DocumentScore:
    bits_per_char: float  # of the exact text, with a last line end
    perplexity: float  # for each word and line end, whatever the typography


def score_document(network: Network, text: str) -> DocumentScore:
    text = normalise(text).removesuffix("\n") + "\n"
    plain, typography_bits = network.vocabulary.typography.coded(text)
    bits = sum(row.bits for row in score_stream(network, [plain]))
    exponent = bits / (len(plain.split()) + plain.count("\n"))
    return DocumentScore((bits + typography_bits) / len(text), 2 ** min(exponent, math.log2(1e308)))


def with_scores(network: Network, lines: Iterable[str], field: str, name: str) -> Iterator[str]:
    """Each record of some JSON Lines as it was written, with the scores added. One with no text gets nulls."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record, text = text_of_record(line, field, f"{name}, line {number}", "--documents")
        added = dict.fromkeys(column.name for column in fields(DocumentScore))
        try:
            added |= asdict(score_document(network, text)) if text else {}
        except WholewordError as error:
            raise WholewordError(f"{name}, line {number}: {error}") from error
        ending, copy = "", 1
        while any(key + ending in record for key in added):
            ending = f"_{(copy := copy + 1)}"
        yield f"{line.rstrip()[:-1]}, {json.dumps({key + ending: value for key, value in added.items()})[1:]}"
