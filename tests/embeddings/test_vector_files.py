"""Word vector files, written by gensim and compared with gensim's own vectors."""

import gzip
import zipfile

import numpy as np
import pytest
from gensim.models.fasttext import FastText, save_facebook_model
from numpy.testing import assert_allclose, assert_array_equal

from core.errors import ModelError
from core.models.embeddings.static import vector_file
from core.models.embeddings.vector_files import read_vectors

WORDS = ["the", "phone", "Phone", "a", "42", "naïve", "日本語", "привет", "👍", "no\u00a0break", "last"]
FORMATS = ["glove", "word2vec-text", "word2vec-binary", "word2vec-c", "fasttext-vec", "fasttext-bin"]


def fasttext(**options):
    model = FastText(**{"vector_size": 8, "min_count": 1, "bucket": 97, "workers": 1, **options})
    model.build_vocab([WORDS])
    return model


@pytest.fixture(scope="module")
def model():
    return fasttext()


@pytest.fixture
def write(tmp_path, model):
    def in_format(name):
        path = tmp_path / "vectors"
        if name == "fasttext-bin":
            save_facebook_model(model, str(path))
        elif name == "word2vec-c":  # the original tool ends each vector with a newline, and gensim does not
            rows = b"".join(word.encode() + b" " + model.wv[word].tobytes() + b"\n" for word in WORDS)
            path.write_bytes(b"%d 8\n" % len(WORDS) + rows)
        else:
            model.wv.save_word2vec_format(
                path, binary=name == "word2vec-binary", write_header=name != "glove"
            )
        if name == "fasttext-vec":  # fastText ends each row with a space
            header, rows = path.read_bytes().split(b"\n", 1)
            path.write_bytes(header + b"\n" + rows.replace(b"\n", b" \n"))
        return path

    return in_format


@pytest.fixture
def file_of(tmp_path):
    def holding(content):
        path = tmp_path / "vectors.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return holding


def as_lists(found):
    return {word: vector.tolist() for word, vector in found.items()}


@pytest.mark.parametrize("zipped", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", FORMATS)
def test_vectors_equal_gensims(write, model, name, zipped):
    path = write(name)
    if zipped:
        path.write_bytes(gzip.compress(path.read_bytes()))
    found = read_vectors(path, [*WORDS[1:], "absent"])
    assert set(found) == set(WORDS[1:])
    assert_allclose([found[word] for word in WORDS[1:]], model.wv[WORDS[1:]], atol=1e-7)


@pytest.mark.parametrize(
    "options", [{"min_n": 1, "max_n": 2}, {"min_n": 5, "max_n": 5}, {"bucket": 0}], ids=str
)
def test_fasttext_models_with_other_character_grams(tmp_path, options):
    model, path = fasttext(**options), tmp_path / "model.bin"
    save_facebook_model(model, str(path))
    found = read_vectors(path, WORDS)
    assert_allclose([found[word] for word in WORDS], model.wv[WORDS], atol=1e-7)


@pytest.mark.parametrize("zipped", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_short_is_refused_whichever_words_are_wanted(write, name, zipped):
    path = write(name)
    whole = gzip.compress(path.read_bytes()) if zipped else path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 5])
    with pytest.raises(ModelError, match=r"Cannot read word vectors from .*Give a whole"):
        read_vectors(path, ["absent"])


def test_fewer_rows_than_the_header_promises_are_refused(file_of):
    with pytest.raises(ModelError, match="2 of its 3 rows"):
        read_vectors(file_of("3 2\nthe 1 2\nphone 3 4\n"), ["the"])


def test_words_with_spaces_are_not_taken_for_their_first_part(file_of):
    path = file_of("the 1 2\n. . . 3 4\n. 5 6\nNew York 7 8\nat 10 9 0\n")
    assert as_lists(read_vectors(path, [".", "at", "New"])) == {".": [5, 6]}
    assert as_lists(read_vectors(path, [". . .", "New York"])) == {". . .": [3, 4], "New York": [7, 8]}


