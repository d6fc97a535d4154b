"""The names that people and tools give columns and splits, as `name_key` spells them. Earlier names win."""

import re

TEXT = (
    *("text", "sentence", "review", "reviewtext", "comment", "commenttext", "message", "tweet", "tweettext"),
    *("utterance", "content", "body", "document", "phrase", "query", "question", "feedback", "input", "sms"),
    *("description", "abstract", "headline", "title", "prompt", "post", "data", "texte", "texto"),
)
TEXT_LIST = (
    *("patterns", "examples", "utterances", "trainingphrases", "phrases", "samples", "texts", "questions"),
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
FIRST_OF_PAIR = ("question", "query", "qtext", "premise", "claim", "context")
LABEL = ("label", "goldlabel", "labels", "class", "target", "gold", "y", "isduplicate", "accept", "cats")
PREDICTION = (
    *("prediction", "predictions", "predicted", "pred", "preds", "predictedlabel", "predlabel", "ypred"),
    *("yhat", "predictedtag", "predictedtags", "predictedclass", "output"),
)
# These name one aspect of a text, and a file can have several.
ASPECT = (
    *("sentiment", "polarity", "category", "categories", "intent", "emotion", "topic", "quality"),
    *("tag", "tags", "choice"),
)
SCORE = ("score", "similarity", "relatedness", "relatednessscore", "rating", "stars")
JUDGEMENT = ("verdict", "annotation", "judgement", "judgment", "truth", "stance")
IDENTIFIER = ("id", "idx", "index", "uid", "uuid", "no", "nr", "row", "unnamed0", "date", "timestamp", "url")
BOOKKEEPING = (
    *("split", "set", "fold", "author", "user", "source"),
    *("annotator", "annotationid", "createdat", "updatedat", "leadtime"),
)
TOTAL = {
    *("total", "totals", "sum", "count", "average", "avg", "mean", "summe", "gesamt", "ergebnis"),
    *("mittelwert", "somme", "moyenne", "suma", "totale", "totaal", "итого", "合計", "合计", "总计", "平均"),
    *("subtotal", "zwischensumme", "小計", "小计"),
}

QUESTION = ("question", "query")
PASSAGE = ("context", "passage", "paragraph", "document", "text")
ANSWER = ("answerstext", "answertext", "answers", "answer")
RESPONSE = ("response", "reply")  # an answer only beside a question and a passage that holds it
ANSWER_START = ("answersanswerstart", "answeranswerstart", "answerstart")

TOKEN = ("token", "tokens", "word", "words", "form", "text", "sentence")
TAG = ("nertags", "nertag", "ner", "tag", "tags", "label", "labels", "entity", "bio", "iob", "slots", "slot")
PART_OF_SPEECH = ("upos", "upostag", "pos", "postag", "postags", "partofspeech", "xpos")
SENTENCE_ID = (
    *("sentenceid", "sentid", "sentenceidx", "sentenceno", "sentencenumber", "sentencenum", "sentenceindex"),
    *("sentence", "sent", "sid"),
)
DOCUMENT_ID = ("docid", "documentid", "doc", "document", "articleid", "file", "filename", "paragraphid")
TOKEN_POSITION = ("tokenid", "wordid", "tokenidx", "wordidx", "tokenindex", "wordindex", "position")
SPANS = ("spans", "entities", "label", "labels", "ents", "annotations")

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "valid", "validation", "val", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testb"), "test"),
}
_GLUED = re.compile(r"(?:.*\d)?([a-z]+?)(?:set|data)?\d*")  # wnut17train, trainset, train2

INPUTS = frozenset((*TEXT, *TOKEN, *(name for pair in PAIRS for name in pair)))
TARGETS = frozenset((*LABEL, *ASPECT, *SCORE, *TAG, *PART_OF_SPEECH)) - {"pos"}  # which is also a class
KNOWN = INPUTS | TARGETS | frozenset((*IDENTIFIER, *SENTENCE_ID))


def name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def name_words(name: str) -> list[str]:
    """'airlineSentiment_2' is airline, sentiment, 2."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def split_named(name: str) -> str | None:
    """The last split word wins: in test-run_train.csv the first is part of the dataset's name."""
    for word in reversed(name_words(name)):
        glued = _GLUED.fullmatch(word)
        if glued and glued[1] in _SPLIT_WORDS:
            return _SPLIT_WORDS[glued[1]]
    return None
