import pytest

import core
from core.tasks.words import WordRule

NEWSWIRE = WordRule.learn(
    ["Mr.", "Smith", "'s", "well-known", "firm", ",", "U.S.", "did", "n't", "1,200", "."]
)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Handel 's Messiah opened in Dublin .", "Handel 's Messiah opened in Dublin ."),
        ("Handel's Messiah opened in Dublin.", "Handel 's Messiah opened in Dublin ."),
        ('Mr. Li (of the U.K.) didn\'t say "no"...', 'Mr. Li ( of the U.K. ) did n\'t say " no " ...'),
        ("Jean-Pierre won 6-4, for $1,500.50!", "Jean-Pierre won 6-4 , for $ 1,500.50 !"),
        ("Mr. Li , 1996-08-22", "Mr. Li , 1996-08-22"),
        ("Re : Anna flew to Paris, then Rome.", "Re : Anna flew to Paris , then Rome ."),
    ],
)
def test_typed_text_is_split_as_newswire_was(typed, words):
    assert NEWSWIRE.split(typed) == tuple(words.split())


def test_other_habits_are_learned_too():
    assert WordRule.learn(["it's", "@you", "!"]).split("Handel's here!") == ("Handel's", "here", "!")
    assert WordRule.learn(["it", "'", "s", "@you"]).split("Handel's 6-4") == (
        "Handel",
        "'",
        "s",
        "6",
        "-",
        "4",
    )


@pytest.mark.parametrize(
    "text", ["Handel 's Messiah opened in Dublin .", "Handel's Messiah opened in Dublin."]
)
def test_a_tagger_finds_whole_words(text):
    (found,) = core.predict("sample-entities", [text], embeddings=["glove"], device="cpu")
    assert {each.text for each in found.answers["glove"].entities} <= {"Handel", "Messiah", "Dublin"}
    assert found.answers["glove"].entities[-1].start == 5
