"""The process that answers one Scorer's requests, and ends with its caller, however that comes about."""

import logging
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from worldgauge.allocator import keep_freed_memory
from worldgauge.errors import UserError, not_installed
from worldgauge.judge.runner import RESUME
from worldgauge.scorer.messages import Request, Scores, Setup
from worldgauge.scorer.session import Session

POLL_SECONDS = 0.5


def serve(connection: Connection) -> None:
    setup: Setup = connection.recv()
    threading.Thread(target=_end_with_caller, args=(setup,), daemon=True).start()
    with closing(Session(setup)) as session:
        try:
            while True:
                connection.send(_reply(session, connection.recv()))
        except (EOFError, ConnectionError):  # a caller that lives keeps the connection until this process has ended
            shutil.rmtree(setup.folder, ignore_errors=True)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the judge's server is waited for
            _remove_if_abandoned(setup)


def _reply(session: Session, request: Request) -> Scores | Exception:
    """An error goes as its text, since the caller may lack its class."""
    try:
        return session.score(request)
    except UserError as error:
        return UserError(str(error).replace(RESUME, "").replace(str(request.video), "the frames").strip())
    except OSError as error:
        return UserError(f"{error.filename or 'A file'}: {error.strerror or error}.")
    except ModuleNotFoundError as error:
        return UserError(not_installed(error))
    except Exception:
        return RuntimeError(f"Unexpected error in the Scorer's worker:\n{traceback.format_exc()}")
    finally:
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()  # between calls, training can use all but the weights' memory


def _end_with_caller(setup: Setup) -> None:
    """The connection may not tell, since the caller's forks hold it open. A served judge ends with this process."""
    while os.getppid() == setup.caller:
        time.sleep(POLL_SECONDS)
    shutil.rmtree(setup.folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)  # the group is this process and its decoders


def _remove_if_abandoned(setup: Setup) -> None:
    if os.getppid() != setup.caller:
        shutil.rmtree(setup.folder, ignore_errors=True)


def _announce_long_waits() -> None:
    """A download and a server's start. All else that the stages log is in the scores, or is about a whole run."""
    logging.getLogger("worldgauge").addHandler(logging.NullHandler())
    logging.getLogger("worldgauge").propagate = False
    for name in ("worldgauge.backbones", "worldgauge.judge.serve"):
        logging.getLogger(name).setLevel(logging.INFO)
        logging.getLogger(name).addHandler(logging.StreamHandler())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _announce_long_waits()
    keep_freed_memory()
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
