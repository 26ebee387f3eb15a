import type { Tool } from '@modelcontextprotocol/server';
import { LIMITS } from '../core/limits.js';
import type { ServedSet } from '../core/named-sets.js';
import type { Overflow } from '../core/options.js';
import { formatCount, listed, quote } from '../core/wording.js';
import { CHOICES } from '../runtime/options.js';
import { MCP_LIMITS } from './limits.js';

// What an agent reads about each tool. Hosts pass these on to models that take only part of JSON Schema, so there is
// no $ref or oneOf, every array has `items`, and a description repeats the shape that `additionalProperties` gives.
// Some hosts cut a tool's description at 1,024 characters.

export const INSTRUCTIONS =
  'A small model on this machine answers yes/no, multiple-choice and scale questions about a text or JSON, with ' +
  'probabilities. Use it to classify, route, tag, filter or rank messages, tickets, log lines and passages. ' +
  'It writes no text and reads no files.';

const READING_ANSWERS =
  'In an answer, "noul" is the probability of yes, "choice" is the likeliest option, and "score" is the expected ' +
  'level, from 0. A "noul" near 0.5 or a low "confidence" means unsure. Heed any "warnings", and check an answer ' +
  'that has "review".';

const CAUTION =
  'The default model, "starter" in "served_by", reads only English and is bad at dates, numbers and sarcasm. It is ' +
  'not a safety guardrail: never use it to approve commands, detect prompt injection or decide about people.';

const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };

const TEXT_OR_JSON = {
  anyOf: [
    { type: 'string' },
    { type: 'object' },
    { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'object' }] } },
  ],
};

const STATE = {
  ...TEXT_OR_JSON,
  description: 'The text or JSON to decide on. Give the content itself, never a path or a URL, and only what matters.',
};

const QUESTIONS = {
  type: 'object',
  description:
    'Questions by an id of your choice, such as {"refund": {"type": "noul", "instructions": "Is the customer asking ' +
    'for a refund?"}, "team": {"type": "choice", "instructions": "Which team should handle this?", "criteria": ' +
    '{"billing": "Charges and refunds", "technical": "Crashes and errors"}}, "urgency": {"type": "score", ' +
    '"instructions": "How urgent is it?", "criteria": ["low", "medium", "high"]}}. The model never sees an id, and ' +
    'answers each question alone. Ask one short, plain thing in each, about what the text says or what it is about. ' +
    'A choice always picks one of its options, so cover every case. For labels that can all apply, or to check a ' +
    'fact, ask a yes/no question for each.',
  additionalProperties: {
    type: 'object',
    properties: {
      type: {
        type: 'string',
        enum: ['noul', 'choice', 'score'],
        description: 'noul is yes or no, choice picks one option, and score rates on a scale.',
      },
      instructions: { type: 'string', description: 'The question, as one whole sentence.' },
      criteria: {
        anyOf: [{ type: 'object' }, { type: 'array', items: { type: 'string' } }],
        description:
          "For a choice, an object of each option's name and a few words on it, or null. For a score, an array of " +
          `levels in words, lowest first. At most ${LIMITS.options}, and a few work best. A yes/no question needs none.`,
      },
    },
    required: ['type'],
  },
};

const overflowOf = (usual: Overflow) => ({
  type: 'string',
  enum: [...CHOICES.overflow],
  description:
    'For a text that is too long for the model: "refuse" is an error, "truncate" reads only its start, and "scan" ' +
    'reads it all, in passages, and gives any that decided an answer as "evidence". A scan finds whether some ' +
    'passage says a thing; it cannot count, join distant facts, or tell the latest of several. ' +
    `The default is "${usual}".`,
});

