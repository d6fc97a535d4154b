from core.corpus import Example
from core.models.embeddings import parser

SHORT, LONG = Example("The cat sat down."), Example("She didn't stay. " * 6)


def test_the_parser_never_holds_more_than_a_batch_of_words(monkeypatch):
    monkeypatch.setattr(parser, "_BATCH_WORDS", 12)
    english, held = parser.Parser(), []
    encoder = english.nlp.get_pipe("tok2vec")
    predict = encoder.predict
    monkeypatch.setattr(encoder, "predict", lambda docs: held.append(sum(map(len, docs))) or predict(docs))
    examples = [SHORT, SHORT, SHORT, LONG, SHORT]
    parsed = english.annotate(examples, parse=True)
    assert held == [10, 5, 12, 12, 6, 5]
    assert [each | {"heads": []} for each in parsed] == english.annotate(examples, parse=False)
    assert parsed[0]["heads"] == parsed[4]["heads"] == [1, 2, 2, 2, 2]
    assert [head // 12 for head in parsed[3]["heads"]] == [word // 12 for word in range(30)]
