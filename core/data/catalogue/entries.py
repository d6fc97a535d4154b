"""The datasets known by name."""

from collections.abc import Mapping
from dataclasses import replace

from ...corpus import About, Kind, ScoreName
from ..options import ReadOptions
from . import sources
from .entry import Edition, Entry
from .fetch import RemoteFile

_GUESS = ReadOptions()
_LINES = ReadOptions(format="label-text")
_UNQUOTED = ReadOptions(format="tsv", quoting=False)
_POLARITY = {"0": "negative", "1": "positive"}
_NLI = ("entailment", "neutral", "contradiction")
_ENTAILMENT = ("entailment", "not_entailment")
_CONLL_TAGS = ("O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC", "B-MISC", "I-MISC")
_ENTITY_NAMES = {"PER": "person", "LOC": "location", "ORG": "organisation", "MISC": "miscellaneous"}

_NO_LICENCE = "None known"
_REPORTED = ", as commonly reported"
_NO_SPLITS = "It has no official splits."
_DEV_IS_TEST = "The official test labels are withheld, so the official dev set is the test set."
_NOT_COMPARABLE = "Scores are not comparable with the paper's."


def _glue_about(
    title: str,
    credit: str,
    licence: str,
    score: ScoreName,
    names: Mapping[str, str] | None = None,
    note: str = "",
) -> About:
    return About(
        title,
        f"{credit}; GLUE by Wang et al. (2019)",
        licence,
        f"{_DEV_IS_TEST} {note}".strip(),
        names or {},
        head="bilstm",
        score=score,
        positive_label="1" if score == "f1" else None,
    )


def _conll2003() -> Entry:
    hub = "datasets/eriktks/conll2003/resolve/refs%2Fconvert%2Fparquet/conll2003"
    remote = {
        split: RemoteFile(f"conll2003/{name}.parquet", f"{hub}/{name}/0000.parquet", on_hub=True)
        for split, name in (("train", "train"), ("dev", "validation"), ("test", "test"))
    }
    parquet = sources.hub_edition(remote, ReadOptions(text="tokens", label="ner_tags"))
    original = Edition(
        {"train": ["conll2003/eng.train"], "dev": ["conll2003/eng.testa"], "test": ["conll2003/eng.testb"]}
    )
    about = About(
        "CoNLL-2003",
        "Tjong Kim Sang and De Meulder (2003), University of Antwerp; Reuters text",
        f"Text under the Reuters/NIST research agreement{_REPORTED}",
        label_names=_ENTITY_NAMES,
    )
    editions = [original, replace(parquet, list_names={"ner_tags": _CONLL_TAGS})]
    return Entry(about, "tagging", "Hugging Face eriktks/conll2003", editions)


def _snips(title: str, kind: Kind, target: str) -> Entry:
    about = About(
        title,
        "Coucke et al. (2018), Snips; edition of Goo et al. (2018)",
        f"CC0{_REPORTED}",
        "The text is lower-cased.",
    )
    train, dev, test = ([f"{split}/seq.in", f"{split}/{target}"] for split in ("train", "valid", "test"))
    return sources.SNIPS.entry(about, kind, _GUESS, train=train, dev=dev, test=test)


def _sample(title: str, kind: Kind, file: str) -> Entry:
    note = "For trying the tool: its scores say nothing about text that people wrote."
    about = About(title, "Model-written and model-labelled for this project", "Part of this project", note)
    return Entry(about, kind, "Bundled", bundled=file)


_MRPC_ABOUT = _glue_about(
    "MRPC",
    "Dolan and Brockett (2005), Microsoft Research",
    f"Microsoft Research licence{_REPORTED}",
    "f1",
    {"0": "not a paraphrase", "1": "paraphrase"},
)
_QQP_ABOUT = _glue_about(
    "QQP",
    "Iyer, Dandekar and Csernai (2017), Quora",
    f"Quora's terms, non-commercial{_REPORTED}",
    "f1",
    {"0": "not a duplicate", "1": "duplicate"},
)
_MNLI_ABOUT = _glue_about(
    "MNLI",
    "Williams, Nangia and Bowman (2018)",
    f"Mostly OANC terms, with fiction under CC or in the public domain{_REPORTED}",
    "mcc",
    note="That is the matched one.",
)
_QNLI_ABOUT = _glue_about(
    "QNLI",
    "Derived from SQuAD by Rajpurkar et al. (2016)",
    f"CC BY-SA 4.0{_REPORTED}",
    "accuracy",
    {"not_entailment": "not entailment"},
)
_SENTENCE_PAIR = ("sentence1", "sentence2")

