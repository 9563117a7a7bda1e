"""On PYTHONPATH, makes each job append to $FILE_AUDIT the files that it opened and declares, and what it imported."""

import atexit
import json
import os
import sys

WRITING = os.O_WRONLY | os.O_RDWR
read, written, imported = set(), set(), set()


def watch(event, arguments):
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        (written if arguments[2] & WRITING else read).add(os.path.realpath(arguments[0]))
    elif event == "import" and sys._getframe(1).f_globals["__name__"].startswith("worldgauge"):
        imported.add(arguments[0].partition(".")[0])
    elif event == "os.rename":
        written.discard(os.path.realpath(arguments[0]))
        written.add(os.path.realpath(arguments[1]))
    elif event == "os.remove" and os.path.lexists(arguments[0]):
        written.add(os.path.realpath(arguments[0]))


def record():
    job = getattr(sys.modules["__main__"], "snakemake", None)
    if hasattr(job, "rule"):
        declared = {"inputs": job.input, "outputs": [*job.output, *job.log]}
        line = {name: [os.path.realpath(path) for path in paths] for name, paths in declared.items()}
        line |= {"rule": job.rule, "read": list(read), "written": list(written)}
        line |= {"script": sys.argv[0].split(".")[-2], "imported": list(imported)}
        with open(os.environ["FILE_AUDIT"], "a") as file:
            file.write(json.dumps(line) + "\n")


if ".snakemake" in sys.argv[0]:
    sys.addaudithook(watch)
    atexit.register(record)
