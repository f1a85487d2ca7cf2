"""The TRACE reference packages, as functions from bytes to bytes."""

import json
from pathlib import Path

import agentrust_trace as trace
import rfc8785
from agentrust_trace_adapters import OpenShellEvidence, build_openshell_record
from cryptography.exceptions import InvalidSignature


def build(folder: bytes) -> bytes:
    """Return the adapter's signed record of a folder that is laid out like an adapter vector."""
    files = Path(folder.decode())
    params = json.loads((files / "params.json").read_bytes())
    claims = ("subject", "model_provider", "model_id", "data_class", "workload_digest", "iat")
    arguments = {name: params.pop(name) for name in claims}
    evidence = OpenShellEvidence(
        openshell_policy=(files / "effective-policy.yaml").read_bytes(),
        acs_manifest=(files / "agent-control.yaml").read_bytes(),
        ocsf_jsonl=(files / "ocsf.jsonl").read_bytes(),
        acs_decisions=tuple(json.loads((files / "acs-decisions.json").read_bytes())),
        capture_complete=True,
        **params,
    )
    key = trace.generate_key()
    record = build_openshell_record(evidence, jwk=trace.key_to_jwk(key), **arguments)
    return json.dumps(trace.sign_record(record, key)).encode()


def verify(request: bytes) -> bytes:
    """Verify {"record": ..., "jwk": ...}."""
    parts = json.loads(request)
    try:
        trace.verify_record(parts["record"], parts["jwk"])
    except InvalidSignature as error:
        raise ValueError from error
    trace.TrustRecord.model_validate(parts["record"])
    return b""


def conforms(record: bytes) -> bytes:
    if list(trace.iter_errors(json.loads(record))):
        raise ValueError
    return b""


def message(record: bytes) -> bytes:
    """Return what a record's signature covers."""
    members = json.loads(record)
    members.pop("signature", None)
    return rfc8785.dumps(members)
