import json

import pytest

from core.data.load import load_corpus
from core.errors import DataError

SENTENCES = [
    [("Night", "NOUN"), ("buses", "NOUN"), ("wo", "AUX"), ("n't", "PART"), ("wait", "VERB"), ("#", "SYM")],
    [("Owls", "NOUN"), ("hunt", "VERB"), ("mice", "NOUN")],
    [("Mice", "NOUN"), ("hide", "VERB"), ("!", "PUNCT")],
]


def conllu(sentences=SENTENCES, upos=True):
    lines = ["# newdoc id = fables"]
    for sentence in sentences:
        lines.append(f"# text = {' '.join(word for word, _ in sentence)}")
        for number, (word, tag) in enumerate(sentence, 1):
            if word == "wo":
                lines.append(f"{number}-{number + 1}\twon't" + "\t_" * 8)
            tags = f"{tag}\t{tag[0]}X" if upos else f"_\t{tag}"
            lines.append(f"{number}\t{word}\t{word.lower()}\t{tags}\t_\t0\tdep\t_\tSpaceAfter=No")
            if word == "hunt":
                lines.append(f"{number}.1\thunt\thunt\tVERB" + "\t_" * 6)
        lines.append("")
    return "\n".join(lines)


def columns(separator, header=""):
    return header + "\n\n".join("\n".join(separator.join(token) for token in each) for each in SENTENCES)


FORMS = {
    "CoNLL-U": conllu(),
    "CoNLL-U with only its own tagset": conllu(upos=False),
    "CoNLL-U with spaces": conllu().replace("\t", "  "),
    "spaces": columns(" "),
    "tabs": columns("\t"),
    "a header": columns("\t", "word\tpos\n"),
    "commas": columns(",", "token,tag\n"),
    "sentence numbers": "sentence_id,word,pos\n"
    + "".join(f"{at},{word},{tag}\n" for at, each in enumerate(SENTENCES) for word, tag in each),
    "lists": "\n".join(
        json.dumps(dict(zip(("tokens", "upos"), zip(*each, strict=True), strict=True))) for each in SENTENCES
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tokens(read, form):
    corpus = read(FORMS[form])
    assert [list(zip(each.tokens, each.tags, strict=True)) for each in corpus.train] == SENTENCES
    assert (corpus.kind, corpus.target, corpus.warnings) == ("tagging", "token_tags", ())
    assert corpus.label_counts()["NOUN"] == 5


def test_conllu_gives_another_column_and_keeps_its_documents(read):
    first = read(conllu(), label="xpos").train[0]
    assert (first.tags[:3], first.extra) == (("NX", "NX", "AX"), {"sentence": "1", "document": "fables"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (conllu().replace("\tmice\tmice\t", "\tmice\t"), "Line 15 .* 9 columns"),
        (conllu([[("Go", "_"), ("on", "_")]], upos=False), "No token has a tag"),
    ],
)
def test_conllu_refusals(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_a_rare_o_is_a_tag_like_the_others_and_train_decides_for_test(write):
    train = write("train.txt", "we O\nfeed V\nold A\nhens N\n\nhens N\nlay V\n\nfoxes N\nsteal V\neggs N\n")
    corpus = load_corpus(train, test=write("test.txt", "we O\nthank V\nyou O\n"))
    assert (corpus.target, corpus.test[0].tags) == ("token_tags", ("O", "V", "O"))


def test_words_listed_by_class_are_no_sentences(read):
    groups = {"fruit": "pear plum fig", "tool": "saw awl file", "bird": "wren owl crow"}
    content = "\n\n".join(
        "\n".join(f"{word}\t{name}" for word in words.split()) for name, words in groups.items()
    )
    assert read(content).label_counts() == dict.fromkeys(groups, 3)
    assert read(content).kind == "sentence"
