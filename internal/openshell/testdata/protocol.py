"""Prints the version of the installed OpenShell SDK, then each call, field and enum value of the gateway's protocol."""

from importlib.metadata import version

from openshell._proto import datamodel_pb2, openshell_pb2, sandbox_pb2

print(version("openshell"))
for file in (datamodel_pb2.DESCRIPTOR, openshell_pb2.DESCRIPTOR, sandbox_pb2.DESCRIPTOR):
    for service in file.services_by_name.values():
        print(*service.methods_by_name)
    for enum in file.enum_types_by_name.values():
        print(*enum.values_by_name)
    for message in file.message_types_by_name.values():
        print(*(f"{message.name}.{field}" for field in message.fields_by_name))
