"""Builds, with the Python adapter, the record of the evidence that signoff sealed in ./evidence."""

import base64
import json
import sys
from pathlib import Path

from agentrust_trace_adapters import OpenShellEvidence, build_openshell_record

evidence = Path("evidence")
envelope = json.loads((evidence / "statement.sigstore.json").read_bytes())["dsseEnvelope"]
account = json.loads(base64.b64decode(envelope["payload"]))["predicate"]
ours = json.loads((evidence / "trace.json").read_bytes())
theirs = build_openshell_record(
    OpenShellEvidence(
        sandbox_id=ours["origin"]["source_event_id"],
        policy_revision=account["policy"]["revision"],
        openshell_mode=account["policy"]["openshell_mode"],
        acs_mode=account["policy"]["acs_mode"],
        openshell_policy=(evidence / "effective-policy.yaml").read_bytes(),
        acs_manifest=(evidence / "agent-control.yaml").read_bytes(),
        ocsf_jsonl=(evidence / "ocsf.jsonl").read_bytes(),
        acs_decisions=(),
        capture_start=account["capture"]["start_ms"],
        capture_end=account["capture"]["end_ms"],
        capture_complete=True,
        openshell_version=ours["origin"]["producer"].partition("/")[2],
    ),
    subject=ours["subject"],
    model_provider=ours["model"]["provider"],
    model_id=ours["model"]["model_id"],
    data_class=ours["data_class"],
    workload_digest=ours["build_provenance"]["digest"],
    jwk=ours["cnf"]["jwk"],
)
# The times compare only if both did the same work.
if theirs["tool_transcript"] != ours["tool_transcript"]:
    sys.exit(f"the adapter's transcript is {theirs['tool_transcript']}, and signoff's {ours['tool_transcript']}")
