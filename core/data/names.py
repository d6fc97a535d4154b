"""The column names that people and tools use, as `name_key` spells them. Earlier names win."""

import re

TEXT = (
    *("text", "sentence", "review", "reviewtext", "comment", "commenttext", "message", "tweet", "tweettext"),
    *("utterance", "content", "body", "document", "phrase", "query", "question", "feedback", "input", "sms"),
    *("description", "abstract", "headline", "title", "prompt", "post", "data", "texte", "texto"),
)
PAIRS = (
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("1string", "2string"),
    ("text", "textb"),
    ("text", "textpair"),
    ("text", "text2"),
    ("text", "hypothesis"),
    ("claim", "evidence"),
    ("question", "passage"),
    ("query", "passage"),
)
LABEL = ("label", "goldlabel", "labels", "class", "target", "gold", "y", "isduplicate", "accept", "cats")
PREDICTION = (
    *(
        "prediction",
        "predictions",
        "predicted",
        "pred",
        "preds",
        "predictedlabel",
        "predlabel",
        "ypred",
        "yhat",
    ),
    *("predictedtag", "predictedtags", "predictedclass", "output"),
)
# These name one aspect of a text, and a file can have several.
ASPECT = (
    *("sentiment", "polarity", "category", "categories", "intent", "emotion", "topic", "quality"),
    *("tag", "tags", "choice"),
)
SCORE = ("score", "similarity", "relatedness", "relatednessscore", "rating", "stars")
IDENTIFIER = ("id", "idx", "index", "uid", "uuid", "no", "nr", "row", "unnamed0", "date", "timestamp", "url")
BOOKKEEPING = (
    *("split", "set", "fold", "author", "user", "source"),
    *("annotator", "annotationid", "createdat", "updatedat", "leadtime"),
)

TOKEN = ("token", "tokens", "word", "words", "form", "text", "sentence")
TAG = ("nertags", "nertag", "ner", "tag", "tags", "label", "labels", "entity", "bio", "iob", "slots", "slot")
SENTENCE_ID = (
    *("sentenceid", "sentid", "sentenceidx", "sentenceno", "sentencenumber", "sentencenum", "sentenceindex"),
    *("sentence", "sent", "sid"),
)
SPANS = ("spans", "entities", "label", "labels", "ents", "annotations")

INPUTS = frozenset((*TEXT, *TOKEN, *(name for pair in PAIRS for name in pair)))
TARGETS = frozenset((*LABEL, *ASPECT, *SCORE, *TAG))
KNOWN = INPUTS | TARGETS | frozenset((*IDENTIFIER, *SENTENCE_ID))


def name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def name_words(name: str) -> list[str]:
    """'airlineSentiment_2' is airline, sentiment, 2."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