CATALOGUE: Mapping[str, Entry] = {
    "sample": _sample("Sample reviews", "sentence", "reviews.csv"),
    "sample-entities": _sample("Sample entities", "tagging", "entities.conll"),
    "trec": sources.SENTENCES.entry(
        About(
            "TREC",
            "Li and Roth (2002)",
            _NO_LICENCE,
            label_names={
                "0": "description",
                "1": "entity",
                "2": "abbreviation",
                "3": "human",
                "4": "location",
                "5": "number",
            },
        ),
        "sentence",
        replace(_LINES, encoding="latin-1"),
        train="TREC.train.all",
        test="TREC.test.all",
    ),
    "cr": sources.SENTENCES.entry(
        About("CR", "Hu and Liu (2004)", _NO_LICENCE, _NO_SPLITS, _POLARITY),
        "sentence",
        _LINES,
        train="custrev.all",
    ),
    "mpqa": sources.SENTENCES.entry(
        About(
            "MPQA",
            "Wiebe, Wilson and Cardie (2005)",
            f"MPQA research terms{_REPORTED}",
            _NO_SPLITS,
            _POLARITY,
        ),
        "sentence",
        _LINES,
        train="mpqa.all",
    ),
    "mr": sources.SENTENCES.entry(
        About("MR", "Pang and Lee (2005)", _NO_LICENCE, _NO_SPLITS, _POLARITY),
        "sentence",
        replace(_LINES, encoding="cp1252"),
        train="rt-polarity.all",
    ),
    "subj": sources.SENTENCES.entry(
        About("SUBJ", "Pang and Lee (2004)", _NO_LICENCE, _NO_SPLITS, {"0": "subjective", "1": "objective"}),
        "sentence",
        replace(_LINES, encoding="cp1252"),
        train="subj.all",
    ),
    "sst": sources.SENTENCES.entry(
        About("SST", "Socher et al. (2013)", _NO_LICENCE, "Whole sentences only, in two classes.", _POLARITY),
        "sentence",
        _LINES,
        train="stsa.binary.train",
        dev="stsa.binary.dev",
        test="stsa.binary.test",
    ),
    "conll2003": _conll2003(),
    "wnut17": sources.WNUT.entry(
        About("WNUT-17", "Derczynski, Nichols, van Erp and Limsopatham (2017)", "CC BY 4.0"),
        "tagging",
        _GUESS,
        train="wnut17train.conll",
        dev="emerging.dev.conll",
        test="emerging.test.annotated",
    ),
    "cola": sources.glue(
        _glue_about(
            "CoLA",
            "Warstadt, Singh and Bowman (2019)",
            f"Excerpts remain their publishers' copyright{_REPORTED}",
            "mcc",
            {"0": "unacceptable", "1": "acceptable"},
        ),
        "cola",
        "CoLA",
        ["sentence"],
        tsv=replace(_UNQUOTED, header=False, text="4", label="2"),
    ),
    "sst2": sources.glue(
        _glue_about(
            "SST-2",
            "Socher et al. (2013)",
            _NO_LICENCE,
            "accuracy",
            _POLARITY,
            "Training rows are overlapping phrases, so a dev set carved from them leaks.",
        ),
        "sst2",
        "SST-2",
        ["sentence"],
        tsv=_UNQUOTED,
    ),
    "mrpc": sources.glue(_MRPC_ABOUT, "mrpc", "MRPC", _SENTENCE_PAIR),
    "qqp": sources.glue(_QQP_ABOUT, "qqp", "QQP", ["question1", "question2"]),
    "stsb": sources.glue(
        _glue_about(
            "STS-B",
            "Cer et al. (2017)",
            "Scores CC BY-SA 4.0; text under each source's terms",
            "pearson",
            note="Similarity runs from 0 to 5.",
        ),
        "stsb",
        "STS-B",
        _SENTENCE_PAIR,
        tsv=_UNQUOTED,
    ),
    "mnli": sources.glue(
        _MNLI_ABOUT, "mnli", "MNLI", ["premise", "hypothesis"], classes=_NLI, dev="validation_matched"
    ),
    "qnli": sources.glue(
        _QNLI_ABOUT, "qnli", "QNLI", ["question", "sentence"], classes=_ENTAILMENT, tsv=_UNQUOTED
    ),
    "rte": sources.glue(
        _glue_about(
            "RTE",
            "The RTE challenges 1, 2, 3 and 5 (Dagan, Bar-Haim, Giampiccolo, Bentivogli et al.)",
            _NO_LICENCE,
            "accuracy",
            {"not_entailment": "not entailment"},
        ),
        "rte",
        "RTE",
        _SENTENCE_PAIR,
        classes=_ENTAILMENT,
        tsv=_UNQUOTED,
    ),
    "mnli-subset": sources.MNLI.entry(
        replace(
            _MNLI_ABOUT,
            title="MNLI subset",
            note=f"A tokenised subset of MultiNLI, tested on its validation file. {_NOT_COMPARABLE}",
        ),
        "pair",
        _UNQUOTED,
        train="mnli_train.tsv",
        test="mnli_val.tsv",
    ),
    "qqp-subset": sources.QQP.entry(
        replace(
            _QQP_ABOUT,
            title="QQP subset",
            note=f"One file of a course's split, from which all three splits are carved. {_NOT_COMPARABLE}",
        ),
        "pair",
        _GUESS,
        train="quora-dev.csv",
    ),
    "qnli-subset": sources.QNLI.entry(
        replace(
            _QNLI_ABOUT,
            title="QNLI subset",
            note=f"GLUE's dev file alone, from which all three splits are carved. {_NOT_COMPARABLE}",
        ),
        "pair",
        _UNQUOTED,
        train="dev.tsv",
    ),
    "mrpc-untokenised": sources.MRPC.entry(
        replace(
            _MRPC_ABOUT,
            title="MRPC, untokenised",
            note=f"The untokenised edition, unlike GLUE's. {_DEV_IS_TEST}",
        ),
        "pair",
        _UNQUOTED,
        train="train.tsv",
        test="dev.tsv",
    ),
    "diagnostic": sources.DIAGNOSTIC.entry(
        About(
            "GLUE diagnostic",
            "Wang et al. (2019)",
            _NO_LICENCE,
            "Made for scoring models trained on MNLI, not for training.",
            head="bilstm",
            score="mcc",
        ),
        "pair",
        _UNQUOTED,
        train="diagnostic-full.tsv",
    ),
    "snips": _snips("SNIPS intents", "sentence", "label"),
    "snips-slots": _snips("SNIPS slots", "tagging", "seq.out"),
    "banking77": sources.BANKING.entry(
        About("Banking77", "Casanueva et al. (2020), PolyAI", "CC BY 4.0"),
        "sentence",
        _GUESS,
        train="train.csv",
        test="test.csv",
    ),
}
