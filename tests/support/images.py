"""Container images, written layer by layer."""

import hashlib
import io
import json
import tarfile
from pathlib import PurePosixPath


def layer(entries):
    """A value is a file's bytes, a symbolic link's target as a path, a hard link's as text, or None for a folder."""
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as archive:
        for name, value in entries.items():
            member = tarfile.TarInfo(name)
            if isinstance(value, bytes):
                member.size = len(value)
            else:
                kinds = {PurePosixPath: tarfile.SYMTYPE, str: tarfile.LNKTYPE, type(None): tarfile.DIRTYPE}
                member.type, member.linkname = kinds[type(value)], str(value or "")
            archive.addfile(member, io.BytesIO(value) if member.size else None)
        end = archive.offset + 2 * tarfile.BLOCKSIZE
    return result.getvalue()[:end]


def oci_files(*images):
    """Each image is a list of layers."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def add(content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        files[f"blobs/sha256/{hashlib.sha256(content).hexdigest()}"] = content
        return {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}"}

    attestation = add({"layers": [add(b"{}")]}) | {"platform": {"os": "unknown"}}
    manifests = [add({"layers": list(map(add, layers))}) for layers in images]
    index = add({"manifests": [*manifests, attestation, {"digest": "sha256:0123"}]})
    return files | {"index.json": json.dumps({"manifests": [index]}).encode()}


def docker_files(layers):
    files = {f"{number}/layer.tar": content for number, content in enumerate(layers)}
    return files | {"manifest.json": json.dumps([{"Layers": list(files)}]).encode()}
