/** What `--protocols` takes. It is apart from the adapters, so that the command's help does not load them. */
export const PROTOCOL_NAMES: readonly string[] = ['v2', 'tf', 'seldon', 'clarifai', 'openllm', 'openai'];
