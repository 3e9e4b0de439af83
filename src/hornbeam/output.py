"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file and then swap, so that a failure leaves the old one as it was."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be swapped
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".hornbeam-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
