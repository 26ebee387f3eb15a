// Runs the official JavaScript SDK on whichever Node starts it. The SDK reads its URL and key from the environment.
import { TypeSafeClient } from '@typesafe-ai/sdk';

const encodings = [];
const { fetch } = globalThis;
globalThis.fetch = (url, options) => {
  encodings.push(new Headers(options.headers).get('content-encoding'));
  return fetch(url, options);
};

const client = new TypeSafeClient();
const request = JSON.parse(process.argv[2]);
const { answers } = await client.systemOne(request);
const refusal = await client.systemOne({ ...request, state: 'late parcel '.repeat(35_000) }).catch((error) => error);
const models = await client.models.list();
console.log(
  JSON.stringify({ answers, encoding: encodings[0], refusal: refusal.message, models: JSON.stringify(models) }),
);
