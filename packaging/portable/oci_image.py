"""Writes tars and OCI images that are the same on every run, with no container engine."""

import gzip
import hashlib
import io
import json
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any, Mapping

MEDIA_TYPE = "application/vnd.oci.image."
OCI_CPUS = {"x86_64": "amd64", "aarch64": "arm64"}


def tar_of(files: Mapping[str, bytes]) -> bytes:
    """ELF files are made executable."""
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents} - {"."}
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as archive:
        for name in sorted([*folders, *files]):
            member, content = tarfile.TarInfo(name), files.get(name, b"")
            member.type = tarfile.DIRTYPE if name in folders else tarfile.REGTYPE
            member.mode = 0o755 if name in folders or content.startswith(b"\x7fELF") else 0o644
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return result.getvalue()


def write_image(path: Path, name: str, cpu: str, files: Mapping[str, bytes], config: Mapping[str, Any]) -> None:
    """Writes a tar of an OCI layout with one layer. `name` is NAME:TAG."""
    layout = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def add(kind: str, content: bytes) -> dict[str, Any]:
        digest = hashlib.sha256(content).hexdigest()
        layout[f"blobs/sha256/{digest}"] = content
        return {"mediaType": MEDIA_TYPE + kind, "digest": f"sha256:{digest}", "size": len(content)}

    def add_json(kind: str, **fields: Any) -> dict[str, Any]:
        return add(kind, json.dumps(fields).encode())

    tar = tar_of(files)
    layer = add("layer.v1.tar+gzip", gzip.compress(tar, 4, mtime=0))
    root = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(tar).hexdigest()}"]}
    settings = add_json("config.v1+json", architecture=OCI_CPUS[cpu], os="linux", config=config, rootfs=root)
    kind = "manifest.v1+json"
    manifest = add_json(kind, schemaVersion=2, mediaType=MEDIA_TYPE + kind, config=settings, layers=[layer])
    manifest["annotations"] = {"org.opencontainers.image.ref.name": name}
    layout["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode()
    path.write_bytes(tar_of(layout))
