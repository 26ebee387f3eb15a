"""Prints what tritonclient.http gets from the server. Arguments: its URL, its key, and texts as JSON."""

import json
import sys

import numpy as np
import tritonclient.http as triton

url, key, texts = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
client = triton.InferenceServerClient(url.removeprefix("http://"))
headers = {"Authorization": f"Bearer {key}"}


def column(name, datatype, values, binary):
    if datatype == "BYTES":
        values = [value.encode() for value in values]
    array = np.array(values, triton.triton_to_np_dtype(datatype)).reshape(-1, 1)
    return triton.InferInput(name, list(array.shape), datatype).set_data_from_numpy(array, binary)


def infer(inputs, model="triage", **options):
    # The client adds its own headers to the ones that it is given.
    return client.infer(model, inputs, headers=dict(headers), **options)


def answers(result):
    return [json.loads(cell) for cell in result.as_numpy("predict")[:, 0]]


def calls(binary):
    states = [column("state", "BYTES", texts, binary)]
    table = [column("price", "FP32", [1.23], binary), column("count", "INT32", [-7], binary)]
    outputs = [triton.InferRequestedOutput(name, binary) for name in ("mood.probabilities", "team")]
    chosen = infer(states, outputs=outputs, request_id="r1")
    return {
        "texts": answers(infer(states)),
        "zipped": answers(infer(states, request_compression_algorithm="gzip")),
        "deflated": answers(infer(states, request_compression_algorithm="deflate")),
        "table": answers(infer([*table, column("note", "BYTES", ["late"], binary)])),
        "id": chosen.get_response()["id"],
        "names": [output["name"] for output in chosen.get_response()["outputs"]],
        "teams": [cell.decode() if binary else cell for cell in chosen.as_numpy("team")[:, 0]],
        "moods": chosen.as_numpy("mood.probabilities").astype(float).round(4).tolist(),
    }


def refusal():
    try:
        infer([column("state", "BYTES", texts, True)], outputs=[triton.InferRequestedOutput("teem")])
    except triton.InferenceServerException as error:
        return error.message()


print(
    json.dumps(
        {
            "health": [client.is_server_live(), client.is_server_ready()],
            "ready": [client.is_model_ready(name, headers=headers) for name in ("triage", "absent")],
            "extensions": client.get_server_metadata(headers)["extensions"],
            "inputs": client.get_model_metadata("orders", "1", headers)["inputs"],
            "models": [model["name"] for model in client.get_model_repository_index(headers)],
            "binary": calls(True),
            "json": calls(False),
            "refusal": refusal(),
        }
    )
)
