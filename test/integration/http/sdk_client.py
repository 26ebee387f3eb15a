"""Runs the official Python SDK, which reads its URL and key from the environment."""

import json
import sys

from typesafe_sdk import TypeSafeClient, TypeSafeError

request = json.loads(sys.argv[1])
with TypeSafeClient() as client:
    result = {"answers": client.system_one(**request).model_dump(mode="json")["answers"]}
    result["models"] = str(client.models.list())
    try:
        client.system_one(**{**request, "state": "late parcel " * 35_000})
    except TypeSafeError as error:
        result["refusal"] = str(error)
print(json.dumps(result))
