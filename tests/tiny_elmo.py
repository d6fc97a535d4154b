"""Random weights in the format of ELMo's authors."""

import json

import h5py
import numpy as np

WIDTH, CELLS, CHARACTERS = 48, 56, 12
FILTERS = [[1, 16], [2, 32], [3, 16]]


def write_elmo(folder, skips=True, clip=0.1, activation="relu"):
    """Gives the weights."""
    rng, wide = np.random.default_rng(0), sum(count for _, count in FILTERS)
    shapes = {"char_embed": (261, 16), "CNN_proj/W_proj": (wide, WIDTH), "CNN_proj/b_proj": (WIDTH,)}
    for at, (taps, count) in enumerate(FILTERS):
        shapes |= {f"CNN/W_cnn_{at}": (1, taps, 16, count), f"CNN/b_cnn_{at}": (count,)}
    for at in range(2):
        for part in ("carry", "transform"):
            shapes |= {f"CNN_high_{at}/W_{part}": (wide, wide), f"CNN_high_{at}/b_{part}": (wide,)}
        for cell in (f"RNN_{way}/RNN/MultiRNNCell/Cell{at}/LSTMCell" for way in range(2)):
            shapes |= {f"{cell}/W_0": (2 * WIDTH, 4 * CELLS), f"{cell}/B": (4 * CELLS,)}
            shapes[f"{cell}/W_P_0"] = (CELLS, WIDTH)
    weights = {name: rng.normal(0, 0.15, shape).astype(np.float32) for name, shape in shapes.items()}
    with h5py.File(folder / "weights.hdf5", "w") as file:
        file.update(weights)
    cnn = {
        "activation": activation,
        "filters": FILTERS,
        "n_highway": 2,
        "max_characters_per_token": CHARACTERS,
    }
    lstm = {"use_skip_connections": skips, "n_layers": 2, "cell_clip": clip, "proj_clip": clip}
    (folder / "options.json").write_text(json.dumps({"char_cnn": cnn, "lstm": lstm}))
    return weights
