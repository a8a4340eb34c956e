import pytest

from protonkit.kit.mime import Address
from protonkit_mail.message.receipts import read_receipt

SHOP = Address("Harbour Books", "orders@harbour.example")


def total_of(text, subject="Your receipt", sender=SHOP):
    return " ".join(read_receipt(subject, sender, text).get("total", {}).values())


def test_a_receipt_gives_merchant_reference_date_and_amounts():
    text = (
        "Order no. HB-20417\nDelivery date: 9 March 2026\nOrder date: Tuesday, 3 March 2026\n"
        "Atlas | £40.00\nSubtotal | £40.00\nTotal VAT | £8.00\nTotal | £48.00"
    )
    assert read_receipt("Order confirmation", SHOP, text) == {
        "merchant": "Harbour Books",
        "reference": "HB-20417",
        "date": "2026-03-03",
        "total": {"amount": "48.00", "currency": "GBP"},
        "amounts": [{"amount": one, "currency": "GBP"} for one in ("40.00", "8.00", "48.00")],
        "confidence": "high",
    }


@pytest.mark.parametrize(
    ("written", "total"),
    [
        ("US$1,234.56", "1234.56 USD"),
        ("1.234,56 €", "1234.56 EUR"),
        ("1 234,56\xa0EUR", "1234.56 EUR"),
        ("1\u202f234,56 zł", "1234.56 PLN"),
        ("CHF 1'234.56", "1234.56 CHF"),
        ("Fr. 12.–", "12 CHF"),
        ("₹1,23,456.00", "123456.00 INR"),
        ("R$ 1.234.567,80", "1234567.80 BRL"),
        ("$12.00 CAD", "12.00 CAD"),
        ("-€5.00", "-5.00 EUR"),
        ("(EUR) 12.50", "12.50 EUR"),
        ("- £3.20.", "3.20 GBP"),
        ("12€50", "12.50 EUR"),
        ("12 € 50", "12.50 EUR"),
        ("1 212\xa0€\xa050 TTC", "1212.50 EUR"),
        ("12 euros 05, merci", "12.05 EUR"),
        ("12 € 20 %", "12 EUR"),
        ("12 € 10 mars 2026", "12 EUR"),
        ("12 € 10.03.2026", "12 EUR"),
        ("12 € 30 €", "12 EUR"),
        ("------£45.00", "45.00 GBP"),
        ("......45.00 EUR", "45.00 EUR"),
    ],
)
def test_an_amount_is_exact_however_it_is_written(written, total):
    assert total_of(f"Total: {written}") == total


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (
            "Ihre Rechnung",
            "Rechnungsnummer: 7731\nRechnungsdatum: 03.04.2026\n"
            "Summe netto 10,00 €\nGesamtbetrag inkl. 19% MwSt. 11,90 €",
        ),
        (
            "Votre facture",
            "Facture n° 7731\nDate : 3 avril 2026\nTotal HT 10,00 €\nTotal TTC 11,90 €",
        ),
        ("Confirmación de pedido", "Pedido nº 7731\nFecha: 3 de abril de 2026\nTotal\n11,90 €"),
        ("Conferma ordine", "Ordine n. 7731\nData: 3 aprile 2026\nTotale (IVA inclusa) € 11,90"),
        (
            "Uw factuur",
            "Factuurnummer 7731\nFactuurdatum 2026-04-03\nSubtotaal € 10,00\nTotaal € 11,90",
        ),
        ("Fatura da sua encomenda", "Fatura n.º 7731\nData: 3 abril 2026\nTotal a pagar 11,90 €"),
        (
            "Payment received",
            "Invoice #7731\nDate paid April 3, 2026\nAmount paid €11.90\nBalance due €0.00",
        ),
    ],
)
def test_the_main_european_languages_are_read(subject, text):
    receipt = read_receipt(subject, SHOP, text)
    assert (receipt["reference"], receipt["date"]) == ("7731", "2026-04-03")
    assert receipt["total"] == {"amount": "11.90", "currency": "EUR"}


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("20% off your next order", "Atlas £40.00, now £32.00. Total savings £8.00"),
        ("Spring books", "Three atlases for a total of £90.00. Order now!"),
        ("You left something in your cart", "Atlas £40.00\nTotal £40.00"),
        ("Never lose a receipt again", "Plans from £5.00 a month."),
        ("Your order has shipped", "Order 20417 is on its way."),
        ("Payment failed for invoice 7731", "Total £40.00"),
        ("Read receipt: Outing", "Your message was read."),
        ("Question about the invoice", "Could you call me?"),
        ("Re: Your receipt, order 20417", "This is wrong.\n> Order 20417\n> Total £40.00"),
        ("Re: Trip", "The total was £90.00, so £30.00 each."),
        ("Confirm your address in order to go on", "Plans from £5.00 a month."),
        ("Confirmation of receipt of your application", "Reference number 20417"),
    ],
)
def test_mail_that_only_mentions_money_is_not_a_receipt(subject, text):
    assert read_receipt(subject, SHOP, text) is None


