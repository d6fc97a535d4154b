"""Made-up support tickets with known faults, for the tests of finding and fixing them."""

import numpy as np
import pandas as pd

TOPICS = {
    "billing": "invoice charge refund price payment receipt",
    "login": "password account locked username reset signin",
    "shipping": "parcel courier delayed address tracking delivery",
    "delivery": "parcel courier delayed address tracking delivery",  # the same class under another name
}
FILLER = "please help my the today again still really need about with why now team soon thanks hello order"
FLIPPED = [0, 41, 80, 121, 160, 201]
COPIES, FORMULA, UNLABELLED = (4, 236), 8, 12


def tickets(rows=240):
    rng, labels = np.random.default_rng(0), [list(TOPICS)[row % 4] for row in range(rows)]
    texts = [
        " ".join(rng.permutation([*rng.choice(TOPICS[label].split(), 3), *rng.choice(FILLER.split(), 6)]))
        for label in labels
    ]
    frame = pd.DataFrame({"id": [f"T-{row:03}" for row in range(rows)], "message": texts, "queue": labels})
    frame["stars"] = rng.integers(1, 6, rows).astype(str)
    frame["day"] = [f"2026-01-{day:02}" for day in rng.integers(1, 29, rows)]
    frame.loc[FLIPPED, "queue"] = frame["queue"][FLIPPED].map({"billing": "login", "login": "billing"})
    frame.loc[COPIES[1], ["message", "queue"]] = texts[COPIES[0]], "login"
    frame.loc[FORMULA, "message"] = f'=1+1 "<b>{texts[FORMULA]}</b>",\nnow'
    frame.loc[UNLABELLED, "queue"] = ""
    return frame


def read_csv(source, **options):
    return pd.read_csv(source, dtype=str, keep_default_na=False, **options)
