"""The JSON Schema with which editors complete and check scenario files.

It is looser than the loader: any key may be inherited, be removed with null, or carry a unit.
"""

import json
from typing import Any

from mecnet.scenario import Scenario
from mecnet.scenario.kinds import MODELS

_DROPPED = ("title", "required", "ge", "gt", "le", "lt")
_WORDS = {"type": "array", "items": {"type": "string"}}


def loosened(node: Any) -> Any:
    if isinstance(node, list):
        return [loosened(item) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: loosened(value) for key, value in node.items() if key not in _DROPPED}
    if own.get("type") in ("number", "integer"):
        own["type"] = [own["type"], "string"]
    if own.get("default", 0) is None or isinstance(own.get("default"), dict):
        del own["default"]
    if "properties" in own:
        own["properties"] = {key: or_null(value) for key, value in own["properties"].items()}
    if isinstance(own.get("additionalProperties"), dict):
        own["additionalProperties"] = or_null(own["additionalProperties"])
    return own


def or_null(node: dict[str, Any]) -> dict[str, Any]:
    about = {key: node.pop(key) for key in ("description", "default") if key in node}
    kinds = [kind for kind in node.get("anyOf", [node]) if kind != {"type": "null"}]
    return about | {"anyOf": [*kinds, {"type": "null"}]}


def text() -> str:
    schema = loosened(Scenario.model_json_schema())
    parts = schema["$defs"]
    for name, part in parts.items():
        if "uniform" in part["properties"]:
            parts[name] = {"anyOf": [{"type": ["number", "string"]}, part]}
    parts["ColumnKeys"] = {"anyOf": [{"type": ["integer", "string"]}, parts["ColumnKeys"]]}
    parts["OwnProcess"] = {"anyOf": [{"type": "string"}, parts["OwnProcess"]]}
    for section, models in MODELS.items():
        known = [name for name in models if name != "*"]
        model = parts[section.title().replace("_", "")]["properties"]["model"]
        model["anyOf"] = [{"enum": known}, {"type": "string", "pattern": ":"}]
    schema["properties"]["extends"] = {
        "description": "A path or a bundled name to merge beneath this file, or a list of them.",
        "anyOf": [{"type": "string"}, _WORDS],
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "mecnet scenario"}
    return json.dumps(head | schema, indent=1, ensure_ascii=False) + "\n"
