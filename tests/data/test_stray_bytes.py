import pytest

from core.data.files.decoding import decode
from core.errors import DataError

TEXTS = {
    "de": ["Die Tür schließt nicht richtig", "Schöne Größe, gerne wieder", "Für den Preis völlig in Ordnung"],
    "ru": ["Чайник закипает очень быстро", "Ручка сломалась через неделю", "Крышка закрывается плотно"],
    "zh": ["房间很干净，服务也很周到", "早餐的种类太少了，而且很贵", "离地铁站很近，下次还会再来"],
    "ja": ["部屋はとてもきれいでした", "朝食の種類が少なくて残念です", "駅から近いので、また泊まりたいです"],
}


def table(texts, end="\n"):
    return "".join(f"{line}{end}" for line in ["text;label", *(f"{text};a" for text in texts)])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("language", TEXTS)
def test_a_stray_byte_in_utf8_is_refused_by_its_line(language, end):
    first, second, third = TEXTS[language]
    data, start = table([first, second, third], end).encode(), len(table([first], end).encode())
    for at, byte in enumerate(b"\x80\x92\xa0\xc3\xe9\xf0\xff", start):
        with pytest.raises(DataError, match="line 3 is not text in utf-8"):
            decode(data[:at] + bytes([byte]) + data[at:], None)


def test_a_row_pasted_in_another_encoding_is_refused_by_its_line():
    with pytest.raises(DataError, match="line 3 is not text in utf-8: 'd\ufffd'"):
        decode("text,label\nnaïve café,a\n".encode() + "déjà,b\n".encode("cp1252"), None)


@pytest.mark.parametrize(
    ("language", "encoding"),
    [
        ("de", "cp1252"),
        ("ru", "cp1251"),
        ("zh", "gbk"),
        ("zh", "utf-16"),
        ("ja", "shift_jis"),
        ("ja", "euc_jp"),
    ],
)
def test_a_file_that_is_wholly_in_another_encoding_is_read(language, encoding):
    text = table(TEXTS[language])
    assert decode(text.encode(encoding), None).text == text
