// Finds what surrounds a writer's own words in real mail, tickets and bug reports. Every pattern is bounded or works on
// one line, so the time stays in step with the text's length.

export type BoilerplateKind = 'signature' | 'footer' | 'quote' | 'field' | 'template' | 'log';
export type BoilerplateSpan = readonly [start: number, end: number, kind: BoilerplateKind];

interface Line {
  readonly start: number;
  readonly text: string;
  kind?: BoilerplateKind | undefined;
}

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), flags);

const EARLIER_MAIL = anyOf(
  '',
  /^On\b(?=.*[\d@]).{4,200}\b(?<! I | we )wrote:/,
  /^.{0,120}(?:@|\d[-:/.]\d).{0,120}\b(?:wrote|writes):$/,
  /^[-_ ]{2,20}(?:Original [Mm]essage|Reply above this line|Previous [Mm]essage)/,
);
const FORWARDED = /^[-_ ]{0,20}(?:begin )?forwarded (?:message|by)/i;
const MAIL_HEADER = /^\*{0,2}(?:Sent|Date|To|Cc|Subject):/;
const SIGN_OFF =
  /^(?:(?:with )?(?:(?:very )?best|kind(?:est)?|warm(?:est)?|many)? ?(?:regards|wishes|thanks)|thank you|thanks (?:again|in advance|(?:and|&) regards)|cheers|(?:all the )?best|(?:yours )?(?:sincerely|faithfully|truly)|sincerely yours|respectfully|cordially|warmly|br|thx)(?:[,.!]?$|,)/i;
