"""onnxruntime's own part of a command, without dmlcheck: `floor.py cpu|webgpu FOLDER MODEL [MODEL...]`.

It runs each model whole, on each .npz file in the folder. It also runs the first model without
optimisations, on the CPU and on the provider. That computes each node once, as dmlcheck does node by node.
"""

import sys
from pathlib import Path

import numpy as np
from plain_run import session

provider, folder, *paths = sys.argv[1:]
sets = [dict(np.load(file)) for file in sorted(Path(folder).glob("*.npz"))]
whole = [(path, provider, True) for path in paths]
by_node = [(paths[0], each, False) for each in dict.fromkeys(("cpu", provider))]
for path, where, optimise in whole + by_node:
    loaded = session(path, where, optimise=optimise)
    for feeds in sets:
        loaded.run(None, feeds)
    del loaded
