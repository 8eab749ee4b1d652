"""Lists and downloads files of the Hugging Face hub.

huggingface-hub's own downloader starts afresh in each process and checks sizes alone.
"""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import httpx

from voiced.errors import VoicedError
from voiced.models import progress

# Waits before each further try; a try that gained bytes starts the list again.
RETRY_SECONDS = (0.5, 2.0, 5.0)


class RefusedError(VoicedError):
    """The hub was reached, but does not give this model, so another source is worth a try."""


@dataclass(frozen=True)
class HubFile:
    path: str
    size: int
    checksum: str
    """SHA-256 for a large file, and git's id for a small one."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def matches(self, file: Path) -> bool:
        git_header = f"blob {self.size}\0".encode()
        digest = hashlib.sha256() if len(self.checksum) == 64 else hashlib.sha1(git_header)
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: digest).hexdigest() == self.checksum


class HubRepository:
    def __init__(self, name: str) -> None:
        self._name = name
        self._hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes"):
            raise VoicedError(f"{name} is not stored yet; unset HF_HUB_OFFLINE to download it.")
        token = os.environ.get("HF_TOKEN", "").strip()
        try:
            self._client = httpx.Client(
                base_url=self._hub,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                follow_redirects=True,
                timeout=httpx.Timeout(60, connect=10),
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            raise VoicedError(
                f"Cannot download {name}; check HF_ENDPOINT, HF_TOKEN and SSL_CERT_FILE, "
                "and that any proxy variable names an http:// proxy."
            ) from error

    def close(self) -> None:
        self._client.close()

    def files(self, folder: str) -> list[HubFile]:
        url = f"/api/models/{self._name}/tree/main/{quote(folder)}".rstrip("/")
        try:
            rows = self._checked(self._client.get(url)).json()
            return [
                HubFile(row["path"], row["size"], row.get("lfs", row)["oid"])
                for row in rows
                if row["type"] == "file"
            ]
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        except (ValueError, KeyError, TypeError) as error:
            raise VoicedError(
                f"{self._hub} sent no list of files; check whether this network needs a login."
            ) from error

    def download(self, file: HubFile, folder: Path) -> Path:
        """Downloads the file into the folder, resuming a partial copy, and checks its checksum."""
        # Named by checksum, so that a file which changed upstream never continues an old one.
        part = folder / quote(file.checksum, safe="")
        part.touch()
        for _ in range(2):
            self._download_with_retries(file, part)
            if file.matches(part):
                return part
            part.write_bytes(b"")
        raise VoicedError(
            f"{file.name} of {self._name} arrived damaged twice (wrong checksum); try again later."
        )

    def _download_with_retries(self, file: HubFile, part: Path) -> None:
        waits = iter(RETRY_SECONDS)
        furthest = part.stat().st_size
        while part.stat().st_size < file.size:
            try:
                return self._append(file, part)
            except httpx.HTTPError as error:
                if part.stat().st_size > furthest:
                    waits = iter(RETRY_SECONDS)
                    furthest = part.stat().st_size
                if (wait := next(waits, None)) is None:
                    raise self._unreachable(error) from error
                time.sleep(wait)
        return None

    def _append(self, file: HubFile, part: Path) -> None:
        url = f"/{self._name}/resolve/main/{quote(file.path)}"
        headers = {"Accept-Encoding": "identity"}
        if have := part.stat().st_size:
            headers["Range"] = f"bytes={have}-"
        with self._client.stream("GET", url, headers=headers) as response:
            resumed = self._checked(response).status_code == httpx.codes.PARTIAL_CONTENT
            with (
                part.open("ab" if resumed else "wb") as stream,
                progress.track(f"{self._name} {file.name}", file.size) as show,
            ):
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    stream.flush()  # a killed download resumes from what is in the file
                    if stream.tell() > file.size:
                        break
                    show(stream.tell())

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.status_code in (401, 403, 404, 410, 451):
            raise RefusedError(f"the hub answered {response.status_code}")
        return response.raise_for_status()

    def _unreachable(self, error: httpx.HTTPError) -> VoicedError:
        cause = str(error) or "timed out"
        if isinstance(error, httpx.HTTPStatusError):
            cause = f"status {error.response.status_code}"
        return VoicedError(
            f"Could not download {self._name} from {self._hub} ({cause}); "
            "check the network and try again, which keeps what has arrived."
        )