const CONTACT = /\w@\w|www\.|https?:|\+\d|\d{3}[-. )]{1,2}\d{3,4}[-. ]\d{3,4}| \| /;
const LIST_OR_HEADING = /^(?:[-*|]|#+|\d+[.)]) /;
const FOOTER = anyOf(
  'i',
  /^\W{0,9}(?:confidentiality|legal|privacy) (?:notice|note|disclaimer|statement|warning)\b|^\W{0,9}disclaimer\b/,
  /\bthis (?:e-?mail|message|communication|transmission)\b.{0,100}\b(?:confidential|privileged|intended (?:solely|only|exclusively|for the (?:sole|exclusive|use|named|addressee|recipient|person|individual))|scanned for|checked for vir)/,
  /\bif .{1,40} not the (?:intended|named) (?:recipient|addressee)|\byou (?:have )?received this (?:\w+ )?(?:in error|by mistake|because)/,
  /^sent (?:from|via) (?:mail for |outlook|yahoo)|^get outlook for|\bconsider the environment before/,
  /\bregistered (?:in england|office|number)(?: and wales|.{0,40}[\d:])|\ball rights reserved/,
  /(?:^|click here )to unsubscribe\b|\byou are receiving this/,
);
const SENT_FROM_DEVICE =
  /^sent (?:from|via) my .{0,30}(?:phone|ipad|mobile|android|samsung|galaxy|pixel|blackberry|tablet|device)[^.?!]{0,40}\.?$/i;
/** A footer's later sentences have one of these. */
const FOOTER_WORDS =
  /recipient|addressee|sender|e-?mail|message|confidential|prohibited|unauthori|disclos|liab|virus|delete|notify|subscri|privacy|regist/i;
/** A longer line is a text whose line breaks were lost. */
const LONGEST_FOOTER_LINE = 2000;
/** No notice, signature or program speaks in the first person. */
const FIRST_PERSON = /(?:^|\s)(?:i|me|my)(?=[\s,.!?'’]|$)/i;
const GREETING = /^(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: [\p{L}.]+){0,2}[,.:!]?$/iu;
/** Where one of those begins within a line, as in text whose line breaks were lost. */
const INLINE_START =
  /(?<=[.?!] {1,3})(?=On \w.{4,200}\bwrote:|-{2,20} ?Original Message|-- |(?:(?:Best|Kind|Warm) regards|Regards|Sincerely|Cheers), |Sent from my |CONFIDENTIAL|DISCLAIMER|This (?:e-?mail|message) (?:and any|is confidential|is intended|may contain))/;

const FIELD = /^(?:- )?\*{0,2}([\w .#-]{1,40})\*{0,2}:\*{0,2} (.{1,200})$/;
const IDLE_NAME = anyOf(
  'i',
  /(?:^|[ _.-])(?:id|uuid|ref|reference|number|no|url|e-?mail|phone|ip|agent|version|channel|timestamp)$/,
  /(?:^|(?:first|last|full|display|user|customer|client|contact|sender|from|author|agent|requester|company|account)[ _.-])name$/,
  /^(?:from|to|cc|bcc|reply-to|sender|recipient|author|requester|reporter|assignee|customer|user|username|company|organi[sz]ation)$/,
  /^(?:date|time|sent|(?:created|updated|received|submitted|opened)(?:[ _]?(?:at|on|date|time))?)$/,
  /^(?:source|via|inbox|locale|lang|language|country|region|time ?zone|browser|os|platform|device|plan|tier|priority)$/,
);
const IDLE_VALUE = /^(?:\S+@\S+|https?:\S+|#\d+|[A-Z]{1,5}-\d+|[\da-f-]{16,}|open|new)$/;
const MOST_FIELD_WORDS = 6;

const FENCE = /^(?:```|~~~(?!~))/;
const LOG_LINE = anyOf(
  '',
  /^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} {1,2}\d{1,2} )?\d\d:\d\d:\d\d/,
  /^\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]?:? |^npm (?:ERR!|WARN) |^\d{1,3}(?:\.\d{1,3}){3} /,
  /^at \S.{0,300}(?:\D:\d+(?::\d+)?\)?|\((?:Native Method|Unknown Source)\))$|^File ".{1,300}", line \d|^Traceback \(most|^#\d+ +0x/,
  /^(?:Caused by: |Exception in thread \S+ |Uncaught )?[\w.$]{1,120}(?:Error|Exception)(?::|$)/,
);
/** A turn of a chat or a call, whose time makes it look like a log's line. */
const TIMED_TURN = /^[[\d\-/T ]{0,12}\d\d:\d\d:\d\d\W{1,4}(?!Error|Warn|Info|Debug|Fatal)[A-Z][a-z]+(?: \w+)?: /;
const TEMPLATE_LINE =
  /^[-*] \[[ x]\] I\b|^_No response_$|^!\[.{0,200}\]\(\S+\)$|^<\/?(?:details|summary|img|br)\b|^[-_=*]{3,}$/i;
const TEMPLATE_HEADING =
  /^(?:#{1,6} |\*\*(?=[^*]+\*\*:?$))\W{0,4}(?:describe|description|summary|(?:steps )?to reproduce|steps|(?:how to )?repro(?:duce|duction)?|expected|actual|current behaviou?r|what (?:happened|did you)|environment|system info\w*|additional|screenshots?|versions?|(?:relevant )?logs?|checklist|prerequisites|is your feature|context)\b.{0,80}$/i;
/** Outside an issue's template, these are the writer's own. */
const CHECKLIST_OR_TABLE = /^[-*] \[[ x]\] |^\|.*\|$/i;
/** A short text with one of these is about what it quotes or pastes. */
const POINTS_ON =
  /\b(?:below|fyi|see (?:this|attached)|here(?: is|'s| are)|following|follow(?:ing)?[ -]up|any (?:update|news)|bump|reminder|thoughts|same (?:here|problem|issue))\b/i;
const FEW_WORDS = 10;

const wordsIn = (text: string): string[] => text.match(/\p{L}[\p{L}']*/gu) ?? [];
const countOwnWords = (text: string): number => (GREETING.test(text) ? 0 : wordsIn(text).length);

/** A sentence, as against a name, a title or an address. */
function isProse(text: string): boolean {
  const words = wordsIn(text);
  const lower = words.filter((word) => word === word.toLowerCase()).length;
  if (/^p\.? ?s\b/i.test(text)) return true;
  return lower > 0 && 2 * lower >= words.length && (/[.?!]$/.test(text) || (words.length >= 5 && !CONTACT.test(text)));
}

/** What a person says, however short or untidy, as against a line of a signature or a field's value. */
function isSpeech(text: string): boolean {
  if (FIRST_PERSON.test(text) || /\bplease\b|\?(?: |$)/i.test(text)) return true;
  return !CONTACT.test(text) && (isProse(text) || /^\p{Ll}+ \p{Ll}/u.test(text));
}

/**
 * Signatures, legal footers, quoted replies, fields such as ids and senders, issue templates and pasted logs, in order.
 * Each span is a line or the end of one. There are none unless the text also has words of its own.
 */
export function boilerplateSpans(text: string): BoilerplateSpan[] {
  const lines = linesOf(text);
  for (const mark of [markPasted, markQuotes, markFooters, markSignatures, markFields]) mark(lines);
  const own = lines.flatMap((line) => (line.kind || GREETING.test(line.text) ? [] : [line.text])).join('\n');
  const words = wordsIn(own).length;
  if (words < 2) return [];
  const kept = words <= FEW_WORDS && POINTS_ON.test(own) ? ['quote', 'log'] : [];
  return spansOf(lines).filter(([, , kind]) => !kept.includes(kind));
}

/** Only the fields, for a record whose strings are searched one by one. */
export function idleFieldSpans(text: string): BoilerplateSpan[] {
  const lines = linesOf(text);
  markFields(lines);
  return spansOf(lines);
}

function spansOf(lines: readonly Line[]): BoilerplateSpan[] {
  return lines.flatMap(({ start, text, kind }) => (kind && text ? [[start, start + text.length, kind] as const] : []));
}

function linesOf(text: string): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const line of text.split('\n')) {
    for (const part of line.split(INLINE_START)) {
      lines.push({ start: start + part.length - part.trimStart().length, text: part.trim() });
      start += part.length;
    }
    start++;
  }
  return lines;
}

function isLogLine(text: string): boolean {
  // After a time, "I" is a log's level.
  return LOG_LINE.test(text) && !(/^\[?\d/.test(text) ? TIMED_TURN : FIRST_PERSON).test(text);
}

function markPasted(lines: readonly Line[]): void {
  // In a text that opens as a log, the log is the matter.
  const isLog = LOG_LINE.test(lines.find(({ text }) => text)?.text ?? '');
  const isIssue = lines.some(({ text }) => TEMPLATE_HEADING.test(text) || /^<!--|^<details|^#.*checklist/i.test(text));
  let open: 'log' | 'template' | undefined;
  for (const line of lines) {
    const { text } = line;
    const isFence = open
      ? open === 'log' && (FENCE.test(text) || text.endsWith('```'))
      : FENCE.test(text) && !text.includes('```', 3);
    if (!open && text.startsWith('<!--')) open = 'template';
    if (open || isFence) line.kind = open ?? 'log';
    else if (!isLog && isLogLine(text)) line.kind = 'log';
    else if (TEMPLATE_LINE.test(text) || TEMPLATE_HEADING.test(text)) line.kind = 'template';
    else if (isIssue && CHECKLIST_OR_TABLE.test(text)) line.kind = 'template';
    if (isFence) open = open ? undefined : 'log';
    if (open === 'template' && text.includes('-->')) open = undefined;
  }
}

/** An earlier mail runs to the end, unless its lines are marked or it comes first: the answer may then follow it. */
function markQuotes(lines: readonly Line[]): void {
  const filled = lines.filter(({ text }) => text);
  let [hasAnswer, isQuoting] = [false, false];
  for (const [at, line] of filled.entries()) {
    const [{ text }, next = '', after = ''] = [line, filled[at + 1]?.text, filled[at + 2]?.text];
    // A forwarded mail is what its sender wants read.
    if (!isQuoting && FORWARDED.test(text)) return;
    const isWrapped = text.startsWith('On ') && next.length < 60 && EARLIER_MAIL.test(`${text} ${next}`);
    // A journey has a From and a To as well.
    const isHeader =
      /^\*{0,2}From:/.test(text) &&
      MAIL_HEADER.test(next) &&
      filled.slice(at, at + 5).some((each) => /^\*{0,2}(?:Sent|Subject):|\w@\w/.test(each.text));
    const opens = EARLIER_MAIL.test(text) || isWrapped || (hasAnswer && isHeader);
    if (opens && hasAnswer && !next.startsWith('>') && !after.startsWith('>')) isQuoting = true;
    if (opens || isQuoting || text.startsWith('>')) line.kind = 'quote';
    else hasAnswer ||= !MAIL_HEADER.test(text) && !/^re:/i.test(text) && !isIdleField(text) && wordsIn(text).length > 1;
  }
}

/** A footer runs to the end of its paragraph, unless that turns to another subject. */
function markFooters(lines: readonly Line[]): void {
  let [hasWords, isFooter] = [false, false];
  for (const [at, line] of lines.entries()) {
    const { text, kind } = line;
    if (kind || !text || text.length > LONGEST_FOOTER_LINE || FIRST_PERSON.test(text)) isFooter = false;
    else {
      // Only a line's first sentence counts, so that the writer's words before a notice are kept.
      const [sentence = ''] = `${text} ${lines[at + 1]?.text ?? ''}`.slice(0, 300).split(/(?<=[.?!]) /, 1);
      const isTitle = !isProse(text) && !FOOTER.test(text.slice(0, 300));
      const opens = hasWords && !isTitle && FOOTER.test(sentence);
      isFooter = opens || (isFooter && (!/[.?!]$/.test(lines[at - 1]?.text ?? '') || FOOTER_WORDS.test(text)));
    }
    if (isFooter || (hasWords && !kind && SENT_FROM_DEVICE.test(text))) line.kind = 'footer';
    hasWords ||= !kind && countOwnWords(text) >= 2;
  }
}

/** A signature opens with a sign-off or two dashes, or is a last paragraph of contact details. */
function markSignatures(lines: readonly Line[]): void {
  let [hasWords, isSigning] = [false, false];
  let paragraph: Line[] = [];
  for (const line of lines) {
    const { text, kind } = line;
    if (kind === 'quote' || kind === 'footer') break;
    if (kind || !text) continue;
    const opening = /^--(?: |$)/.exec(text) ?? SIGN_OFF.exec(text);
    const rest = text.slice(opening?.[0].length).trim();
    if (isSpeech(rest)) isSigning = false;
    else if (hasWords && opening && !isProse(rest)) isSigning = true;
    if (isSigning) line.kind = 'signature';
    else if (isProse(text) || isSpeech(rest) || LIST_OR_HEADING.test(text)) paragraph = [];
    else if (FIELD.test(text) && !CONTACT.test(text)) paragraph = [];
    else if (hasWords) paragraph.push(line);
    hasWords ||= isProse(text) || wordsIn(text).length >= 4;
  }
  if (paragraph.length < 2 || paragraph.length > 8 || !paragraph.some(({ text }) => CONTACT.test(text))) return;
  for (const line of paragraph) line.kind = 'signature';
}

/** In a record with no prose, the fields are the matter. */
function markFields(lines: readonly Line[]): void {
  const idle = new Set(lines.filter((line) => !line.kind && isIdleField(line.text)));
  const hasProse = lines.some((line) => {
    const value = FIELD.exec(line.text)?.[2] ?? line.text;
    return !line.kind && !idle.has(line) && (isProse(value) || wordsIn(value).length >= 4);
  });
  for (const line of hasProse ? idle : []) line.kind = 'field';
}

function isIdleField(text: string): boolean {
  const [, name = '', value = ''] = FIELD.exec(text) ?? [];
  if (IDLE_VALUE.test(value)) return true;
  // "Customer: where is my order?" is a turn of a chat.
  return (
    IDLE_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ')) &&
    !isSpeech(value) &&
    value.split(' ').length <= MOST_FIELD_WORDS
  );
}
