"""Usage: write_ops.py VERSION MANIFEST... Prints gpuops/ops.py: a typed function for each op."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

HEAD = '''"""The ops. Written from their manifests when the package is built."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from gpuops._operations import apply
from gpuops._tracing import Tensor

__version__ = {version!r}
__all__ = {names!r}

Array = TypeVar("Array")
Integer = int | Tensor
'''
ANNOTATIONS = {
    "integer": "Integer",
    "integers": "Integer | Sequence[Integer]",
    "shape": "Integer | Sequence[Any]",
    "number": "float",
    "boolean": "bool",
    "text": "str",
    "constant": "complex | str",
    "dtype": "object",
    "tensor": "Any",
}
Entry = dict[str, Any]


def choices(values: list[str]) -> str:
    return f"Literal[{', '.join(map(repr, values))}]"


def parameter_of(entry: Entry) -> str:
    kind = choices(entry["choices"]) if "choices" in entry else ANNOTATIONS[entry["type"]]
    return f"{entry['name']}: {kind}" + ("" if entry.get("required") else " | None = None")


def pairs(entries: list[Entry]) -> str:
    return "(" + "".join(f"({x['name']!r}, {x['name']}), " for x in entries) + ")"


def documentation(manifest: Entry, parameters: list[Entry]) -> str:
    def line(entry: Entry) -> str:
        default = f" = {entry['default']!r}" if "default" in entry else ""
        return f"{entry['name']}{default}: {entry['description']}"

    paragraphs = [manifest["summary"].rstrip(".") + ".", "", manifest["description"], ""]
    paragraphs += [*map(line, manifest["inputs"] + parameters), "", "Outputs:"]
    paragraphs += map(line, manifest["outputs"])
    return "\n".join(textwrap.fill(paragraph, 96) for paragraph in paragraphs)


def function_of(manifest: Entry) -> str:
    ports, outputs = manifest["inputs"], manifest["outputs"]
    parameters = [x for x in manifest.get("parameters", []) if not x.get("internal")]
    keeps_kind = len(ports) == len(outputs) == 1 and ports[0]["name"] == "x"
    array = "Array" if keeps_kind else "Any"
    signature = [
        f"{x['name']}: {f'Sequence[{array}]' if x.get('list') else array}"
        + (" = None" if x.get("optional") else "")
        for x in ports
    ]
    signature += [parameter_of(x) for x in parameters if x.get("required")]
    named = [parameter_of(x) for x in parameters if not x.get("required")]
    if len(outputs) > 1:
        output = choices([x["name"] for x in outputs])
        named.append(f"outputs: {output} | Sequence[{output}] | None = None")
    arguments = [
        repr(manifest["name"]),
        pairs(ports + [x for x in parameters if x["type"] == "tensor"]),
        pairs([x for x in parameters if x["type"] != "tensor"]),
        "outputs" if len(outputs) > 1 else "None",
        repr(tuple(x["name"] for x in ports if x.get("list"))),
    ]
    return (
        f"\ndef {manifest['name']}({', '.join(signature + ['*'] * bool(named) + named)})"
        f" -> {array}:\n"
        f"    {documentation(manifest, parameters)!r}\n"
        f"    result: {array} = apply({', '.join(arguments)})\n"
        f"    return result\n"
    )


def main(version: str, *paths: str) -> None:
    manifests = [json.loads(Path(path).read_text("utf-8")) for path in paths]
    # These two take expressions and functions, and have functions of their own.
    public = [x for x in manifests if not x.get("internal") and x["name"] not in ("map", "repeat")]
    print(HEAD.format(version=version, names=[x["name"] for x in public]))
    print("\n".join(map(function_of, public)))


if __name__ == "__main__":
    main(*sys.argv[1:])
