#!/usr/bin/env python3
"""Derives the tables in harness/src/cloud/model/tables from the vendors' own packages.

    pip install -r tools/requirements.txt
    python3 tools/describe_apis.py [--check]

harness/src/cloud/model/table.rs reads the tables, and states their format.
"""

import argparse
import dataclasses
import gzip
import importlib
import importlib.metadata
import inspect
import json
import pickle
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

TABLES = Path(__file__).resolve().parent.parent / "harness/src/cloud/model/tables"
NO_BODY = "-"
PYTHON_TYPES = {"str": "text", "int": "integer", "float": "number", "bool": "bool", "datetime": "rfc3339"}


class Table:
    """One cloud's operations, and the shapes that they reach."""

    def __init__(self, package: str, licence: str) -> None:
        self.source = f"{package} {importlib.metadata.version(package)} ({licence})"
        self.operations: dict[str, list[str]] = {}
        self.shapes: dict[str, list[str]] = {}

    def operation(self, name: str, method: str, path: str, request: str, reply: str) -> None:
        self.operations[name] = [method, path, request, reply]

    def shape(self, name: str, fields: Iterable[str]) -> str:
        """Names a shape. Its fields are consumed only the first time, which ends recursion."""
        if name not in self.shapes:
            self.shapes[name] = []
            self.shapes[name] = list(fields)
        return name

    def render(self) -> str:
        lines = [f"# Derived from {self.source} by tools/describe_apis.py. Do not edit."]
        for label, entries in (("operation", self.operations), ("shape", self.shapes)):
            lines += ["\t".join([label, name, *rest]) for name, rest in sorted(entries.items())]
        return "\n".join(lines) + "\n"


def field(name: str, kind: str, required: bool = False) -> str:
    return f"{name}{'!' if required else ''}:{kind}"


def text(values: Iterable[str]) -> str:
    joined = "|".join(values)
    return f"text({joined})" if joined else "text"


def package_file(package: str, pattern: str) -> Path:
    return max(Path(inspect.getfile(importlib.import_module(package))).parent.glob(pattern))


def eks() -> Table:
    table = Table("botocore", "Apache-2.0")
    model = json.loads(gzip.decompress(package_file("botocore", "data/eks/*/service-2.json.gz").read_bytes()))
    scalars = {"integer": "integer", "long": "integer", "boolean": "bool", "timestamp": "epoch"}
    scalars |= {"float": "number", "double": "number"}

    def members(shape: dict[str, Any]) -> Iterator[str]:
        for name, member in shape["members"].items():
            if "location" not in member:  # The others travel in the path or the query.
                yield field(member.get("locationName", name), kind(member), name in shape.get("required", []))

    def kind(reference: dict[str, Any]) -> str:
        shape = model["shapes"][reference["shape"]]
        match shape["type"]:
            case "structure" if not shape.get("document"):
                return table.shape(reference["shape"][0].upper() + reference["shape"][1:], members(shape))
            case "list":
                return f"[{kind(shape['member'])}]"
            case "map":
                return f"{{{kind(shape['value'])}}}"
            case "string":
                return text(shape.get("enum", []))
        return scalars.get(shape["type"], "any")

    for name, operation in model["operations"].items():
        method, path = operation["http"]["method"], operation["http"]["requestUri"]
        request = kind(operation["input"]) if method in ("POST", "PUT") else NO_BODY
        table.operation(f"eks.{name}", method, path, request, kind(operation["output"]))
    return table


def ionos() -> Table:
    """The package is generated code: enums and required fields show only in its setters."""
    table = Table("ionoscloud", "Apache-2.0")
    sdk = importlib.import_module("ionoscloud")

    def members(model: Any) -> Iterator[str]:
        for attribute, declared in model.openapi_types.items():
            setter = inspect.getsource(getattr(model, attribute).fset)
            allowed = re.search(r"allowed_values = \[(.*?)\]", setter)
            values = re.findall(r'"(.*?)"', allowed[1]) if allowed else []
            yield field(
                model.attribute_map[attribute], kind(declared, values), "must not be `None`" in setter
            )

    def kind(declared: str, values: Iterable[str] = ()) -> str:
        if element := re.fullmatch(r"list\[(.*)\]", declared):
            return f"[{kind(element[1], values)}]"
        if element := re.fullmatch(r"dict\(str, (.*)\)", declared):
            return f"{{{kind(element[1])}}}"
        model = getattr(sdk, declared, None)
        if declared == "str" or hasattr(model, "allowable_values"):
            return text(getattr(model, "allowable_values", values))
        return table.shape(declared, members(model)) if model else PYTHON_TYPES.get(declared, "any")

    def search(pattern: str, source: str, kind_of: Callable[[str], str]) -> str:
        found = re.search(pattern, source)
        return kind_of(found[1]) if found else NO_BODY

    def body_kind(source: str) -> str:
        parameter = search(r"body_params = local_var_params\['(\w+)'\]", source, str)
        return search(rf":type {parameter}: (\S+)", source, kind)

    modelled = "DataCenters Images IPBlocks Kubernetes LANs Locations Requests"
    for api in (getattr(sdk, f"{name}Api") for name in modelled.split()):
        for name, function in vars(api).items():
            if name.endswith("_with_http_info"):
                source = inspect.getsource(function)
                path, method = re.findall(r"call_api\(\s*'(\S+)', '(\w+)'", source)[0]
                words = name.removesuffix("_with_http_info").split("_")
                operation = "ionos." + "".join(word.capitalize() for word in words)
                reply = search(r"response_type = '(\S+)'", source, kind)
                table.operation(operation, method, f"/cloudapi/v6{path}", body_kind(source), reply)
    return table


