"""spaCy's trained pipelines for each language. Importing this does not load spaCy."""

from importlib.util import find_spec

SPACY_VERSION = "3.8.0"
# The sha256 and the size in MB of each conda-forge package.
SPACY_PACKAGES = {
    "en_core_web_sm": ("27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121", 13),
    "en_core_web_lg": ("7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5", 310),
    "ca_core_news_md": ("4a28d4e7fa766b642e6d09ba33c7ba422e3b565aa0f5e3fff62b25a22a6f1d0e", 43),
    "da_core_news_md": ("0b3bf4552567df6336f000f72794e5ade5431ac79932a81cde13301e2564c5df", 37),
    "de_core_news_md": ("c893399593b3beefb3feef6366c1f82a35cbaa3376f3045f6563d5039f91b1fc", 38),
    "el_core_news_md": ("d6824e2fa3f880f4277a032d2864022523de888d1f9bf95c27c9f8a87e0a90ea", 37),
    "es_core_news_md": ("d9326356f53a8dc9c140d7475989ccf737dc1e66748ad22fe51ea8f64fa26037", 37),
    "fi_core_news_md": ("800e82ff50de47c277de6b371b34bbbc051abe3d763a0cd7cdda585f869d48d8", 57),
    "fr_core_news_md": ("39a8d255a1a028cd8e29317a53837d66669e72609676aedfe171bcf4229d5cab", 40),
    "hr_core_news_md": ("bf00d120d886a17bc922446bfe9aa26df70537c7d5c5b68270e32743102b0962", 56),
    "it_core_news_md": ("a0d34cf1941398dd4f237e7cfeaef6e67b5ba597fc03bb97818e363a902cfdbe", 37),
    "ja_core_news_md": ("fdf8232b7991d367446799277bac44a3f808228ec9087e81196c78b975f1ac90", 41),
    "ko_core_news_md": ("5cf4795b75fb4103dcf1e050ebd9364da05a8cdcc77729322bc69fa6a6d30248", 57),
    "lt_core_news_md": ("a921cb0fb214dd4b8639fd3c555f4b5482d607c83c0ced1a22f237d6567d6585", 37),
    "mk_core_news_md": ("6920d0702d676b96965d6a4f813ed788b34cdb91fdc13ad97c87d716b7454842", 40),
    "nb_core_news_md": ("7fd8bb1e0de8edaa79de0dd51cae52d70b94180e484964eba0cfb27344c09bad", 37),
    "nl_core_news_md": ("9294de0e292e9519d617381f803e26b7714388bd59ec19dcdb858833814f21d7", 37),
    "pl_core_news_md": ("09650ff6a671cf0bd5fd3bf3b60ea542a423967a7734576edbcb536af4347d3e", 44),
    "pt_core_news_md": ("deb8baca04613fa8492d3219fc59217801355dc63aa5f3b6f7bb5b635cee6569", 37),
    "ro_core_news_md": ("01334d06d22353da96ea1b4cdb3f529273e08b7efc5838400b9234a625238f35", 37),
    "sl_core_news_md": ("8a065e1dc1f98d2e15071fb58099cff19838f20b9d87f202c8ab9c70265ab86e", 56),
    "sv_core_news_md": ("e22f2b0f72d09c9a4c0c649181b868e45c1921ff0a6547a52ca904d38e2cb921", 55),
    "zh_core_web_md": ("1e1cc99fc58253da68d28392f4ace6ab09cc94db648eef3f6905b17e29ac8017", 70),
}
RULES_ONLY = "rules"  # starts the stored name of a tokenizer that has no parser behind it
VECTORS_PREFIX = "spacy-"

# Outside English, one medium pipeline has both the parser and the vectors.
MEDIUM = {name[:2]: name for name in SPACY_PACKAGES if name.endswith("_md")}
_HASHED_VECTORS = ("fi", "hr", "ko", "sl", "sv")  # these have rows for parts of words, and none for a word
WITH_VECTORS = tuple(code for code in MEDIUM if code not in _HASHED_VECTORS)
# As their meta.json gives them. The others are under CC BY-SA 4.0.
_LICENCES = {
    **dict.fromkeys(("de", "nb", "zh"), "MIT"),
    **dict.fromkeys(("ca", "es", "pl"), "GPL 3.0"),
    **dict.fromkeys(("el", "it"), "CC BY-NC-SA 3.0, which bars commercial use"),
    "fr": "LGPL-LR",
}


def spacy_code(language: str) -> str:
    return "nb" if language == "no" else language


def pipeline_for(language: str) -> str | None:
    """Japanese words need a large dictionary, which is an extra."""
    return None if language == "ja" and not find_spec("sudachipy") else MEDIUM.get(spacy_code(language))


def vectors_for(language: str) -> str | None:
    """Their name among the embeddings."""
    code = spacy_code(language)
    return VECTORS_PREFIX + code if code in WITH_VECTORS and pipeline_for(code) else None


def licence_of(code: str) -> str:
    return _LICENCES.get(code, "CC BY-SA 4.0")
