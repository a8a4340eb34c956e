"""Tells a receipt from other mail, and reads what was paid."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from protonkit.kit.headers import Address
from protonkit.kit.html import without_links
from protonkit_mail.message import receipt_words as words
from protonkit_mail.message.money import SHARED_SIGNS, Amount, amounts, meaning_of, sole_currency
from protonkit_mail.message.written_dates import days_at

_MOST_READ = 100_000
_MOST_AMOUNTS = 10
_LONGEST_LABEL = 60
# Without a first letter, so that one quick search serves for either case.
_TOTAL_STEMS = ("otal", "OTAL", "esamt")
_LIKELIEST = {"$": "USD", "¥": "JPY"}
_QUOTED_LINE = re.compile("^>.*", re.MULTILINE)
_YEAR_OR_DATE = re.compile(
    r"(?:19|20)\d\d(?:[-/]\d\d?[-/]\d\d?)?|\d\d?[-/]\w{1,3}[-/]\d+|\d+(?:st|nd|rd|th)"
)


def read_receipt(
    subject: str, sender: Address | None, text: str, file_names: Sequence[str] = ()
) -> dict[str, Any] | None:
    """What a receipt or invoice says, with its doubts under `unsure`. None for other mail."""
    subject = subject[:300]
    title = _lower(subject)
    attached = any(words.FILE_NAME.search(name.lower()) for name in file_names)
    named, deal = words.DOCUMENT.search(title), words.DEAL.search(title)
    if not (attached or named or deal or any(stem in text for stem in _TOTAL_STEMS)):
        return None
    if words.NO_PAYMENT.search(title):
        return None
    if not (attached or named) and (words.SELLING.search(title) or words.SHIPPING.search(title)):
        return None

    is_reply = title.startswith(("re:", "aw:")) and not attached
    reading = _Reading(subject, sender, _QUOTED_LINE.sub("", text) if is_reply else text)
    reference, has_total = reading.reference(), bool(reading.totals)
    selling = words.SELLING.search(title)
    announced = attached or (
        not selling
        and (words.ONE_DOCUMENT.search(title) or (deal and words.CONFIRMED.search(title)))
    )
    if is_reply:  # People answer a receipt, and its subject and text come along.
        is_receipt = has_total and reading.signs(bool(named or deal), bool(reference)) >= 3
    elif announced:
        # "Booking confirmed" alone may be anything, but "Your invoice" is one even as a link.
        is_receipt = any((attached, named, has_total, reference, reading.priced))
    elif named:
        is_receipt = has_total or bool(reference and not selling)
    else:
        is_receipt = has_total and reading.signs(bool(deal), bool(reference)) >= 2
    if not is_receipt:
        return None

    total = reading.total()
    if words.REFUND.search(title):
        reading.doubts.append("This may be money paid back to you, not spent.")
    receipt = {
        "merchant": reading.merchant(),
        "reference": reference,
        "date": reading.day(),
        "total": total and reading.shown(total),
        "amounts": reading.all_shown(),
        "confidence": "low" if not total else "high" if announced and reference else "medium",
        "unsure": list(dict.fromkeys(reading.doubts)),
    }
    return {name: value for name, value in receipt.items() if value}


def _lower(text: str) -> str:
    """Lower case of the same length, so that places in it are places in the text."""
    return text.replace("İ", "I").lower()


class _Reading:
    def __init__(self, subject: str, sender: Address | None, text: str) -> None:
        if len(text) > _MOST_READ:  # The end may be an attached invoice.
            text = f"{text[: _MOST_READ // 2]}\n{text[-_MOST_READ // 2 :]}"
        self._subject, self._sender = subject, sender or Address("", "")
        self._text = f"{subject}\n{without_links(text)}"
        self.lowered = _lower(self._text)
        numbers = list(amounts(self._text))
        self.priced = [amount for amount in numbers if amount.currency]
        self.totals = self._best_labelled(numbers)
        self.doubts: list[str] = []
        self._meanings: dict[str, str] = {}

    def signs(self, *others: bool) -> int:
        """How many things speak for a receipt whose subject does not say that it is one."""
        lines = (line.strip() for line in self.lowered[:3000].split("\n") if len(line) < 60)
        heading = any(map(words.ONE_DOCUMENT.search, lines))
        desk = words.DOCUMENT.search(str(self._sender).lower())
        return sum((*others, heading, bool(desk), bool(words.PAID.search(self.lowered))))

    def merchant(self) -> str:
        # A payment service sends receipts for others, and names them in the subject.
        named = words.MERCHANT.search(self._subject)
        return named[1] if named else self._sender.name or self._sender.email

    def reference(self) -> str | None:
        for found in words.REFERENCE.finditer(self.lowered):
            priced = any(amount.start <= found.start(1) < amount.end for amount in self.priced)
            if not priced and not _YEAR_OR_DATE.fullmatch(found[1]):
                return self._text[found.start(1) : found.end(1)].rstrip("-/_")
        numbered = re.search(r"#(\d[\w-]{3,39})", self._subject)
        return numbered[1] if numbered else None

    def day(self) -> str | None:
        for label in words.DATED.finditer(self.lowered):
            before = self.lowered[max(0, label.start() - 16) : label.start()].rpartition("\n")[2]
            if not words.OTHER_DATE.search(before) and (days := days_at(self.lowered, label.end())):
                if len(days) == 1:
                    return days[0].isoformat()
                self.doubts.append(f"The date is {days[0]} or {days[1]}.")
                break
        return None

    def total(self) -> Amount | None:
        totals = self.totals
        if len({Decimal(total.value) for total in totals}) != 1:
            how_many = "Several different amounts are" if totals else "No amount is"
            self.doubts.append(f"{how_many} labelled as the total.")
            return None
        total = next((one for one in totals if one.currency), totals[0])
        ambiguous = re.fullmatch(r"\d+([.,])\d{3}", total.written)
        if ambiguous and not self._groups_with(ambiguous[1]):
            self.doubts.append(f"{total.written} is read as {total.value}.")
        return total if total.currency else total._replace(currency=sole_currency(self._text))

    def shown(self, amount: Amount) -> dict[str, str]:
        currency = amount.currency
        if currency in SHARED_SIGNS:
            if currency not in self._meanings:
                self._meanings[currency] = self._meaning(currency)
            currency = self._meanings[currency]
        if not currency:
            self.doubts.append("The total has no currency.")
            return {"amount": amount.value}
        return {"amount": amount.value, "currency": currency}

    def all_shown(self) -> list[dict[str, str]]:
        distinct = list({(one.value, one.currency): one for one in self.priced}.values())
        if len(distinct) > _MOST_AMOUNTS:
            self.doubts.append(f"Only the first {_MOST_AMOUNTS} amounts are listed.")
        return [self.shown(amount) for amount in distinct[:_MOST_AMOUNTS]]

    def _meaning(self, sign: str) -> str:
        if told := meaning_of(sign, self._text, self._sender.email):
            return told
        likeliest = _LIKELIEST.get(sign)
        self.doubts.append(
            f"{sign} is taken as {likeliest}."
            if likeliest
            else f"{sign} may be SEK, NOK, DKK or ISK."
        )
        return likeliest or sign

    def _groups_with(self, mark: str) -> bool:
        """Whether other amounts show that this mark groups thousands, by their decimal mark."""
        marks = {one.written[-3:-2] for one in self.priced if "." in one.value}
        return bool(marks) and mark not in marks

    def _best_labelled(self, numbers: list[Amount]) -> list[Amount]:
        ranked: dict[int, list[Amount]] = {}
        after = 0
        for amount in numbers:
            if (rank := _rank(self._label(amount, after))) is not None:
                ranked.setdefault(rank, []).append(amount)
            after = amount.end
        return ranked[min(ranked)] if ranked else []

    def _label(self, amount: Amount, after: int) -> str:
        """The words before an amount on its line, or else those of the line above."""
        before = self.lowered[max(after, amount.start - 4 * _LONGEST_LABEL) : amount.start]
        text = before.rstrip(" \t\n\xa0:|.*_=-")
        label = text.rpartition("\n")[2][-_LONGEST_LABEL:]
        heads_columns = "|" in label.lstrip("| ") and "\n" in before[len(text) :]
        return "" if heads_columns else label


def _rank(label: str) -> int | None:
    for rank, pattern in enumerate(words.TOTALS):
        if found := pattern.search(label):
            a_part = words.PART_OF_TOTAL.search(label) or (
                words.TAX_OR_SHIPPING.search(label) and not words.INCLUDING.search(label)
            )
            # In a sentence, a total's label is close to its amount.
            return None if a_part or len(label[found.end() :].split()) > 4 else rank
    return None