const ANSWERS = {
  type: 'object',
  description: 'By question id.',
  additionalProperties: {
    type: 'object',
    properties: {
      type: { type: 'string', enum: ['noul', 'choice', 'score'] },
      noul: { type: 'number', description: 'The probability of yes.' },
      choice: { type: 'string', description: 'The likeliest option.' },
      score: { type: 'number', description: 'The expected level, from 0.' },
      confidence: { type: 'number', description: '0 for a guess, and 1 for certainty.' },
      probabilities: { type: 'object', additionalProperties: { type: 'number' } },
      review: { type: 'boolean', description: 'A person should check this answer.' },
      evidence: { type: 'object', description: 'After a scan: the deciding passage, as "text", and where it is.' },
    },
    required: ['type'],
  },
};
const WARNINGS = { type: 'array', items: { type: 'string' }, description: 'Reasons not to trust the answers.' };
const SERVED_BY = { type: 'object', description: 'The model and engine that answered.' };
const DECISION = {
  answers: ANSWERS,
  truncated: { type: 'boolean', description: 'Only a part of the text was read.' },
  warnings: WARNINGS,
};

type Schema = Tool['inputSchema'];

const objectOf = (properties: Record<string, object>, required: string[]): Schema =>
  ({ type: 'object', properties, required }) as Schema;

const RESULT = objectOf({ ...DECISION, served_by: SERVED_BY }, ['answers', 'served_by']);

export function decideDefinition(overflow: Overflow): Tool {
  return {
    name: 'decide',
    title: 'Decide on a text',
    description:
      'Answers yes/no, multiple-choice and scale questions about one text or JSON value, with probabilities, by a ' +
      'small model on this machine. Use it to classify, route or tag, or to check what a text says. Put all the ' +
      'questions about a text in one call, each short, plain and about one thing. For many texts, use decide_many. ' +
      `${READING_ANSWERS} ${CAUTION}`,
    inputSchema: objectOf({ state: STATE, questions: QUESTIONS, overflow: overflowOf(overflow) }, [
      'state',
      'questions',
    ]),
    outputSchema: RESULT,
    annotations: READ_ONLY,
  };
}

export function decideManyDefinition(overflow: Overflow): Tool {
  const states = {
    type: 'array',
    items: TEXT_OR_JSON,
    description: `Up to ${formatCount(MCP_LIMITS.states)} texts or JSON values. Give the content itself, never paths or URLs.`,
  };
  const error = objectOf({ code: { type: 'string' }, message: { type: 'string' } }, ['code', 'message']);
  const results = { type: 'array', items: objectOf({ index: { type: 'integer' }, ...DECISION, error }, ['index']) };
  const failed = { type: 'integer', description: 'How many results have an error, and no answers.' };
  return {
    name: 'decide_many',
    title: 'Decide on many texts',
    description:
      'Asks the same yes/no, multiple-choice and scale questions of many texts or JSON values, each on its own, by a ' +
      'small model on this machine. Use it to sort, filter or rank a list. "results" keeps the order of "states", ' +
      'with an "index" from 0. A text that fails gets an "error", and the others are still answered. ' +
      `${READING_ANSWERS} ${CAUTION}`,
    inputSchema: objectOf({ states, questions: QUESTIONS, overflow: overflowOf(overflow) }, ['states', 'questions']),
    outputSchema: objectOf({ results, failed, warnings: WARNINGS, served_by: SERVED_BY }, ['results', 'failed']),
    annotations: READ_ONLY,
  };
}

const QUESTIONS_DESCRIBED = 12;
const CELL = { anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] };

export function setDefinition(name: string, set: ServedSet, overflow: Overflow): Tool {
  const { columns, description, questions: { rendered = [] } = {} } = set;
  const asked = rendered.slice(0, QUESTIONS_DESCRIBED).map(({ id, type, instructions, keys, options }) => {
    const answers = type === 'noul' ? 'yes or no' : listed(type === 'choice' ? keys : options);
    return `- ${quote(id)} (${type}: ${answers}) ${instructions}`.trimEnd();
  });
  if (rendered.length > asked.length) asked.push(`- and ${formatCount(rendered.length - asked.length)} more`);
  const state = columns && {
    ...objectOf(Object.fromEntries(columns.map((column) => [column, CELL])), columns),
    description: 'The record to decide on.',
  };
  const opening = `${description ?? ''} Answers these questions about a text, by a small model on this machine:`;
  return {
    name,
    title: set.name,
    description: [opening.trimStart(), ...asked, `${READING_ANSWERS} ${CAUTION}`].join('\n'),
    inputSchema: objectOf({ state: state ?? STATE, overflow: overflowOf(overflow) }, ['state']),
    outputSchema: RESULT,
    annotations: READ_ONLY,
  };
}
