"""capa's two matchers as sides of the oracle `capa`."""

from collections.abc import Callable
from typing import Any

import capa.capabilities.dynamic
import capa.engine
import capa.rules
import yaml
from capa.capabilities.common import find_capabilities
from capa.features import address as addresses
from capa.features.basicblock import BasicBlock
from capa.features.common import String
from capa.features.extractors import null
from capa.features.extractors.base_extractor import SampleHashes

SPAN_SIZE = capa.capabilities.dynamic.SPAN_SIZE
ADDRESSES: dict[str, Callable[..., Any]] = {
    "None": lambda: addresses.NO_ADDRESS,
    "Absolute": addresses.AbsoluteVirtualAddress,
    "File": addresses.FileOffsetAddress,
    "Token": addresses.DNTokenAddress,
    "TokenOffset": addresses.DNTokenOffsetAddress,
    "Process": lambda parent, own: addresses.ProcessAddress(own, parent),
    "Thread": lambda *ids: addresses.ThreadAddress(ADDRESSES["Process"](*ids[:2]), ids[2]),
    "Call": lambda *ids: addresses.DynamicCallAddress(ADDRESSES["Thread"](*ids[:3]), ids[3]),
}
# What makes a node at each depth from its features and the nodes in it.
STATIC: list[Callable[..., Any]] = [
    null.FunctionFeatures,
    null.BasicBlockFeatures,
    lambda features, _: null.InstructionFeatures(features),
]
DYNAMIC: list[Callable[..., Any]] = [
    lambda features, threads: null.ProcessFeatures(features, threads, ""),
    null.ThreadFeatures,
    lambda features, _: null.CallFeatures("", features),
]


def address(it: dict[str, Any]) -> Any:
    numbers = it.get("numbers", [])
    return ADDRESSES[it["kind"]](*(numbers if isinstance(numbers, list) else [numbers]))


def feature(it: dict[str, Any]) -> tuple[Any, Any]:
    if it["kind"] == "basic block":
        return address(it["address"]), BasicBlock()
    is_text = it["kind"] == "string"
    made = String(it["value"]) if is_text else capa.rules.build_feature(it["kind"], it["value"])
    if not isinstance(made, capa.features.common.Feature) or hasattr(made, "re"):
        raise NotImplementedError
    return address(it["address"]), made


def nodes(given: list[Any], makers: list[Callable[..., Any]], labels: dict[Any, str]) -> Any:
    labels.update({address(it["address"]): it["label"] for it in given})
    return {
        address(it["address"]): makers[0](
            [feature(it) for it in it["features"]], nodes(it["nodes"], makers[1:], labels)
        )
        for it in given
    }


def rule(meta: dict[str, Any]) -> Any:
    meta["scopes"] = {"static": "unsupported", "dynamic": "unsupported", **meta["scopes"]}
    features = meta.pop("features")
    return capa.rules.Rule.from_dict({"rule": {"meta": meta, "features": features}}, "")


def match(case: dict[str, Any], is_naive: bool) -> dict[str, list[str]]:
    listing, labels = case["listing"], {addresses.NO_ADDRESS: "no address"}
    try:
        written = yaml.load(case["text"], Loader=yaml.CSafeLoader)[0]["rules"]
        rules = capa.rules.RuleSet([rule(it) for it in written])
        tree = nodes(listing["nodes"], DYNAMIC if listing["dynamic"] else STATIC, labels)
        shared = [feature(it)[1] for it in listing["global"]]
        in_file = [feature(it) for it in listing["file"]]
    # Both matchers have one loader, which refuses some rules by an assertion.
    except (AssertionError, AttributeError, IndexError, KeyError, TypeError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error
    if is_naive:
        by_scope = rules.rules_by_scope
        rules.match = lambda scope, features, at: capa.engine.match(by_scope[scope], features, at)
    kind = (
        null.NullDynamicFeatureExtractor if listing["dynamic"] else null.NullStaticFeatureExtractor
    )
    base = addresses.AbsoluteVirtualAddress(case["base"])
    extractor = kind(base, SampleHashes("", "", ""), shared, in_file, tree)
    capa.capabilities.dynamic.SPAN_SIZE = case["span"] or SPAN_SIZE
    matches = find_capabilities(rules, extractor, disable_progress=True).matches
    return {
        name: [labels[at] for at, _ in results]
        for name, results in matches.items()
        if results and not rules[name].is_subscope_rule()
    }


def indexed(case: dict[str, Any]) -> dict[str, list[str]]:
    return match(case, False)


def naive(case: dict[str, Any]) -> dict[str, list[str]]:
    return match(case, True)
