"""usage: python3 release/wheels.py BINARY VERSION OS/ARCH FOLDER

Writes the wheel of the Python package around one binary. It is also the build backend that pip calls on a
checkout, and then builds the binary with Go. It needs only the standard library, so neither needs an index.
"""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A static binary runs with any C library. Go sets the oldest macOS.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def python_version(version: str) -> str:
    """Spells a semantic version as Python does: 1.2.3-rc1 is 1.2.3rc1, and 1.2.3-5-gabc is 1.2.3+5.gabc."""
    parts = re.fullmatch(r"v?(\d+\.\d+\.\d+)(?:-(a|b|rc)(?:lpha|eta)?\.?(\d+))?(?:[-+.](.*))?", version)
    if parts is None:  # such as Go's (devel), outside a repository
        return "0.0.0"
    release, stage, number, rest = parts.groups("")
    local = ".".join(re.findall(r"[a-z0-9]+", rest.lower()))
    return release + stage + number + ("+" + local if local else "")


def metadata(version: str) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {dependency}" for dependency in project["dependencies"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join(lines) + "\n\n" + (ROOT / "docs/python.md").read_text(encoding="utf-8")


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(binary: Path, version: str, platforms: str, folder: Path) -> Path:
    """The same files give the same bytes, as no entry has a date."""
    version = python_version(version)
    info = f"kernfit-{version}.dist-info"
    command = "kernfit/bin/kernfit" + (".exe" if platforms.startswith("win") else "")
    package = ROOT / "python/kernfit"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms.split("."))
    files = {f"kernfit/{path.name}": path.read_bytes() for path in sorted(package.glob("*.py"))}
    files |= {
        "kernfit/py.typed": b"",
        command: binary.read_bytes(),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": metadata(version).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: kernfit\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = folder / f"kernfit-{version}-py3-none-{platforms}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == command else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Builds a wheel for this machine, with the version that Go reads from the repository."""
    with tempfile.TemporaryDirectory() as folder:
        build = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", folder + os.sep, "./cmd/kernfit"]
        try:
            subprocess.run(build, cwd=ROOT, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        except FileNotFoundError:
            sys.exit("Building kernfit from source needs Go. Install Go, or else install one of kernfit's wheels.")
        [binary] = Path(folder).iterdir()
        version = json.loads(subprocess.check_output([binary, "version", "--json"]))["version"]
        platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
        return write_wheel(binary, version, platform, Path(wheel_directory)).name


class UnsupportedOperation(Exception):
    """Tells a build frontend to make the wheel straight from the checkout."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("kernfit's source is its repository; build a wheel from that")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    _, binary, version, platform, folder = sys.argv
    if platform in PLATFORM_TAGS:
        print(write_wheel(Path(binary), version, PLATFORM_TAGS[platform], Path(folder)))
