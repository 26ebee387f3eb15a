"""Teaches schemathesis NDJSON, which the OpenAPI document describes line by line."""

import json

import schemathesis

NDJSON = "application/x-ndjson"


@schemathesis.serializer(NDJSON)
def write(_context, value):
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")


@schemathesis.deserializer(NDJSON)
def last_line(_context, response):
    return json.loads(response.content.splitlines()[-1])
