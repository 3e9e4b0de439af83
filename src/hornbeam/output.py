"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: str | os.PathLike[str], parts: Iterable[bytes]) -> None:
    """Write beside the file and then swap, so that a failure leaves the old one as it was."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be swapped
        with open(path, "wb") as stream:
            stream.writelines(parts)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".hornbeam-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
