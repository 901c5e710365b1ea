"""What the library says of itself."""

import functools
import json
from typing import Any

from gpuops import _native

_DEVICE, _DEVICES, _OPS = range(3)


def devices() -> list[dict[str, str]]:
    """The "name", "kind" and "description" of each device present."""
    present: list[dict[str, str]] = json.loads(_native.describe("cpu", _DEVICES))
    return present


def device_name(device: str) -> str:
    return str(json.loads(_native.describe(device, _DEVICE))["name"])


@functools.cache
def manifests() -> dict[str, Any]:
    """Of every op by its name, those in $GPUOPS_OP_PATH too."""
    return {manifest["name"]: manifest for manifest in json.loads(_native.describe("cpu", _OPS))}
