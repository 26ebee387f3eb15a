"""Prints what SeldonClient gets from the server. Arguments: its URL, and texts as JSON."""

import json
import sys

import numpy as np
from google.protobuf.json_format import MessageToDict
from seldon_core.seldon_client import SeldonClient

address, texts = sys.argv[1].removeprefix("http://"), json.loads(sys.argv[2])
client = SeldonClient(transport="rest", gateway_endpoint=address, microservice_endpoint=address)


def reply(result):
    """The client hides a reply that it cannot parse as a success with no response."""
    assert result.success and result.response is not None, result.msg
    return result.response if isinstance(result.response, dict) else MessageToDict(result.response)


def gateway(name="triage", **options):
    return client.predict(gateway="ambassador", deployment_name=name, client_return_type="proto", **options)


rows = np.array([[text] for text in texts])
predicted = client.microservice(method="predict", str_data=texts[0])
matrices = [np.array([[0.2, 0.8]]), np.array([[0.6, 0.4]])]
results = {
    "strData": predicted,
    "binData": client.microservice(method="predict", bin_data=texts[2].encode()),
    "jsonData": gateway("orders", json_data={"count": 3, "price": 1.5}),
    "ndarray": gateway(namespace="shop", data=rows, payload_type="ndarray", meta={"team": "a"}),
    "tensor": gateway("orders", data=np.array([[1.5, 3]]), payload_type="tensor"),
    "default": client.predict(gateway="seldon", str_data=texts[0], client_return_type="proto"),
    "route": client.microservice(method="route", str_data=texts[0]),
    "aggregate": client.microservice(method="aggregate", datas=matrices, payload_type="ndarray"),
    "input": client.microservice(method="transform-input", str_data=texts[0]),
    "output": client.microservice(method="transform-output", str_data=texts[0]),
    "feedback": client.microservice_feedback(predicted.request, predicted.response, reward=1),
    "gatewayFeedback": client.feedback(
        predicted.request, predicted.response, reward=0.5, gateway="ambassador", deployment_name="triage"
    ),
}
refused = client.predict(gateway="seldon", bin_data=b"\xff\xd8\xff")
print(json.dumps({"refusal": refused.msg, **{name: reply(result) for name, result in results.items()}}))
