import { z } from 'zod';
import { PRODUCT } from '../files/product.js';
import { CHOICES } from '../runtime/options.js';
import { JSON_TYPE, type Route, type RouteDoc } from './protocol.js';

/** Schemas that are listed here by id appear once, under that name, and are referred to. */
export const components = z.registry<{ id: string }>();

const EVERY_ROUTES_ERRORS = { 403: 'A foreign Host or Origin', 503: 'Full, loading or stopping; see Retry-After' };
const BODY_ERRORS = {
  400: 'Damaged compression',
  408: 'A stalled upload',
  413: 'A body over the limit',
  415: 'An unsupported Content-Encoding',
  422: 'A request that is invalid, over a limit, or too long for the model',
  500: 'The model failed on this request',
};

const OVERFLOW = {
  name: 'overflow',
  in: 'query',
  description: "What to do with a text that is too long for the model. The default is the server's --overflow",
  schema: { type: 'string', enum: CHOICES.overflow },
};

const TEMPERATURE = {
  name: 'temperature',
  in: 'query',
  description: "A higher one makes answers less sure. The default is the server's",
  schema: { type: 'number', exclusiveMinimum: 0 },
};

export function openApiDocument(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const { method, path, isOpen, doc } of routes) {
    if (doc) paths[path] = { ...paths[path], [method.toLowerCase()]: operation(doc, isOpen) };
  }
  const { schemas } = z.toJSONSchema(components, { io: 'input', uri: referenceTo });
  const named = Object.entries(schemas).map(([id, schema]) => [id, embedded(schema)]);
  return {
    openapi: '3.1.0',
    info: {
      title: PRODUCT.name,
      version: PRODUCT.version,
      description: 'Answers yes/no, choice and scale questions about a text or JSON, with probabilities.',
    },
    paths,
    components: {
      schemas: Object.fromEntries(named),
      securitySchemes: { key: { type: 'http', scheme: 'bearer', description: 'KEV_API_KEY, if the server has one' } },
    },
  };
}

function operation({ id, summary, request, response, error }: RouteDoc, isOpen = false): object {
  const errors = { ...EVERY_ROUTES_ERRORS, ...(!isOpen && { 401: 'A wrong key' }), ...(request && BODY_ERRORS) };
  const failures = Object.entries(errors).map(([status, description]) => [
    status,
    { description, content: content({ [JSON_TYPE]: error }) },
  ]);
  return {
    operationId: id,
    summary,
    ...(!isOpen && { security: [{ key: [] }, {}] }),
    ...(request && { parameters: [OVERFLOW, TEMPERATURE], requestBody: { required: true, content: content(request) } }),
    responses: { 200: { description: 'Success', content: content(response) }, ...Object.fromEntries(failures) },
  };
}

function content(schemas: Readonly<Record<string, z.ZodType>>): object {
  const entries = Object.entries(schemas).map(([type, schema]) => {
    const id = components.get(schema)?.id;
    return [type, { schema: id ? { $ref: referenceTo(id) } : embedded(z.toJSONSchema(schema, { io: 'input' })) }];
  });
  return Object.fromEntries(entries);
}

function referenceTo(id: string): string {
  return `#/components/schemas/${id}`;
}

function embedded({ $schema, $id, ...schema }: z.core.JSONSchema.BaseSchema): object {
  return schema;
}
