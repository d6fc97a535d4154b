"""A sound file of each kind, damaged at random, is read or refused with a message, and never crashes."""

import contextlib
import json
import random
import re

import pytest

from core.data.checks import check_corpus
from core.errors import DataError

SPAN = {"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]}
FLAT = {"text": "in Lima", "id": 1, "mood": [{"taxonomy": [["a"]]}], "annotation_id": 4, "lead_time": 1}
RESULTS = [{"from_name": "a", "value": {"choices": ["x"]}}, {"value": SPAN}]
SOUND = {
    "csv": 'id,text,label\n1,"in Lima, ""now""\nor never",a\n2,at home,b\n3,so so,a\n',
    "one-hot": "text,is_a,is_b\nin Lima,1,0\nat home,0,1\n",
    "arrays": "tokens,tags\n['in' 'Lima'],[0 1]\n['at' 'home'],[0 0]\n",
    "token rows": "doc,sentence_id,word,tag\nd,0,in,O\nd,1,at,-\nd,0,Lima,B-LOC\n",
    "conll": "-DOCSTART- -X- O\nin -X- _ O\nLima -X- _ B-Big town\n\nat -X- _ O\n",
    "fasttext": "__label__a , in Lima\n__label__b , at home\n",
    "rasa": "nlu:\n- intent: a\n  examples: |\n    - in [Lima](x)\n- intent: b\n  examples:\n  - text: hi\n",
    "splits": json.dumps({"train": [["in Lima", "a"], ["at home", "b"]], "test": [["so so", "a"]]}),
    "offsets": json.dumps([{"text": "🙂 Lima\r\n", "label": [[3, 7, "LOC"]]}], ensure_ascii=False),
    "label studio": json.dumps([{"data": {"text": "in Lima"}, "annotations": [{"result": RESULTS}]}]),
    "label studio min": json.dumps([FLAT, FLAT | {"id": 2, "mood": "b"}]),
    "prodigy": json.dumps([{"text": "in Lima", "spans": [SPAN | {"answer": "accept"}], "answer": "accept"}]),
}
OPTIONS = [{}, {}, {}, {"task": "tagging"}, {"task": "pair"}, {"header": False}]


def damaged(content, rng):
    """Whole words and strings move, so that most JSON stays valid and reaches the readers behind the parser."""
    pieces = re.findall(r'"[^"]*"|\w+|\W', content)
    values = [at for at, piece in enumerate(pieces) if piece[0] == '"' or piece.isalnum()]
    for _ in range(rng.randint(1, 2)):
        places = values if rng.random() < 0.8 else range(len(pieces))
        odd = rng.choice(["", "null", "[]", "{}", '""', "-1", "\n"])
        pieces[rng.choice(places)] = rng.choice([pieces[rng.choice(places)], odd])
    return "".join(pieces)


@pytest.mark.parametrize("kind", SOUND)
def test_damage_gives_a_reading_or_a_message(read, kind):
    assert read(SOUND[kind]).train
    rng, outcomes = random.Random(0), []
    for _ in range(60):
        with contextlib.suppress(DataError):
            outcomes.append(check_corpus(read(damaged(SOUND[kind], rng), **rng.choice(OPTIONS))))
    assert 0 < len(outcomes) < 60
