"""A scripted judge as a program for `judge.serve`: served_judge.py FOLDER PORT [HABIT]

Like a real server it has a worker, in a session of its own. It lists both processes in FOLDER/started.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from scripted_server import ScriptedServer, well_behaved

folder, port, habit = Path(sys.argv[1]), int(sys.argv[2]), "".join(sys.argv[3:])
worker = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open(folder / "started", "a") as started:
    print(os.getpid(), worker.pid, port, os.environ.get("CUDA_VISIBLE_DEVICES", "none"), file=started)
print("Loading the weights", flush=True)
if habit == "crashes":
    sys.exit("CUDA out of memory")
if habit == "hangs":
    time.sleep(600)


def script(seen):
    with open(folder / "asked", "a") as asked:
        print(seen.headers["authorization"], file=asked)
    if habit == "dies":
        print("The engine is dead", flush=True)
        os._exit(3)
    if habit == "stalls":
        signal.pause()
    return well_behaved(seen)


ScriptedServer(script, port=port).serve_forever()
