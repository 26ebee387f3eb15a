"""Prints what clarifai-grpc's JSON channel gets from the server. Arguments: its URL, its key, and texts as JSON."""

import json
import sys

from clarifai_grpc.channel.clarifai_channel import ClarifaiChannel
from clarifai_grpc.grpc.api import service_pb2, service_pb2_grpc
from google.protobuf.json_format import MessageToDict, ParseDict

url, key, texts = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
stub = service_pb2_grpc.V2Stub(ClarifaiChannel.get_json_channel(base_url=url))


def outputs(datas, key=key, model_id="triage", **fields):
    inputs = [{"id": f"i{index}", "data": data} for index, data in enumerate(datas)]
    request = ParseDict({"model_id": model_id, "inputs": inputs, **fields}, service_pb2.PostModelOutputsRequest())
    reply = stub.PostModelOutputs(request, metadata=(("authorization", f"Key {key}"),))
    return MessageToDict(reply, preserving_proto_field_name=True)


plain = [{"text": {"raw": text}} for text in texts]
parts = [{"id": "count", "data": {"int_value": 3}}, {"id": "price", "data": {"float_value": 1.5}}]
params = {"questions": json.dumps({"late": {"type": "noul", "instructions": "Is it late?"}})}
model = {"model_version": {"output_info": {"params": params}}}
print(
    json.dumps(
        {
            "texts": outputs(plain, user_app_id={"user_id": "me", "app_id": "shop"}, version_id="f00d"),
            "mixed": outputs([plain[0], {"image": {"base64": "AAAA"}}]),
            "parts": outputs([{"parts": parts, "metadata": {"_method_name": "predict"}}], model_id="orders"),
            "params": outputs(plain[:1], model_id="kev-latest", model=model),
            "signatures": outputs([{"metadata": {"_method_name": "_GET_SIGNATURES"}}]),
            "badKey": outputs(plain, key="wrong"),
            "noModel": outputs(plain, model_id="absent"),
        }
    )
)