def test_a_first_word_with_spaces_does_not_make_a_text_file_binary(file_of):
    path = file_of("2 2\nNew York 0.125 0.25\nthe 0.375 0.500\n")
    assert as_lists(read_vectors(path, ["New", "the"])) == {"the": [0.375, 0.5]}


@pytest.mark.parametrize("word", ["New York", ". . .", "route 66"])
def test_a_first_word_with_spaces_needs_no_header(file_of, word):
    path = file_of(f"{word} 1 2\nthe 3 4\nof 5 6\n")
    assert as_lists(read_vectors(path, [word, "the"])) == {word: [1, 2], "the": [3, 4]}


def test_a_row_for_a_white_space_token_is_passed_over(file_of):
    assert as_lists(read_vectors(file_of("3 2\nthe 1 2\n  3 4\n3 5 6\n"), ["3"])) == {"3": [5, 6]}


def test_a_bom_windows_line_ends_blank_lines_and_repeated_words(file_of):
    path = file_of("\ufeffthe 1 2\r\n\r\nphone\t3e-0 -4\r\nthe 5 6\r\n\r\n")
    assert as_lists(read_vectors(path, ["the", "phone"])) == {"the": [1, 2], "phone": [3, -4]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "first line"),
        ("<html><body>Not found</body></html>\n", "first line"),
        ("text,label\nthe phone is good,1\n", "first line"),
        (np.random.default_rng(0).bytes(2000), "first line"),
        ("2 0\nthe\nphone\n", "0 dimensions"),
        ("20240101 99999999999999\nthe 1 2\n", "dimensions"),
        ("2 3\nthe 0.12500 0.25000\nphone 0.37500 0.50000\n", "line 2 has 2 numbers"),
        ("the 1 2 3\nphone 4 5\nlast 6 7 8\n", "line 2 has 2 numbers"),
        ("the 1 2\nphone 3 four\n", "four"),
        (b"\x1f\x8bnot gzip", "Cannot read"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_other_files_are_refused_with_the_cause(file_of, content, cause):
    with pytest.raises(ModelError, match=cause):
        read_vectors(file_of(content), ["the", "phone"])


def test_a_zip_archive_has_to_be_unpacked(tmp_path, file_of):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", "the 1 2\n")
    with pytest.raises(ModelError, match="zip archive"):
        read_vectors(tmp_path / "glove.zip", ["the"])
    assert as_lists(read_vectors(file_of("PKK 1 2\n"), ["PKK"])) == {"PKK": [1, 2]}


def test_lookup_is_as_written_then_lower_cased_then_zero(file_of):
    vectors = vector_file(file_of("apple 1 2\nApple 3 4\nété 5 6\nNASA 7 8\n"))
    table = vectors.lookup(["Apple", "APPLE", "apple", "Été", "nasa", "pear"])
    assert_array_equal(
        table, np.array([[3, 4], [1, 2], [1, 2], [5, 6], [0, 0], [0, 0]], np.float32), strict=True
    )


def test_a_text_of_unknown_words_gets_rows_of_the_right_width(file_of):
    assert vector_file(file_of("the 1 2 3\n")).lookup(["pear"]).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(("content", "message"), [("der 1 2\n", "none of"), ("pear nan 2\n", "not finite")])
def test_useless_vectors_are_refused(file_of, content, message):
    with pytest.raises(ModelError, match=message):
        vector_file(file_of(content)).lookup(["pear"])


def test_the_revision_follows_the_content(file_of, tmp_path):
    first, same, changed = (vector_file(file_of(text)).revision for text in ("a 1 2", "a 1 2", "a 1 3"))
    assert first == same != changed
    with pytest.raises(ModelError, match="does not exist"):
        vector_file(tmp_path / "absent.txt")
