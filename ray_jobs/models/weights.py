"""Find a model's weights, and pin the revision that was found."""

import hashlib
import logging
from pathlib import Path

from memory_schema.errors import LongtakeError, first_line

_FILES = ["*.json", "*.safetensors", "tokenizer.model", "spiece.model"]

log = logging.getLogger("longtake")


def split(model: str) -> tuple[str, str]:
    """Split `NAME@REVISION`; the revision may be absent."""
    name, at, revision = model.rpartition("@")
    return (name, revision) if at and not Path(model).exists() else (model, "")


def pin(role: str, model: str) -> str:
    """Return `NAME@REVISION`: the hub's commit, or the hash of local weights."""
    name, revision = split(model)
    local = Path(name).expanduser()
    if local.exists():
        return f"{local.resolve()}@{_hash(local)}"
    if len(revision) == 40 or (revision and local.is_absolute()):
        return model
    return f"{name}@{fetch(role, model).name}"


def fetch(role: str, model: str) -> Path:
    """Return the local file or folder that holds the model, downloading it if need be."""
    name, revision = split(model)
    if Path(name).exists():
        if revision and revision != _hash(Path(name)):
            raise LongtakeError(f"The {role} at {name} has changed; run `longtake index` again.")
        return Path(name)
    if name.endswith(".pt") or name.startswith(("/", ".", "~")):
        raise LongtakeError(f"The {role} {name} does not exist; give the path of its weights.")

    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    options = {"revision": revision or None, "allow_patterns": _FILES}
    try:
        try:
            folder = Path(snapshot_download(name, local_files_only=True, **options))  # type: ignore[call-overload]
            if any(folder.glob("*.safetensors")):
                return folder
        except LocalEntryNotFoundError:
            pass
        log.info("Downloading the %s %s (once).", role, name)
        return Path(snapshot_download(name, **options))  # type: ignore[call-overload]
    except Exception as error:
        raise LongtakeError(
            f"Cannot get the {role} {name} ({first_line(error)[:80]}); check the name and the "
            f"network, or set LONGTAKE_{role.upper()} to a local folder."
        ) from None


def _hash(path: Path) -> str:
    sha = hashlib.sha256()
    files = [path] if path.is_file() else sorted(f for glob in _FILES for f in path.glob(glob))
    for file in files:
        with file.open("rb") as content:
            sha.update(hashlib.file_digest(content, "sha256").digest())
    return sha.hexdigest()[:16]