def discovery_document(name: str) -> Any:
    return json.loads(package_file("googleapiclient", f"discovery_cache/documents/{name}.json").read_text())


def gke() -> Table:
    """One operation serves /v1 and /v1beta1, so a shape has the fields and enum values of both."""
    table = Table("google-api-python-client", "Apache-2.0")
    stable, beta = discovery_document("container.v1"), discovery_document("container.v1beta1")
    formats = {"int64": "digits", "uint64": "digits", "google-datetime": "rfc3339"}
    scalars = {"integer": "integer", "number": "number", "boolean": "bool"}

    def members(schemas: list[Any], documents: list[Any]) -> Iterator[str]:
        properties = [schema.get("properties", {}) for schema in schemas]
        for name in sorted(set().union(*properties)):
            yield field(name, kind([each[name] for each in properties if name in each], documents))

    def kind(schemas: list[Any], documents: list[Any]) -> str:
        first = schemas[0]
        if name := first.get("$ref"):
            named = [document["schemas"][name] for document in documents if name in document["schemas"]]
            prefix = "" if documents[0] is stable else documents[0]["name"].capitalize()
            return table.shape(prefix + name, members(named, documents))
        if "items" in first:
            return f"[{kind([each['items'] for each in schemas if 'items' in each], documents)}]"
        if "additionalProperties" in first:
            return f"{{{kind([first['additionalProperties']], documents)}}}"
        if first["type"] == "string":
            values = dict.fromkeys(value for each in schemas for value in each.get("enum", []))
            return formats.get(first.get("format"), text(values))
        return scalars.get(first["type"], "any")

    def add(method: Any, documents: list[Any], prefix: str = "") -> None:
        bodies = method.get("request"), method.get("response")
        request, reply = (kind([body], documents) if body else NO_BODY for body in bodies)
        api = "gke" if documents[0] is stable else documents[0]["name"]
        name = ".".join([api, *method["id"].split(".")[-2:]])
        table.operation(name, method["httpMethod"], f"/{prefix}{method['flatPath']}", request, reply)

    def walk(resource: Any) -> Iterator[Any]:
        yield from resource.get("methods", {}).values()
        for child in resource.get("resources", {}).values():
            yield from walk(child)

    for document in (beta, stable):
        for method in walk(document["resources"]["projects"]["resources"]["locations"]):
            add(method, [stable, beta])
    compute = discovery_document("compute.v1")
    for verb in ("get", "list"):
        add(compute["resources"]["instanceGroupManagers"]["methods"][verb], [compute], compute["servicePath"])
    return table


# The description's name for each operation, and linodego's, which is the one that scenarios use.
LKE_NAMES = {
    "delete-lke-cluster": "DeleteLKECluster",
    "delete-lke-cluster-acl": "DeleteLKEClusterControlPlaneACL",
    "delete-lke-cluster-kubeconfig": "DeleteLKEClusterKubeconfig",
    "delete-lke-cluster-node": "DeleteLKENodePoolNode",
    "delete-lke-node-pool": "DeleteLKENodePool",
    "delete-lke-service-token": "DeleteLKEClusterServiceToken",
    "get-events": "ListEvents",
    "get-images": "ListImages",
    "get-linode-configs": "ListInstanceConfigs",
    "get-linode-disks": "ListInstanceDisks",
    "get-linode-instance": "GetInstance",
    "get-linode-instances": "ListInstances",
    "get-linode-ips": "GetInstanceIPAddresses",
    "get-linode-type": "GetType",
    "get-linode-types": "ListTypes",
    "get-lke-cluster": "GetLKECluster",
    "get-lke-cluster-acl": "GetLKEClusterControlPlaneACL",
    "get-lke-cluster-api-endpoints": "ListLKEClusterAPIEndpoints",
    "get-lke-cluster-dashboard": "GetLKEClusterDashboard",
    "get-lke-cluster-kubeconfig": "GetLKEClusterKubeconfig",
    "get-lke-cluster-node": "GetLKENodePoolNode",
    "get-lke-cluster-pools": "ListLKENodePools",
    "get-lke-clusters": "ListLKEClusters",
    "get-lke-node-pool": "GetLKENodePool",
    "get-lke-tiers-version": "GetLKETierVersion",
    "get-lke-tiers-versions": "ListLKETierVersions",
    "get-lke-types": "ListLKETypes",
    "get-lke-version": "GetLKEVersion",
    "get-lke-versions": "ListLKEVersions",
    "get-region": "GetRegion",
    "get-regions": "ListRegions",
    "post-lke-cluster": "CreateLKECluster",
    "post-lke-cluster-node-recycle": "RecycleLKENodePoolNode",
    "post-lke-cluster-pool-recycle": "RecycleLKENodePool",
    "post-lke-cluster-pools": "CreateLKENodePool",
    "post-lke-cluster-recycle": "RecycleLKEClusterNodes",
    "post-lke-cluster-regenerate": "RegenerateLKECluster",
    "put-lke-cluster": "UpdateLKECluster",
    "put-lke-cluster-acl": "UpdateLKEClusterControlPlaneACL",
    "put-lke-node-pool": "UpdateLKENodePool",
}
LKE_SCALARS = {"string": "text", "integer": "integer", "number": "number", "boolean": "bool"}
# The package calls these strings. In recordings of the service they are not.
LKE_CORRECTIONS = {"image_sharing": "any", "is_shared": "bool", "secondary_entity.id": "any"}


