"""The project that a folder belongs to."""

from pathlib import Path


def project_folder(folder: Path) -> Path:
    """The root of the git checkout that holds a folder, or else the folder itself."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
