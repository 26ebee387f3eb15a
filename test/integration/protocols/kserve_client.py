"""Prints what kserve's REST client gets from the server. Arguments: its URL, its key, and texts as JSON."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig

url, key, texts = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
headers = {"Authorization": f"Bearer {key}"}


async def refusal(call):
    try:
        await call
    except httpx.HTTPStatusError as error:
        return str(error)


async def v1():
    client = InferenceRESTClient(RESTConfig(protocol="v1"))
    return {
        "health": [await client.is_server_live(url), await client.is_model_ready(url, "triage", headers)],
        "instances": (await client.infer(url, {"instances": texts}, "triage", headers))["predictions"],
        "inputs": (await client.infer(url, {"inputs": {"state": texts}}, "triage", headers))["outputs"],
        "refusal": await refusal(client.infer(url, {"instances": texts}, "absent", headers)),
    }


async def v2():
    client = InferenceRESTClient(RESTConfig(protocol="v2"))

    async def infer(binary, model="triage"):
        state = InferInput("state", [len(texts)], "BYTES")
        state.set_data_from_numpy(np.array([text.encode() for text in texts], object), binary)
        request = InferRequest(model, [state], parameters={"binary_data_output": binary})
        reply = await client.infer(url, request, model, dict(headers))
        return [json.loads(cell) for cell in reply.get_output_by_name("predict").as_numpy()[:, 0]]

    return {
        "health": [
            await client.is_server_live(url),
            await client.is_server_ready(url),
            await client.is_model_ready(url, "triage", headers),
        ],
        "json": await infer(False),
        "binary": await infer(True),
        "refusal": await refusal(infer(False, "absent")),
    }


print(json.dumps({"v1": asyncio.run(v1()), "v2": asyncio.run(v2())}))