class PlainUnpickler(pickle.Unpickler):
    """Reads objects as plain records. Importing linode-cli's own classes would start the program."""

    def find_class(self, module: str, name: str) -> Any:
        return types.SimpleNamespace


@dataclasses.dataclass
class Attribute:
    """One field of a body, as linode-cli lists it: flat, under a path with dots."""

    path: str
    kind: str
    required: bool
    parent_is_list: bool


def lke_attributes(body: Any) -> Iterator[Attribute]:
    lists = {each.path for each in body.attrs if getattr(each, "is_parent", False)}
    for each in body.attrs:
        path = getattr(each, "path", each.name)
        if path in lists:
            continue
        kind = LKE_CORRECTIONS.get(path) or LKE_SCALARS.get(each.datatype, "any")
        if each.datatype == "array":
            kind = f"[{LKE_SCALARS.get(each.item_type, 'any')}]"
        in_list = getattr(each, "nested_list_depth", 0) > 0 or path.rpartition(".")[0] in lists
        yield Attribute(path, kind, bool(each.required), in_list)


def lke() -> Table:
    """The package holds the whole API. This keeps all of LKE, and what else the mock serves."""
    table = Table("linode-cli", "BSD-3-Clause")
    baked = importlib.metadata.distribution("linode-cli").locate_file("linodecli/data-3")
    with open(str(baked), "rb") as file:
        commands = PlainUnpickler(file).load()
    named: dict[tuple[str, ...], str] = {}

    def nest(name: str, attributes: list[Attribute], depth: int = 0) -> str:
        """The object, or list of objects, that holds the attributes. Equal shapes share a name."""
        children: dict[str, list[Attribute]] = {}
        for attribute in attributes:
            children.setdefault(attribute.path.split(".")[depth], []).append(attribute)
        fields, is_list = [], False
        for child, below in children.items():
            if below[0].path.count(".") == depth:
                fields.append(field(child, below[0].kind, below[0].required))
                is_list = below[0].parent_is_list
            else:
                fields.append(field(child, nest(f"{name}.{child}", below, depth + 1)))
        shape = table.shape(named.setdefault(tuple(fields), name), fields)
        return f"[{shape}]" if is_list else shape

    operations = [
        operation for key, group in commands.items() if key[0] != "_" for operation in group.values()
    ]
    for operation in sorted(operations, key=lambda operation: str(operation.docs_url)):
        own_name = operation.docs_url.rpartition("/")[2]
        if own_name not in LKE_NAMES and "/lke/" not in operation.url_path:
            continue
        name = LKE_NAMES.get(own_name, own_name)
        request = reply = NO_BODY
        if operation.method != "get" and operation.request:
            request = nest(f"{name}Request", list(lke_attributes(operation.request)))
        if operation.response_model:
            reply = nest(name, list(lke_attributes(operation.response_model)))
            if operation.response_model.is_paginated:
                counts = [field(count, "integer") for count in ("page", "pages", "results")]
                reply = table.shape(f"{name}Page", [field("data", f"[{reply}]"), *counts])
        path = operation.url_path.replace("{apiVersion}", "v4")
        table.operation(f"lke.{name}", operation.method.upper(), path, request, reply)
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description="Derives API tables from the vendors' packages.")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a table is stale")
    check = parser.parse_args().check
    status = 0
    for derive in (eks, ionos, gke, lke):
        path = TABLES / f"{derive.__name__}.txt"
        try:
            derived = derive().render()
        except ImportError as error:
            print(f"{error}: run `pip install -r tools/requirements.txt`", file=sys.stderr)
            return 2
        if not check:
            path.write_text(derived)
        elif not path.exists() or path.read_text() != derived:
            print(f"{path} is stale: run tools/describe_apis.py", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