def test_a_receipt_is_known_by_its_body_when_the_subject_is_silent():
    text = "Thanks for riding, Ana\nTotal €14.20\nHere is your receipt\nUnsubscribe"
    assert total_of(text, subject="Your Tuesday trip") == "14.20 EUR"


def test_an_attached_invoice_is_a_receipt_and_its_text_completes_it():
    bare = read_receipt("March", SHOP, "See attached.", ["Invoice_7731.pdf"])
    whole = read_receipt("March", SHOP, "See attached.\nInvoice 7731\nTotal £9.00", ["Invoice.pdf"])
    assert (bare["confidence"], whole["confidence"]) == ("low", "high")


def test_a_payment_service_is_not_taken_for_the_merchant():
    assert read_receipt("Your receipt from Kiln Co #12-34", SHOP, "")["merchant"] == "Kiln Co"


@pytest.mark.parametrize(
    ("text", "missing", "doubt"),
    [
        ("Atlas £40.00\nGlobe £9.00", "total", "No amount is labelled"),
        ("Total £40.00\nTotal £9.00", "total", "Several different amounts"),
        ("Date: 03/04/2026\nTotal £9.00", "date", "2026-03-04 or 2026-04-03"),
        ("Total $9.00", None, "$ is taken as USD"),
        ("Total 1.234 €", None, "1.234 is read as 1234"),
    ],
)
def test_a_doubt_is_stated_and_not_guessed_away(text, missing, doubt):
    receipt = read_receipt("Your receipt", SHOP, text)
    assert missing not in receipt
    assert doubt in " ".join(receipt["unsure"])


def test_a_shared_currency_sign_is_settled_by_the_text():
    assert total_of("Total 129,00 kr\nAll prices in SEK") == "129.00 SEK"


@pytest.mark.parametrize(
    "other",
    [
        "Total distance: 12.40 km",
        "Total includes VAT of €2.00",
        "Gesamtbetrag enthält 2,00 € MwSt.",
        "Price | Item | Total\n€5.00 | Atlas",
    ],
)
def test_a_measure_a_tax_or_a_column_head_is_not_the_total(other):
    assert total_of(f"{other}\nAmount: €9.00") == "9.00 EUR"


def test_a_bill_and_mail_from_a_receipts_desk_are_receipts():
    desk = Address("Cab Receipts", "noreply@cab.example")
    assert total_of("Thanks for riding\nTotal €14.20", "Your Tuesday trip", desk) == "14.20 EUR"
    assert total_of("Amount due: £45.20", "Your bill is ready") == "45.20 GBP"


def test_a_date_is_not_taken_for_the_merchant():
    assert read_receipt("Your receipt from Mar 3, 2026", SHOP, "")["merchant"] == SHOP.name


def test_a_refund_does_not_pass_for_spending():
    assert "paid back" in read_receipt("Your refund receipt", SHOP, "Total £9.00")["unsure"][0]


def test_only_the_ends_of_a_long_text_are_read():
    filler = "word\n" * 10_000
    assert (
        total_of(f"Total £9.00\n{filler * 2}") == total_of(f"{filler * 2}Total £9.00") == "9.00 GBP"
    )
    assert total_of(f"{filler}Total £9.00\n{filler}") == ""


def test_the_first_3000_numbers_are_read_and_ten_amounts_listed():
    totals = [total_of("7\n" * count + "Total £9.00") for count in (2999, 3000)]
    assert totals == ["9.00 GBP", ""]
    receipt = read_receipt("Your receipt", SHOP, "".join(f"Item £{n}.00\n" for n in range(11)))
    assert len(receipt["amounts"]) == 10 and "first 10" in " ".join(receipt["unsure"])
